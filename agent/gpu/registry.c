/* From a dispatchable handle to our object. */
#include <stdatomic.h>
#include <stdlib.h>

#include "layer.h"

/* Slots are used again but never freed, so readers need no lock. */
typedef struct slot {
    _Atomic(const void *) key;
    void *object;
    struct slot *next;
} slot;

static _Atomic(slot *) slots;
static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;

/* A handle points at the loader's dispatch table, which it shares with its children. */
static const void *key_of(const void *handle) {
    return *(const void *const *)handle;
}

static slot *find(const void *key) {
    slot *at = slots;
    while (at && at->key != key)
        at = at->next;
    return at;
}

static void *object_of(const void *handle) {
    const slot *found = find(key_of(handle));
    return found ? found->object : NULL;
}

fw_vk_instance *fw_vk_instance_of(const void *handle) {
    return object_of(handle);
}

fw_vk_device *fw_vk_device_of(const void *handle) {
    return object_of(handle);
}

fw_vk_queue *fw_vk_queue_of(VkQueue handle) {
    fw_vk_device *device = fw_vk_device_of(handle);
    for (uint32_t i = 0; i < device->queue_count; i++)
        if (device->queues[i].handle == handle)
            return &device->queues[i];
    return NULL;
}

bool fw_vk_register(const void *handle, void *object) {
    pthread_mutex_lock(&writing);
    slot *vacant = find(NULL);
    if (!vacant && (vacant = calloc(1, sizeof *vacant))) {
        vacant->next = slots;
        slots = vacant;
    }
    if (vacant) {
        vacant->object = object;
        vacant->key = key_of(handle);
    }
    pthread_mutex_unlock(&writing);
    return vacant != NULL;
}

void fw_vk_unregister(const void *object) {
    pthread_mutex_lock(&writing);
    for (slot *at = slots; at; at = at->next)
        if (at->object == object)
            at->key = NULL;
    pthread_mutex_unlock(&writing);
}
