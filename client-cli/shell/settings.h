/* How to record, as `record` and `agent --watch` both take it. */
#pragma once
#include "recorder/options.h"
#include "shell/command.h"

/* Ends with an empty one. */
extern const fw_option fw_record_settings[];

void fw_add_record_settings(const fw_command *command, fw_option_list *list);
/* Leaves the rest of `options` alone. */
bool fw_read_record_settings(const fw_arguments *args, fw_record_options *options, fw_error *err);
