/* The part of the decoder that takes the kernel's events, and hands each to its file. */
#include "formats/etw/kernel.h"

typedef enum {
    THREAD,
    STACK_WALK,
    PERF_INFO,
    IMAGE,
    IMAGE_ID,
    PROCESS,
    PROCESS_PROVIDER,
    LOGGER,
    LOSS,
    CLASSES
} event_class;

static const fw_guid GUIDS[CLASSES] = {
    [THREAD] = {0x3d6fa8d1, 0xfe05, 0x11d0, {0x9d, 0xda, 0x00, 0xc0, 0x4f, 0xd7, 0xba, 0x7c}},
    [STACK_WALK] = {0xdef2fe46, 0x7bd6, 0x4b80, {0xbd, 0x94, 0xf5, 0x7f, 0xe2, 0x0d, 0x0c, 0xe3}},
    [PERF_INFO] = {0xce1dbfb4, 0x137e, 0x4da6, {0x87, 0xb0, 0x3f, 0x59, 0xaa, 0x10, 0x2c, 0xbc}},
    [IMAGE] = {0x2cb15d1d, 0x5fc1, 0x11d2, {0xab, 0xe1, 0x00, 0xa0, 0xc9, 0x11, 0xf5, 0x18}},
    [IMAGE_ID] = {0xb3e675d7, 0x2554, 0x4f18, {0x83, 0x0b, 0x27, 0x62, 0x73, 0x25, 0x60, 0xde}},
    [PROCESS] = {0x3d6fa8d0, 0xfe05, 0x11d0, {0x9d, 0xda, 0x00, 0xc0, 0x4f, 0xd7, 0xba, 0x7c}},
    [PROCESS_PROVIDER] = {0x22fb2cd6,
                          0x0e7b,
                          0x422b,
                          {0xa0, 0xc7, 0x2f, 0xad, 0x1f, 0xd0, 0xe7, 0x16}},
    [LOGGER] = {0x68fdd900, 0x4a3e, 0x11d1, {0x84, 0xf4, 0x00, 0x00, 0xf8, 0x04, 0x64, 0xe3}},
    [LOSS] = {0x6a399ae0, 0x4bc6, 0x4de9, {0x87, 0x0b, 0x36, 0x57, 0xf8, 0x94, 0x7e, 0x7e}},
};

enum { EVENTS_LOST = 32, BUFFERS_LOST = 33, FILE_LOST = 34, OPCODES = 75 };

static void on_loss(fw_etw_kernel *kernel, const fw_etw_record *record, fw_reader *in,
                    int64_t time_ns) {
    (void)in;
    fw_etw_lost(kernel->context->decoder, FW_MIN(kernel->last_ns, time_ns), time_ns, 0,
                record->opcode == EVENTS_LOST    ? "ETW's buffers were full"
                : record->opcode == BUFFERS_LOST ? "ETW dropped whole buffers"
                                                 : "ETW lost its backing file");
}

/* For what only describes the log, or says again what another event says. */
static void pass_over(fw_etw_kernel *kernel, const fw_etw_record *record, fw_reader *in,
                      int64_t time_ns) {
    (void)kernel, (void)record, (void)in, (void)time_ns;
}

/* By opcode, or for a provider by id. */
static fw_etw_handler *const HANDLERS[CLASSES][OPCODES] = {
    [THREAD] = {[1] = fw_etw_on_thread,
                [2] = fw_etw_on_thread,
                [3] = fw_etw_on_thread,
                [4] = fw_etw_on_thread,
                [36] = fw_etw_on_switch,
                [37] = fw_etw_on_switch_batch,
                [50] = fw_etw_on_ready,
                [72] = fw_etw_on_rename},
    [STACK_WALK] = {[32] = fw_etw_on_stack,
                    [35] = fw_etw_on_keyed_stack,
                    [36] = fw_etw_on_keyed_stack,
                    [37] = fw_etw_on_stack_key,
                    [38] = fw_etw_on_stack_key},
    [PERF_INFO] = {[46] = fw_etw_on_sample,
                   [72] = fw_etw_on_interval,
                   [73] = fw_etw_on_interval,
                   [74] = pass_over},
    [IMAGE] = {[2] = fw_etw_on_image,
               [3] = fw_etw_on_image,
               [4] = fw_etw_on_image,
               [10] = fw_etw_on_image},
    [IMAGE_ID] = {[36] = fw_etw_on_pdb},
    [PROCESS] = {[1] = fw_etw_on_process,
                 [2] = fw_etw_on_process,
                 [3] = fw_etw_on_process,
                 [4] = fw_etw_on_process,
                 [10] = fw_etw_on_image,
                 [11] = pass_over,
                 [39] = fw_etw_on_process},
    [PROCESS_PROVIDER] = {[1] = fw_etw_on_process_provider,
                          [2] = fw_etw_on_process_provider,
                          [15] = fw_etw_on_process_provider},
    [LOSS] = {[EVENTS_LOST] = on_loss, [BUFFERS_LOST] = on_loss, [FILE_LOST] = on_loss},
};

const char *fw_etw_read_name(fw_etw_kernel *kernel, fw_reader *in) {
    kernel->text.size = 0;
    fw_put_utf16(&kernel->text, fw_read_wide_text(in));
    return fw_buffer_text(&kernel->text);
}

static void *open_kernel(fw_etw_context *context) {
    fw_etw_kernel *kernel = context->kernel = fw_alloc(sizeof *kernel);
    *kernel = (fw_etw_kernel){context, .lost_ns = INT64_MIN, .samples = fw_etw_samples_new()};
    return kernel;
}

/* A sweep looks at every thread, so it also waits for events enough to pay for that. */
static void sweep(fw_etw_kernel *kernel, int64_t time_ns) {
    if (++kernel->events_since_sweep < kernel->lives / 16 || time_ns - kernel->swept_ns < FW_SECOND)
        return;
    kernel->events_since_sweep = 0;
    kernel->swept_ns = time_ns;
    fw_etw_forget_lives(kernel, fw_etw_sweep_samples(kernel, time_ns) - FW_ETW_LINGER_NS);
}

static fw_etw_handler *handler_of(const fw_etw_record *record, event_class source) {
    unsigned kind = source == PROCESS_PROVIDER ? record->id : record->opcode;
    fw_etw_handler *handler = kind < OPCODES ? HANDLERS[source][kind] : NULL;
    return !handler && (source == LOGGER || source == IMAGE_ID) ? pass_over : handler;
}

static bool take(void *part, const fw_etw_record *record, int64_t time_ns) {
    fw_etw_kernel *kernel = part;
    if (!kernel->has_begun) {
        kernel->has_begun = true;
        kernel->first_ns = kernel->last_ns = kernel->swept_ns = time_ns;
    }
    event_class source = THREAD;
    while (source < CLASSES && !fw_guid_is(&record->provider, &GUIDS[source]))
        source++;
    fw_etw_handler *handler = source < CLASSES ? handler_of(record, source) : NULL;
    if (handler) {
        fw_reader in = record->payload;
        handler(kernel, record, &in, time_ns);
        kernel->context->malformed += in.failed;
    }
    /* Another logger's time says nothing of which stacks are still to come. */
    if ((handler && source != PROCESS_PROVIDER) || !kernel->has_stacks)
        sweep(kernel, time_ns);
    kernel->last_ns = time_ns;
    return handler != NULL;
}

static void lost(void *part, int64_t time_ns) {
    fw_etw_kernel *kernel = part;
    kernel->lost_ns = FW_MAX(kernel->lost_ns, time_ns);
    fw_etw_flush_cpus(kernel);
}

static void finish(void *part, int64_t time_ns) {
    (void)time_ns;
    fw_etw_flush_cpus(part);
    fw_etw_finish_samples(part);
    fw_etw_forget_lives(part, INT64_MIN);
}

static void close_kernel(void *part) {
    fw_etw_kernel *kernel = part;
    fw_etw_free_samples(kernel);
    fw_etw_free_cpus(kernel);
    fw_etw_free_lives(kernel);
    fw_etw_space_free(&kernel->system_space);
    fw_map_free_all(&kernel->pdbs);
    fw_buffer_free(&kernel->text);
    free(kernel);
}

const fw_etw_part fw_etw_kernel_part = {open_kernel, take, lost, finish, close_kernel};
