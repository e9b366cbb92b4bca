/* What whoever reads a capture should be told about it. */
#pragma once
#include "store/contents.h"
#include "store/output.h"

/* That it is cut short or damaged, as far as it has been read. */
void fw_warn_of_damage(const fw_capture *capture, const fw_output *output);
/* The warnings that it holds: those of damage, or the others. */
void fw_warn_of_notices(const fw_capture *capture, bool of_damage, const fw_output *output);
/* That events were lost while it was recorded, or cannot be read by this release. */
void fw_warn_of_loss(const fw_capture *capture, const fw_output *output);
/* Only if there are more than the `told` that the user knows of. */
void fw_warn_of_damaged_messages(const fw_capture *capture, uint64_t told, const fw_output *output);
