#include "formats/etw/parts.h"

/* The first that takes an event has it, so the busiest come first. The others need the kernel's. */
static const fw_etw_part *const PARTS[] = {
    &fw_etw_kernel_part,
    &fw_etw_graphics_part,
    &fw_etw_tracelogging_part,
    NULL,
};

struct fw_etw_decoder {
    fw_etw_context context;
    void *parts[FW_COUNT(PARTS)];
    uint64_t untaken;
};

fw_etw_decoder *fw_etw_decoder_new(const fw_etw_options *options) {
    fw_etw_decoder *decoder = fw_alloc(sizeof *decoder);
    fw_board *board = options->threads->board;
    decoder->context = (fw_etw_context){*options, board, board->sink, .decoder = decoder};
    for (size_t i = 0; PARTS[i]; i++)
        decoder->parts[i] = PARTS[i]->open(&decoder->context);
    return decoder;
}

void fw_etw_decoder_free(fw_etw_decoder *decoder) {
    if (!decoder)
        return;
    for (size_t i = 0; PARTS[i]; i++)
        PARTS[i]->close(decoder->parts[i]);
    free(decoder);
}

void fw_etw_decode(fw_etw_decoder *decoder, const fw_etw_record *record) {
    int64_t time_ns = fw_etw_time(&decoder->context.options.clock, record->ticks);
    for (size_t i = 0; PARTS[i]; i++) {
        if (PARTS[i]->take(decoder->parts[i], record, time_ns))
            return;
    }
    decoder->untaken++;
}

void fw_etw_lost(fw_etw_decoder *decoder, int64_t begin_ns, int64_t end_ns, uint64_t count,
                 const char *reason) {
    for (size_t i = 0; PARTS[i]; i++) {
        if (PARTS[i]->lost)
            PARTS[i]->lost(decoder->parts[i], end_ns);
    }
    fw_sink_gap(decoder->context.sink, &(fw_gap){0, begin_ns, end_ns, count, reason});
}

uint64_t fw_etw_finish(fw_etw_decoder *decoder, int64_t time_ns) {
    const fw_etw_context *context = &decoder->context;
    for (size_t i = 0; PARTS[i]; i++) {
        if (PARTS[i]->finish)
            PARTS[i]->finish(decoder->parts[i], time_ns);
    }
    if (decoder->untaken)
        fw_board_note(context->board, "ETW events of kinds that framewake does not read: %llu",
                      (unsigned long long)decoder->untaken);
    if (context->newer_than_known)
        fw_board_note(context->board, "ETW events of a newer version than framewake knows: %llu",
                      (unsigned long long)context->newer_than_known);
    if (context->malformed)
        fw_board_warn(context->board, "ETW events left out because they are malformed: %llu",
                      (unsigned long long)context->malformed);
    return context->frames;
}
