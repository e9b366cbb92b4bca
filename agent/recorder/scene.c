#include "recorder/scene.h"

#include <string.h>

#include "model/limits.h"
#include "system/host.h"

void fw_scene_init(fw_scene *scene, fw_sink *sink, const fw_record_options *options) {
    *scene = (fw_scene){.sink = sink,
                        .board = {.sink = sink},
                        .threads = {.board = &scene->board},
                        .options = *options,
                        .launched = options->command != NULL};
    scene->options.command = NULL;
    scene->options.process_name = NULL;
    scene->options.optick.address = NULL;
}

void fw_scene_free(fw_scene *scene) {
    for (size_t i = 0; i < scene->frame_sets.count; i++)
        free(scene->frame_sets.items[i]);
    free(scene->frame_sets.items);
    fw_threads_free(&scene->threads);
    fw_board_free(&scene->board);
    fw_buffer_free(&scene->missing);
}

fw_frame_set *fw_scene_frame_set(fw_scene *scene, const fw_target *target, const char *name,
                                 uint32_t priority, uint32_t thread) {
    uint64_t name_key = fw_hash_text(0, name);
    bool name_taken = false;
    for (size_t i = 0; i < scene->frame_sets.count; i++) {
        fw_frame_set *set = scene->frame_sets.items[i];
        if (set->name_key == name_key && set->process == target->process)
            return set;
        name_taken |= set->name_key == name_key;
    }
    if (scene->frame_sets.count == FW_MAX_FRAME_SETS) {
        fw_board_warn(&scene->board, "more than %d frame sets: later ones are not recorded",
                      FW_MAX_FRAME_SETS);
        return NULL;
    }
    char *unique = name_taken ? fw_format("%s (pid %u)", name, target->pid) : fw_copy_text(name);
    fw_track_def track = {0, FW_TRACK_FRAMES, unique, target->process, thread, priority};
    fw_frame_set *set = fw_alloc(sizeof *set);
    *set = (fw_frame_set){fw_board_add_track(&scene->board, &track), target->process, priority,
                          name_key};
    FW_PUSH(scene->frame_sets, set);
    free(unique);
    return set;
}

static const fw_frame_set *default_set(const fw_scene *scene) {
    const fw_frame_set *best = NULL;
    for (size_t i = 0; i < scene->frame_sets.count; i++) {
        const fw_frame_set *set = scene->frame_sets.items[i];
        if (set->frames &&
            (!best || fw_frames_outrank(set->priority, set->frames, best->priority, best->frames)))
            best = set;
    }
    return best;
}

void fw_scene_mark(fw_scene *scene, fw_frame_set *set, int64_t time_ns, uint64_t losses) {
    uint64_t limit = scene->options.frames;
    if (!set || (limit && set->frames >= limit && set == default_set(scene)))
        return;
    if (set->has_mark) {
        time_ns = FW_MAX(time_ns, set->last_mark_ns);
        fw_sink_event(scene->sink, set->track,
                      &(fw_event){FW_EVENT_FRAME, time_ns,
                                  .duration_ns = time_ns - set->last_mark_ns,
                                  .flags = losses != set->losses ? FW_FLAG_LOST_MARKS : 0});
        set->frames++;
    }
    set->has_mark = true;
    set->last_mark_ns = time_ns;
    set->losses = losses;
}

void fw_scene_trigger(fw_scene *scene, const char *reason, int64_t time_ns) {
    if (scene->flight)
        fw_flight_trigger(scene->flight, reason, time_ns);
}

uint64_t fw_scene_frames(const fw_scene *scene) {
    const fw_frame_set *set = default_set(scene);
    return set ? set->frames : 0;
}

void fw_scene_lacks(fw_scene *scene, const char *what) {
    if (!strstr(fw_buffer_text(&scene->missing), what))
        fw_put_format(&scene->missing, "%s%s", scene->missing.size ? ", " : "", what);
}

void fw_scene_report_lacks(fw_scene *scene) {
    if (!scene->missing.size)
        return;
    fw_board_note(&scene->board, "no permission to record %s: %s", fw_buffer_text(&scene->missing),
                  fw_host_privilege_advice());
    scene->missing.size = 0;
}
