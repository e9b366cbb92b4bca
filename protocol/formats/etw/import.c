#include "formats/etw/import.h"

#include <inttypes.h>

#include "formats/etw/decoder.h"
#include "formats/etw/file.h"
#include "formats/etw/parts.h"
#include "model/limits.h"

#define UNIX_EPOCH_FILETIME INT64_C(116444736000000000)
enum { FILETIME_CLOCK = 2, NS_A_FILETIME = 100 };

/* 0 if it is not a likely date. */
static int64_t unix_ns_of(int64_t filetime) {
    bool fits = filetime > UNIX_EPOCH_FILETIME &&
                filetime - UNIX_EPOCH_FILETIME < FW_MAX_TIME_NS / NS_A_FILETIME;
    return fits ? (filetime - UNIX_EPOCH_FILETIME) * NS_A_FILETIME : 0;
}

/* Counted from boot, or from 1970 for a wall clock. */
static fw_etw_clock own_clock_of(const fw_etl_header *header) {
    fw_etw_clock clock = header->clock;
    clock.origin_ns = header->clock_type == FILETIME_CLOCK
                          ? unix_ns_of(clock.origin_ticks)
                          : fw_etw_time(&(fw_etw_clock){.ticks_per_second = clock.ticks_per_second},
                                        clock.origin_ticks);
    return clock;
}

static void begin(fw_import *import, const fw_etl_header *header, const fw_etw_clock *clock,
                  int64_t first_ticks) {
    char *os = fw_format("Windows %u.%u.%u", header->os_major, header->os_minor, header->os_build);
    int64_t origin_ns = FW_MIN(fw_etw_time(clock, first_ticks), clock->origin_ns);
    int64_t started_ns = unix_ns_of(header->start_filetime);
    fw_import_begin(
        import, &(fw_stream_info){
                    .os = os,
                    .cpus = FW_MIN(header->cpus, FW_ETL_MAX_CPUS),
                    .origin_ns = origin_ns,
                    .started_unix_ns = started_ns ? started_ns + origin_ns - clock->origin_ns : 0,
                });
    free(os);
    if (*header->logger_name)
        fw_board_meta(&import->board, "etw.logger", header->logger_name);
}

/* Gives the time of the latest record. */
static int64_t decode_all(fw_etl_file *file, const fw_etw_record *record, fw_etw_decoder *decoder,
                          const fw_etw_clock *clock, fw_import *import) {
    enum { RECORDS_BETWEEN_SWEEPS = 1 << 16 };
    int64_t origin_ns = import->origin_ns;
    uint64_t count = 0;
    const fw_etl_place *place = fw_etl_place_of(file);
    int64_t ticks = record ? record->ticks : clock->origin_ticks;
    for (fw_etw_record moved; record; record = fw_etl_next(file)) {
        if (record->ticks < ticks) {
            moved = *record;
            moved.ticks = ticks;
            record = &moved;
        }
        ticks = record->ticks;
        if (place->follows_loss) {
            int64_t since_ns = fw_etw_time(clock, FW_MIN(place->previous_ticks, ticks));
            fw_etw_lost(decoder, FW_MAX(since_ns, origin_ns), fw_etw_time(clock, ticks), 0,
                        "ETW's buffers were full");
        }
        fw_etw_decode(decoder, record);
        /* The decoder holds those that late events may still name. */
        if (++count % RECORDS_BETWEEN_SWEEPS == 0)
            fw_threads_forget(&import->threads, INT64_MAX);
    }
    return FW_MAX(fw_etw_time(clock, ticks), origin_ns);
}

/* The header has totals, and no times. */
static void report_losses(fw_import *import, const fw_etl_header *header) {
    int64_t ns = import->end_ns;
    if (header->events_lost)
        fw_sink_gap(import->sink, &(fw_gap){0, ns, ns, header->events_lost,
                                            "ETW lost events at some time in the log"});
    if (header->buffers_lost) {
        fw_sink_gap(import->sink,
                    &(fw_gap){0, ns, ns, 0, "ETW lost whole buffers at some time in the log"});
        fw_board_warn(&import->board, "whole buffers of events that ETW lost: %u",
                      header->buffers_lost);
    }
}

static void report_faults(fw_board *board, const fw_etl_faults *faults) {
    const struct {
        uint64_t count;
        const char *what;
    } kinds[] = {
        {faults->skipped_bytes, "bytes that belong to no buffer"},
        {faults->bad_sizes, "buffers that give a wrong size"},
        {faults->bad_records, "buffers read only up to a bad record"},
        {faults->bad_compression, "buffers left out for bad or unsupported compression"},
        {faults->bad_times, "events left out for an impossible time"},
    };
    if (faults->is_cut)
        fw_board_damage(board, "the file is cut short: some CPUs' events end early");
    for (size_t i = 0; i < FW_COUNT(kinds); i++)
        if (kinds[i].count)
            fw_board_damage(board, "the file is damaged; %s: %" PRIu64, kinds[i].what,
                            kinds[i].count);
    if (faults->backward_steps)
        fw_board_warn(board,
                      "ETW events out of order, moved to the time of the one before: %" PRIu64,
                      faults->backward_steps);
}

static bool read_etl(fw_import *import, fw_error *err) {
    fw_etl_file *file = fw_etl_open(import->input, err);
    if (!file)
        return false;
    const fw_etl_header *header = fw_etl_header_of(file);
    fw_etw_options options = {&import->threads, own_clock_of(header), header->os_build};
    const fw_etw_record *first = fw_etl_next(file);
    begin(import, header, &options.clock, first ? first->ticks : options.clock.origin_ticks);

    fw_etw_decoder *decoder = fw_etw_decoder_new(&options);
    import->end_ns = decode_all(file, first, decoder, &options.clock, import);
    if (!fw_etw_finish(decoder, import->end_ns))
        fw_import_add_seconds(import);
    fw_etw_decoder_free(decoder);

    report_losses(import, header);
    report_faults(&import->board, fw_etl_faults_of(file));
    bool ok = fw_etl_check(file, err);
    fw_etl_close(file);
    return ok;
}

const fw_importer fw_etl_importer = {"etl", "ETW logs (.etl)", fw_etl_probe, read_etl};
