/* Tags that the CPU zones share. */
#pragma once
#include "framewake.h"
#include "layer.h"

/* Tags the open zone with the result's name, and returns the result. */
VkResult fw_vk_tag_result(VkResult result);

/* Tags the open zone with the object's debug name, if it has one. */
#define FW_VK_TAG_NAME(key, device, type, handle)                                                  \
    do {                                                                                           \
        char name_[FW_VK_NAME_BYTES];                                                              \
        if (FW_ACTIVE() &&                                                                         \
            fw_vk_object_name(device, VK_OBJECT_TYPE_##type, (uint64_t)(handle), name_))           \
            FW_TAG_STRING(key, name_);                                                             \
    } while (0)
