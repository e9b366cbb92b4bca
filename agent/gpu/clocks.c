/* Reading the GPU's clock beside the CPU's, with VK_EXT_calibrated_timestamps. */
#include <stdlib.h>
#include <string.h>

#include "framewake.h"
#include "layer.h"

enum { MAX_DOMAINS = 16, MAX_TRIES = 3, CLOSE_ENOUGH_NS = 5000 };

static bool driver_offers(const fw_vk_device *device, const char *name) {
    PFN_vkEnumerateDeviceExtensionProperties list =
        device->instance->next.EnumerateDeviceExtensionProperties;
    uint32_t count = 0;
    if (list(device->physical, NULL, &count, NULL) != VK_SUCCESS)
        return false;
    VkExtensionProperties *offered = calloc(count + 1, sizeof *offered);
    bool found = false;
    if (offered && list(device->physical, NULL, &count, offered) >= VK_SUCCESS)
        for (uint32_t i = 0; i < count && !found; i++)
            found = strcmp(offered[i].extensionName, name) == 0;
    free(offered);
    return found;
}

const char *fw_vk_calibration_extension(fw_vk_device *device) {
    static const char name[] = VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME;
    PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT list =
        device->instance->next.GetPhysicalDeviceCalibrateableTimeDomainsEXT;
    VkTimeDomainEXT domains[MAX_DOMAINS];
    uint32_t count = MAX_DOMAINS;
    if (!device->instance->has_properties2 || !list || !driver_offers(device, name) ||
        list(device->physical, &count, domains) < VK_SUCCESS)
        return NULL;
    bool reads_device = false;
    device->host_domain = VK_TIME_DOMAIN_DEVICE_EXT;
    for (uint32_t i = 0; i < count; i++) {
        reads_device |= domains[i] == VK_TIME_DOMAIN_DEVICE_EXT;
        if (domains[i] == VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT)
            device->host_domain = domains[i];
    }
    return reads_device ? name : NULL;
}

typedef struct {
    uint64_t ticks, deviation_ns;
    int64_t cpu_ns;
} reading;

static bool read_once(const fw_vk_device *device, reading *out) {
    const VkCalibratedTimestampInfoEXT domains[] = {
        {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, NULL, VK_TIME_DOMAIN_DEVICE_EXT},
        {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, NULL, device->host_domain},
    };
    bool reads_host = device->host_domain != VK_TIME_DOMAIN_DEVICE_EXT;
    uint64_t values[2], deviation_ns;
    int64_t before_ns = fw_now();
    if (device->next.GetCalibratedTimestampsEXT(device->handle, reads_host ? 2 : 1, domains, values,
                                                &deviation_ns) != VK_SUCCESS)
        return false;
    int64_t took_ns = fw_now() - before_ns;
    *out = reads_host ? (reading){values[0], deviation_ns, (int64_t)values[1]}
                      : (reading){values[0], (uint64_t)took_ns, before_ns + took_ns / 2};
    return true;
}

bool fw_vk_read_clocks(fw_vk_device *device, uint64_t *ticks, int64_t *cpu_ns) {
    reading best, another;
    if (!device->has_calibration || !device->next.GetCalibratedTimestampsEXT ||
        !read_once(device, &best))
        return false;
    /* A thread that is preempted between the two clocks gets a poor pair. */
    for (int tries = 1; tries < MAX_TRIES && best.deviation_ns > CLOSE_ENOUGH_NS; tries++)
        if (read_once(device, &another) && another.deviation_ns < best.deviation_ns)
            best = another;
    *ticks = best.ticks;
    *cpu_ns = best.cpu_ns;
    return true;
}
