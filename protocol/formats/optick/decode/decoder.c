/* Hands each record to its reader, and keeps track of where captures begin and end. */
#include <inttypes.h>

#include "formats/optick/decode/state.h"

#include "model/pause.h"

static const fw_optick_span nothing = {INT64_MAX, INT64_MIN};

fw_optick_decoder *fw_optick_decoder_new(fw_import *import, const fw_optick_options *options) {
    fw_optick_decoder *self = fw_alloc(sizeof *self);
    self->import = import;
    self->clock = (fw_optick_clock){
        .frequency = 1, .seeks_offset = options->maps_clock, .target_ns = options->origin_ns};
    return self;
}

void fw_optick_decoder_free(fw_optick_decoder *decoder) {
    if (!decoder)
        return;
    fw_optick_release_threads(decoder);
    fw_map_free(&decoder->tracks);
    free(decoder->slices.items);
    free(decoder->attachments.items);
    fw_buffer_free(&decoder->deferred);
    free(decoder);
}

void fw_optick_reach(fw_optick_decoder *self, fw_optick_span span) {
    fw_optick_span *extent = &self->capture.extent;
    if (fw_optick_is_span(span))
        *extent = (fw_optick_span){FW_MIN(extent->start_ns, span.start_ns),
                                   FW_MAX(extent->end_ns, span.end_ns)};
}

void fw_optick_defer(fw_optick_decoder *self, int64_t time_ns, fw_optick_later later,
                     const void *more, size_t size) {
    later.capture = self->captures;
    self->deferred.size = 0;
    fw_put_bytes(&self->deferred, &later, sizeof later);
    fw_put_bytes(&self->deferred, more, size);
    fw_ordering_defer(self->ordering, time_ns, self->deferred.data, self->deferred.size);
}

static void take_deferred(void *context, int64_t time_ns, fw_reader bytes) {
    fw_optick_decoder *self = context;
    fw_optick_later later;
    memcpy(&later, bytes.data, sizeof later);
    fw_reader more = fw_reader_of(bytes.data + sizeof later, bytes.size - sizeof later);
    if (later.kind == FW_OPTICK_LATER_SWITCH) {
        fw_optick_take_switch(self, time_ns, &later);
    } else if (later.kind == FW_OPTICK_LATER_SYSCALL) {
        fw_optick_take_syscall(self, time_ns, &later);
    } else if (later.kind == FW_OPTICK_LATER_STACK) {
        fw_optick_take_stack(self, time_ns, &later, more);
    } else if (later.kind == FW_OPTICK_LATER_FIBER) {
        const fw_thread *host = fw_optick_thread_at(self, later.tid, time_ns);
        fw_sink_event(self->import->sink, later.track,
                      &(fw_event){FW_EVENT_FIBER, time_ns, .thread = host ? host->id : 0});
    } else {
        fw_optick_take_gpu(self, time_ns, &later, more);
    }
}

static void close_capture(fw_optick_decoder *self) {
    fw_optick_capture *capture = &self->capture;
    if (capture->is_open)
        fw_optick_add_quiet_threads(self);
    if (capture->is_open && fw_optick_is_span(capture->extent)) {
        fw_optick_result *result = &self->result;
        bool is_first = !self->slices.count;
        result->first_ns =
            FW_MIN(is_first ? INT64_MAX : result->first_ns, capture->extent.start_ns);
        result->last_ns = FW_MAX(is_first ? INT64_MIN : result->last_ns, capture->extent.end_ns);
        FW_PUSH(self->slices,
                fw_optick_is_span(capture->board.slice) ? capture->board.slice : capture->extent);
    }
    fw_optick_board_free(&capture->board);
    for (size_t i = 0; i < capture->modules.count; i++)
        free(capture->modules.items[i].path);
    free(capture->modules.items);
    fw_map_free(&capture->symbols);
    fw_map_free(&capture->namesakes);
    *capture = (fw_optick_capture){.extent = nothing};
}

static void open_capture(fw_optick_decoder *self, fw_optick_fields *in) {
    fw_optick_capture *capture = &self->capture;
    close_capture(self);
    fw_optick_read_board(in, &capture->board);
    if (in->failed)
        return;
    capture->is_open = true;
    self->captures++;
    self->result.captures++;
    self->info.cpus = capture->board.cpus <= UINT16_MAX ? capture->board.cpus : 0;
    fw_optick_reach(self, capture->board.slice);
    fw_optick_add_processes(self);
    if (fw_optick_is_span(capture->extent))
        fw_optick_give_attachments(self, capture->extent.end_ns);
}

static void read_null(fw_optick_decoder *self, fw_optick_fields *in) {
    (void)in;
    close_capture(self);
}

typedef struct {
    fw_optick_record_type type;
    bool names_board;
    const char *title;
    void (*read)(fw_optick_decoder *self, fw_optick_fields *in);
} record_reader;

static const record_reader readers[] = {
    {FW_OPTICK_BLOCK, true, "zones", fw_optick_read_block},
    {FW_OPTICK_BOARD, false, "threads and names", open_capture},
    {FW_OPTICK_NULL, false, "a capture's end", read_null},
    {FW_OPTICK_HANDSHAKE, false, "greeting", fw_optick_read_handshake},
    {FW_OPTICK_SUMMARY, false, "facts and attachments", fw_optick_read_summary},
    {FW_OPTICK_SAMPLING, false, "samples", fw_optick_read_sampling_tree},
    {FW_OPTICK_FRAMES, true, "frames", fw_optick_read_frames},
    {FW_OPTICK_TAGS, true, "tags", fw_optick_read_tags},
    {FW_OPTICK_FIBER_SYNC, true, "fiber switches", fw_optick_read_fiber_sync},
    {FW_OPTICK_SWITCHES, true, "context switches", fw_optick_read_switches},
    {FW_OPTICK_THREAD_SYNC, true, "context switches", fw_optick_read_thread_sync},
    {FW_OPTICK_SYSCALLS, true, "system calls", fw_optick_read_syscalls},
    {FW_OPTICK_SYMBOLS, true, "symbols", fw_optick_read_symbols},
    {FW_OPTICK_STACKS, true, "stacks", fw_optick_read_stacks},
};

/* The first damage is kept: it is the likely cause of the rest. */
typedef struct {
    fw_error first;
    uint64_t count;
} damage;

#define NOTE_DAMAGE(found, ...)                                                                    \
    ((found)->count++ ? (void)0 : fw_error_set(&(found)->first, __VA_ARGS__))

/* False if the input ends inside it. */
static bool read_record(fw_optick_decoder *self, fw_input *input, fw_optick_envelope envelope,
                        damage *found) {
    uint64_t start = fw_input_offset(input);
    fw_optick_fields in = {input, envelope.size, .version = envelope.version,
                           .clock = &self->clock};
    in.has_fibers =
        in.version >= 12 && (in.version < 18 || envelope.application == FW_OPTICK_APPLICATION);
    const record_reader *reader = readers;
    while (reader < readers + FW_COUNT(readers) && reader->type != envelope.type)
        reader++;
    if (reader == readers + FW_COUNT(readers)) {
        if (envelope.type != FW_OPTICK_PROGRESS)
            fw_board_note(&self->import->board, "Optick records of an unknown type were left out");
        return fw_input_skip(input, envelope.size);
    }
    in.failed = reader->names_board &&
                (fw_optick_u32(&in) != self->capture.board.id || !self->capture.is_open);
    if (!in.failed)
        reader->read(self, &in);
    if (!fw_input_skip(input, start + envelope.size - fw_input_offset(input)))
        return false;
    if (in.failed)
        NOTE_DAMAGE(found, "the record of %s at byte %" PRIu64 " is damaged or past a limit",
                    reader->title, start - FW_OPTICK_ENVELOPE_BYTES);
    return true;
}

static void read_records(fw_optick_decoder *self, fw_input *input, damage *found) {
    bool is_from_game = false; /* Only the GUI leaves out the end of a capture. */
    for (fw_reader head; (head = fw_input_peek(input, FW_OPTICK_ENVELOPE_BYTES)).size;) {
        uint64_t offset = fw_input_offset(input);
        fw_optick_envelope envelope = fw_optick_read_envelope(&head);
        if (!head.failed && !fw_optick_is_plausible(envelope)) {
            NOTE_DAMAGE(found, "what begins at byte %" PRIu64 " is not an Optick record", offset);
            return;
        }
        if (!fw_input_skip(input, FW_OPTICK_ENVELOPE_BYTES) ||
            !read_record(self, input, envelope, found)) {
            NOTE_DAMAGE(found, "it is cut short in the record at byte %" PRIu64, offset);
            return;
        }
        is_from_game |= envelope.type == FW_OPTICK_PROGRESS;
    }
    if (is_from_game && self->capture.is_open)
        NOTE_DAMAGE(found, "it is cut short before the end of its last capture");
}

static int by_start(const void *a, const void *b) {
    return FW_ORDER(((const fw_optick_span *)a)->start_ns, ((const fw_optick_span *)b)->start_ns);
}

/* A pause ends just before the next capture, whose first frame is whole. */
static void give_pauses(fw_optick_decoder *self) {
    FW_SORT(self->slices, by_start);
    for (size_t i = 0; i < self->slices.count; i++) {
        fw_optick_span slice = self->slices.items[i];
        if (self->has_paused && self->paused_ns < slice.start_ns)
            fw_sink_gap(self->import->sink,
                        &(fw_gap){0, self->paused_ns, slice.start_ns - 1, 0, FW_PAUSE_REASON});
        self->paused_ns = FW_MAX(self->has_paused ? self->paused_ns : INT64_MIN, slice.end_ns);
        self->has_paused = true;
    }
    self->slices.count = 0;
}

static void tell_losses(fw_optick_decoder *self, const damage *found) {
    fw_board *board = &self->import->board;
    if (found->count == 1)
        fw_board_damage(board, "%s: what is whole was read", found->first.message);
    else if (found->count)
        fw_board_damage(board, "%s, and %" PRIu64 " more could not be read in full",
                        found->first.message, found->count - 1);
    if (self->timeless)
        fw_board_note(board, "zones and tags that have no valid time were left out: %" PRIu64,
                      self->timeless);
    self->timeless = 0;
}

bool fw_optick_decode(fw_optick_decoder *decoder, fw_input *input, fw_optick_result *result,
                      fw_error *err) {
    fw_import *import = decoder->import;
    fw_input *own_input = import->input;
    import->input = input; /* Its scratch directory serves the sorting. */
    decoder->ordering = fw_ordering_open(import);
    import->input = own_input;
    decoder->result = (fw_optick_result){0};
    damage found = {0};
    read_records(decoder, input, &found);
    close_capture(decoder);
    *result = decoder->result;
    fw_optick_give_attachments(decoder, result->last_ns);
    give_pauses(decoder);
    /* In a stream that goes on, even a burst without a capture may have defined something. */
    if (result->captures || import->has_begun) {
        tell_losses(decoder, &found);
        decoder->info.os = decoder->platform;
        decoder->info.host = decoder->host;
        decoder->info.origin_ns = result->first_ns;
        fw_ordering_drain(decoder->ordering, &decoder->info, take_deferred, decoder);
        import->end_ns =
            result->captures ? FW_MAX(import->end_ns, result->last_ns) : import->end_ns;
    }
    fw_optick_finish_gpu(decoder);
    fw_map_free_all(&decoder->cpus);
    fw_map_free_all(&decoder->last_calls);
    if (!fw_ordering_close(decoder->ordering, err))
        return false;
    return result->captures ||
           fw_fail(err, "%s", found.count ? found.first.message : "it holds no Optick capture");
}
