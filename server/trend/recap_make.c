/* Analyses a capture for its summary. What is not known is "" or 0 rather than null, and users'
 * names are never keys, so that a program which infers a schema finds the same in every file. */
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "explain/groups.h"
#include "explain/sentences.h"
#include "model/limits.h"
#include "query/frame_figures.h"
#include "query/totals.h"
#include "trend/recap.h"
#include "wire/message.h"

/* For a list's largest item, with every byte of its texts escaped, and all that must follow it. */
enum { RESERVE_BYTES = 24 << 10 };

typedef struct {
    const char *name;
    bool on_gpu;
    fw_zone_stats *stats;
} named_zone;

/* Zeroed, it is that of a capture which cannot be read. */
typedef struct {
    const fw_capture *capture;
    const char *problem, *frame_set;
    fw_frame_figures frames;
    fw_histogram frame_times;
    fw_hitch_groups hitches;
    fw_summary totals;
    FW_ARRAY(named_zone) zones;
} analysis;

typedef struct {
    fw_json *json;
    const fw_buffer *line;
} writer;

static size_t kept_size(const char *text) {
    size_t size = strnlen(text, FW_MAX_RECAP_TEXT_BYTES);
    for (int i = 0; i < 3 && ((uint8_t)text[size] & 0xc0) == 0x80; i++)
        size--;
    return size;
}

static void put_text(fw_json *json, const char *key, const char *text) {
    fw_json_bytes(json, key, text ? text : "", text ? kept_size(text) : 0);
}

/* Other programs read these as signed, and a damaged capture may claim any number. */
static void put_count(fw_json *json, const char *key, uint64_t count) {
    fw_json_count(json, key, FW_MIN(count, INT64_MAX));
}

static bool has_room(const writer *out) {
    return out->line->size + RESERVE_BYTES <= FW_MAX_RECAP_BYTES;
}

/* The members that fw_recap_read_entry() reads. */
static void put_entry(fw_json *json, const fw_catalogue_entry *entry) {
    const fw_overview *overview = &entry->overview;
    fw_json_int(json, "version", FW_RECAP_VERSION);
    fw_json_text(json, "id", fw_recording_id_show(overview->recording).text);
    fw_json_text(json, "name", entry->name);
    fw_json_text(json, "agent", overview->agent);
    fw_json_text(json, "process", overview->process);
    fw_json_text(json, "state", entry->state == FW_FINISHED ? "finished" : "interrupted");
    fw_json_text(json, "started", fw_show_date(FW_MAX(overview->started_unix_ns, 0)).text);
    fw_json_int(json, "started_unix_ns", fw_time_clamp(overview->started_unix_ns));
    fw_json_int(json, "duration_ns", overview->duration_ns);
    put_count(json, "frames", overview->frames);
    put_count(json, "zones", overview->zones);
    put_count(json, "lost_events", overview->lost_events);
    put_count(json, "bytes", overview->bytes);
    fw_json_text(json, "ring", overview->ring ? fw_recording_id_show(overview->ring).text : "");
    fw_json_text(json, "reason", overview->reason);
    fw_json_array(json, "sparkline");
    for (size_t i = 0, count = fw_sparkline_columns(&overview->sparkline); i < count; i++)
        fw_json_int(json, NULL, overview->sparkline.worst_ns[i]);
    fw_json_end(json);
}

static const char *meta_or(const fw_capture *capture, const char *key, const char *otherwise) {
    for (size_t i = 0; capture && i < capture->tables.meta.count; i++)
        if (strcmp(capture->tables.meta.items[i].key, key) == 0)
            return capture->tables.meta.items[i].value;
    return otherwise;
}

static void put_hardware(fw_json *json, const fw_capture *capture) {
    static const Fw__StreamStart unknown = FW__STREAM_START__INIT;
    const Fw__StreamStart *start =
        capture && capture->streams.count ? capture->streams.items[0].index->start : NULL;
    start = start ? start : &unknown;
    fw_json_object(json, "hardware");
    put_text(json, "host", start->host);
    put_text(json, "os", start->os);
    /* Optick's captures have CPU and GPU. A game knows best which of several GPUs it uses. */
    put_text(json, "cpu", *start->cpu ? start->cpu : meta_or(capture, "CPU", ""));
    put_count(json, "cpus", start->cpus);
    put_count(json, "memory_bytes", start->memory_bytes);
    put_text(json, "gpu", meta_or(capture, "vulkan.device", meta_or(capture, "GPU", start->gpu)));
    fw_json_end(json);
}

/* Even with every bucket in use, this fits. */
static void put_frames(fw_json *json, const analysis *found) {
    const fw_frame_figures *frames = &found->frames;
    fw_json_object(json, "frame_times");
    put_text(json, "frame_set", found->frame_set);
    put_count(json, "count", frames->timed);
    put_count(json, "total_ns", frames->total_ns);
    fw_json_int(json, "min_ns", frames->min_ns);
    fw_json_int(json, "p50_ns", frames->p50_ns);
    fw_json_int(json, "p90_ns", frames->p90_ns);
    fw_json_int(json, "p99_ns", frames->p99_ns);
    fw_json_int(json, "max_ns", frames->max_ns);
    put_count(json, "worst_frame", frames->worst[0].index);
    fw_json_int(json, "worst_start_ns", frames->worst[0].frame.start_ns);
    fw_json_array(json, "histogram");
    for (uint32_t i = 0; i < found->frame_times.length; i++) {
        uint64_t count = fw_histogram_at(&found->frame_times, i);
        if (!count)
            continue;
        fw_json_object(json, NULL);
        put_count(json, "from_ns", fw_bucket_start(found->frame_times.first + i));
        put_count(json, "count", count);
        fw_json_end(json);
    }
    fw_json_end(json);
    fw_json_end(json);
}

static void put_meta(const writer *out, const fw_capture *capture) {
    size_t count = capture ? capture->tables.meta.count : 0, i = 0;
    fw_json_array(out->json, "meta");
    for (; i < FW_MIN(count, FW_MAX_RECAP_META) && has_room(out); i++) {
        fw_json_object(out->json, NULL);
        put_text(out->json, "key", capture->tables.meta.items[i].key);
        put_text(out->json, "value", capture->tables.meta.items[i].value);
        fw_json_end(out->json);
    }
    fw_json_end(out->json);
    put_count(out->json, "meta_left_out", count - i);
}

static void put_cause(fw_json *json, const fw_hitch_group *group) {
    const fw_culprit *culprit = &group->culprit;
    fw_buffer text = {0};
    fw_say_culprit(&text, culprit);
    fw_put_text(&text, ".");
    fw_json_object(json, NULL);
    put_text(json, "kind", fw_hitch_kind_name(culprit->kind));
    put_text(json, "text", fw_buffer_text(&text));
    put_text(json, "thread", culprit->thread);
    put_text(json, "zone", culprit->zone);
    put_text(json, "function", culprit->function);
    put_text(json, "lock", culprit->lock);
    put_text(json, "pass", culprit->pass);
    put_text(json, "by_process", culprit->by.process);
    put_text(json, "by_thread", culprit->by.thread);
    put_text(json, "by_zone", culprit->by.zone);
    put_text(json, "by_function", culprit->by.function);
    put_count(json, "count", group->count);
    fw_json_int(json, "excess_ns", group->excess_ns);
    put_count(json, "worst_frame", group->worst_frame);
    fw_json_end(json);
    fw_buffer_free(&text);
}

static void put_hitches(const writer *out, const analysis *found) {
    size_t count = found->hitches.groups.count, i = 0;
    put_count(out->json, "hitches", found->frames.hitches);
    put_count(out->json, "hitches_explained", found->hitches.hitches);
    fw_json_array(out->json, "causes");
    for (; i < FW_MIN(count, FW_MAX_RECAP_CAUSES) && has_room(out); i++)
        put_cause(out->json, &found->hitches.groups.items[i]);
    fw_json_end(out->json);
    put_count(out->json, "causes_left_out", count - i);
}

static void put_zones(const writer *out, const analysis *found) {
    fw_json *json = out->json;
    size_t i = 0;
    fw_json_array(json, "zone_stats");
    for (; i < FW_MIN(found->zones.count, FW_MAX_RECAP_ZONES) && has_room(out); i++) {
        const named_zone *zone = &found->zones.items[i];
        fw_json_object(json, NULL);
        put_text(json, "name", zone->name);
        fw_json_bool(json, "gpu", zone->on_gpu);
        put_count(json, "count", zone->stats->count);
        put_count(json, "total_ns", zone->stats->total_ns);
        put_count(json, "self_ns", zone->stats->self_ns);
        put_count(json, "p50_ns", fw_zone_percentile(zone->stats, 50));
        put_count(json, "p99_ns", fw_zone_percentile(zone->stats, 99));
        put_count(json, "max_ns", zone->stats->max_ns);
        fw_json_end(json);
    }
    fw_json_end(json);
    put_count(json, "zone_stats_left_out", found->zones.count - i);
}

static void put_recap(const fw_catalogue_entry *entry, const analysis *found, fw_buffer *line) {
    line->size = 0;
    writer out = {fw_json_new(line), line};
    fw_json_object(out.json, NULL);
    put_entry(out.json, entry);
    put_text(out.json, "problem", found->problem);
    put_hardware(out.json, found->capture);
    put_frames(out.json, found);
    put_meta(&out, found->capture);
    put_hitches(&out, found);
    put_zones(&out, found);
    fw_json_end(out.json);
    fw_json_free(out.json);
}

static bool analyse_frames(fw_query_context *context, analysis *found, fw_error *err) {
    fw_frame_list list;
    bool ok = fw_frame_list_load(&list, context, err);
    if (ok && !context->cancelled) {
        found->frame_set = list.set;
        fw_figure_frames(&list, 0, list.count, &found->frames);
        for (uint64_t i = 0; i < list.count; i++) {
            const fw_frame *frame = fw_frame_at(&list, i);
            if (!frame->lost_marks)
                fw_histogram_add(&found->frame_times, fw_bucket_of((uint64_t)frame->duration_ns),
                                 1);
        }
        found->hitches = fw_group_hitches(context, &list, FW_MAX_RECAP_HITCHES);
        ok = !list.failed || fw_fail(err, "%s", list.error.message);
    }
    fw_frame_list_free(&list);
    return ok;
}

static int largest_first(const void *first, const void *second) {
    const named_zone *a = first, *b = second;
    int order = FW_ORDER(b->stats->total_ns, a->stats->total_ns);
    order = order ? order : strcmp(a->name, b->name);
    return order ? order : FW_ORDER(a->on_gpu, b->on_gpu);
}

/* By name alone, since a zone's file and line change from build to build. */
static void analyse_zones(fw_query_context *context, analysis *found) {
    fw_query_totals(context, FW_SUMMARY_WHOLE, &found->totals);
    fw_map firsts = {0};
    for (size_t key = 0; key < found->totals.zones.count; key++) {
        named_zone zone = {context->capture->tables.descriptions.items[key / 2]->name, key % 2,
                           found->totals.zones.items[key]};
        if (!zone.stats || !zone.stats->count)
            continue;
        uint64_t hash = fw_hash_text(zone.on_gpu, zone.name);
        fw_zone_stats *first = fw_map_pointer(&firsts, hash);
        if (first) {
            fw_zone_stats_merge(first, zone.stats);
        } else {
            fw_map_set_pointer(&firsts, hash, zone.stats);
            FW_PUSH(found->zones, zone);
        }
    }
    fw_map_free(&firsts);
    FW_SORT(found->zones, largest_first);
}

bool fw_recap_make(fw_capture *capture, const fw_catalogue_entry *entry, const fw_output *watcher,
                   fw_buffer *line, fw_error *err) {
    fw_query_context context = {capture, &(fw_query_options){0}, watcher, INT64_MIN, INT64_MAX};
    analysis found = {capture};
    bool ok = analyse_frames(&context, &found, err);
    if (ok && !context.cancelled)
        analyse_zones(&context, &found);
    ok = ok && (!context.cancelled || fw_fail(err, "it was cancelled"));
    if (ok)
        put_recap(entry, &found, line);
    fw_histogram_free(&found.frame_times);
    fw_hitch_groups_free(&found.hitches);
    fw_summary_free(&found.totals);
    free(found.zones.items);
    return ok;
}

void fw_recap_make_bare(const fw_catalogue_entry *entry, const char *problem, fw_buffer *line) {
    put_recap(entry, &(analysis){.problem = problem}, line);
}
