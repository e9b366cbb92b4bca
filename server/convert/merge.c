#include "convert/merge.h"

#include "base/units.h"
#include "store/cut.h"

typedef struct {
    const char *host;
    int64_t origin_ns, duration_ns, started_unix_ns;
    int64_t offset_ns; /* From its clock to the first capture's. */
} placing;

static placing place_alone(const fw_capture *capture) {
    const fw_stream_index *first = capture->streams.count ? capture->streams.items[0].index : NULL;
    fw_overview overview;
    fw_capture_overview(capture, &overview);
    return (placing){first && first->start ? first->start->host : "",
                     fw_index_origin(&capture->index), overview.duration_ns,
                     overview.started_unix_ns};
}

static int64_t offset_to(const placing *first, const placing *other, bool align) {
    int64_t aligned_ns = fw_time_add(first->origin_ns, -other->origin_ns);
    if (align)
        return aligned_ns;
    if (strcmp(first->host, other->host) == 0 || !first->started_unix_ns || !other->started_unix_ns)
        return 0;
    return fw_time_add(aligned_ns, fw_time_add(other->started_unix_ns, -first->started_unix_ns));
}

static void warn_if_apart(const placing *first, const placing *other, size_t number,
                          const fw_output *output) {
    int64_t later_ns =
        fw_time_add(fw_time_add(other->origin_ns, other->offset_ns), -first->origin_ns);
    if (!output->warn || (later_ns <= first->duration_ns && later_ns >= -other->duration_ns))
        return;
    char *text =
        fw_format("input %zu starts %s %s the first, and they do not overlap: if their "
                  "clocks are unrelated, --align starts them together",
                  number, fw_show_time(llabs(later_ns)).text, later_ns > 0 ? "after" : "before");
    output->warn(output->context, text);
    free(text);
}

bool fw_merge_captures(fw_capture *const *captures, size_t count, bool align, int fd,
                       const fw_output *output, fw_error *err) {
    placing *places = fw_alloc(count * sizeof *places);
    const char *named_host = "";
    for (size_t i = count; i--;) {
        places[i] = place_alone(captures[i]);
        named_host = *places[i].host ? places[i].host : named_host;
    }
    fw_file_header header = {.has_origin = true, .origin_ns = INT64_MAX, .is_temporary = true};
    for (size_t i = 0; i < count; i++) {
        places[i].host = *places[i].host ? places[i].host : named_host;
        places[i].offset_ns = offset_to(&places[0], &places[i], align);
        header.origin_ns =
            FW_MIN(header.origin_ns, fw_time_add(places[i].origin_ns, places[i].offset_ns));
        warn_if_apart(&places[0], &places[i], i + 1, output);
    }
    fw_writer *writer = fw_writer_create(fd, &header, err);
    bool ok = writer != NULL;
    for (size_t i = 0; ok && i < count; i++) {
        /* Streams of one host share a clock, so one that is moved must count as another host. */
        char *suffix = align && i ? fw_format(" (%zu)", i + 1) : NULL;
        fw_cut cut = {INT64_MIN,           INT64_MAX,      true,  true,
                      places[i].offset_ns, places[i].host, suffix};
        ok = fw_copy_streams(captures[i], &cut, writer, output, err);
        free(suffix);
    }
    ok = ok && fw_writer_finish(writer, err);
    fw_writer_free(writer);
    free(places);
    return ok;
}
