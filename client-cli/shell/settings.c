#include "shell/settings.h"

#include "model/limits.h"
#include "shell/arguments.h"

const fw_option fw_record_settings[] = {
    {"system", NULL, "Record the whole machine's threads, alone or beside a game"},
    {"sample", "HZ", "Take call stacks this many times a second, such as 1000"},
    {"duration", "T", "Stop after this long, such as 90s, 250ms or 2m"},
    {"frames", "N", "Stop after this many frames"},
    {"ring", "T", "Keep only the last T, such as 30s, and save it when there is cause"},
    {"on-hitch", "T", "Save the ring when a frame takes longer, such as 50ms"},
    {"after", "T", "How long a save goes on after its trigger (default: 2s)"},
    {"ring-memory", "SIZE", "The most memory for the ring (default: 256M)"},
    {"ring-disk", "SIZE", "The most disk for its saves; the oldest go (default: 2G)"},
    {"lossless", NULL, "Make the game wait when its buffer is full, and lose nothing"},
    {"no-kernel", NULL, "Leave out context switches and wake-ups"},
    {0},
};

void fw_add_record_settings(const fw_command *command, fw_option_list *list) {
    (void)command;
    for (const fw_option *option = fw_record_settings; option->name; option++)
        FW_PUSH(*list, *option);
}

static bool read_ring(const fw_arguments *args, fw_ring_options *ring, fw_error *err) {
    static const char *const only_with[] = {"on-hitch", "after", "ring-memory", "ring-disk"};
    for (size_t i = 0; i < FW_COUNT(only_with); i++)
        if (!fw_argument(args, "ring") && fw_argument(args, only_with[i]))
            return fw_fail(err, "--%s is for a flight recorder: add --ring 30s", only_with[i]);
    return fw_argument_time(args, "ring", &ring->keep_ns, err) &&
           fw_argument_time(args, "on-hitch", &ring->hitch_ns, err) &&
           fw_argument_time(args, "after", &ring->after_ns, err) &&
           fw_argument_size(args, "ring-memory", &ring->memory_bytes, err) &&
           fw_argument_size(args, "ring-disk", &ring->disk_bytes, err);
}

bool fw_read_record_settings(const fw_arguments *args, fw_record_options *options, fw_error *err) {
    uint64_t sample_hz = 0;
    if (!fw_argument_count(args, "sample", FW_MAX_SAMPLE_HZ, &sample_hz, err))
        return false;
    options->sample_hz = (uint32_t)sample_hz;
    options->system = fw_argument(args, "system") != NULL;
    options->lossless = fw_argument(args, "lossless") != NULL;
    options->no_kernel = fw_argument(args, "no-kernel") != NULL;
    return fw_argument_time(args, "duration", &options->duration_ns, err) &&
           fw_argument_count(args, "frames", UINT32_MAX, &options->frames, err) &&
           fw_arguments_apart(args, "duration", "frames", err) &&
           read_ring(args, &options->ring, err);
}
