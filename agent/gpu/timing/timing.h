/* GPU spans from timestamp queries. docs/gpu.md says how they are taken. */
#pragma once
#include "layer.h"

extern const fw_vk_hook fw_timing_buffer_hooks[], fw_timing_pass_hooks[], fw_timing_submit_hooks[];
/* Hooked only if fw_timing_wants_draws(), so that draws otherwise never enter the layer. */
extern const fw_vk_hook fw_timing_draw_hooks[];
bool fw_timing_wants_draws(void);

void fw_timing_device_created(fw_vk_device *device);
void fw_timing_device_destroying(fw_vk_device *device);
/* Reports the work that has finished, and never waits. `result` is that of the call before, which
 * may say that the device is lost. */
void fw_timing_collect(fw_vk_device *device, VkResult result);
