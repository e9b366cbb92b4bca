#include "tags.h"

/* Those that the hooked functions can return. */
static const char *result_name(VkResult result) {
#define NAMED(value)                                                                               \
    { value, #value }
    static const struct {
        VkResult value;
        const char *name;
    } known[] = {
        NAMED(VK_SUCCESS),
        NAMED(VK_NOT_READY),
        NAMED(VK_TIMEOUT),
        NAMED(VK_SUBOPTIMAL_KHR),
        NAMED(VK_PIPELINE_COMPILE_REQUIRED),
        NAMED(VK_OPERATION_DEFERRED_KHR),
        NAMED(VK_OPERATION_NOT_DEFERRED_KHR),
        NAMED(VK_ERROR_OUT_OF_HOST_MEMORY),
        NAMED(VK_ERROR_OUT_OF_DEVICE_MEMORY),
        NAMED(VK_ERROR_DEVICE_LOST),
        NAMED(VK_ERROR_OUT_OF_DATE_KHR),
        NAMED(VK_ERROR_SURFACE_LOST_KHR),
        NAMED(VK_ERROR_FULL_SCREEN_EXCLUSIVE_MODE_LOST_EXT),
        NAMED(VK_ERROR_INVALID_SHADER_NV),
        NAMED(VK_ERROR_VALIDATION_FAILED_EXT),
        NAMED(VK_ERROR_UNKNOWN),
    };
#undef NAMED
    for (size_t i = 0; i < FW_VK_COUNT(known); i++)
        if (known[i].value == result)
            return known[i].name;
    return NULL;
}

VkResult fw_vk_tag_result(VkResult result) {
    if (!FW_ACTIVE())
        return result;
    const char *name = result_name(result);
    if (name)
        FW_TAG_STRING("result", name);
    else
        FW_TAG_INT("result", result);
    return result;
}
