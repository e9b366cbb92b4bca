/* The Vulkan layer's events come through the SDK's rings. This source says when there will be none,
 * because a loader that does not find a layer keeps quiet. */
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "sources/source.h"
#include "system/layer.h"
#include "system/process.h"

typedef struct {
    fw_scene *scene;
    fw_id_list pids;
    bool is_settled; /* The layer has been seen, or its absence explained. */
} watch;

static bool check(fw_obstacle *obstacle) {
    fw_error err;
    char *directory = fw_layer_data_directory(&err);
    if (!directory)
        return fw_obstruct(obstacle, err.message, "");
    if (!fw_layer_is_on_search_path()) {
        FW_TEXT_SET(obstacle->cause, "record --gpu works, but a game that you start yourself with "
                                     "FRAMEWAKE_GPU=1 would not find the layer");
        int length = snprintf(obstacle->cure, sizeof obstacle->cure,
                              "export XDG_DATA_DIRS='%s':\"${XDG_DATA_DIRS:-/usr/local/share:"
                              "/usr/share}\"",
                              directory);
        if ((size_t)length >= sizeof obstacle->cure || strchr(directory, '\''))
            *obstacle->cure = 0;
    }
    free(directory);
    return true;
}

static void *open_watch(fw_scene *scene) {
    if (!scene->options.gpu)
        return NULL;
    watch *self = fw_alloc(sizeof *self);
    self->scene = scene;
    return self;
}

static bool has_layer(uint32_t pid) {
    fw_buffer maps = {0};
    bool found =
        fw_proc_read(pid, "maps", &maps) && strstr(fw_buffer_text(&maps), "/" FW_LAYER_LIBRARY);
    fw_buffer_free(&maps);
    return found;
}

static bool add_target(void *source, fw_target *target, fw_error *err) {
    (void)err;
    watch *self = source;
    FW_PUSH(self->pids, target->pid);
    self->is_settled = self->is_settled || has_layer(target->pid);
    return true;
}

static void remove_target(void *source, const fw_target *target, int64_t time_ns) {
    (void)time_ns;
    fw_id_list *pids = &((watch *)source)->pids;
    for (size_t i = pids->count; i--;)
        if (pids->items[i] == target->pid)
            pids->items[i] = pids->items[--pids->count];
}

static void scan(void *source) {
    watch *self = source;
    for (size_t i = 0; i < self->pids.count && !self->is_settled; i++)
        self->is_settled = has_layer(self->pids.items[i]);
}

static void start(void *source) {
    watch *self = source;
    if (self->scene->launched || self->is_settled)
        return;
    for (size_t i = 0; i < self->pids.count; i++)
        if (fw_process_has_variable(self->pids.items[i], "FRAMEWAKE_GPU=1"))
            return;
    fw_board_warn(&self->scene->board,
                  "no GPU times: the game must have been started with FRAMEWAKE_GPU=1, or be "
                  "launched with record --gpu -- COMMAND");
    self->is_settled = true;
}

static void stop(void *source) {
    const watch *self = source;
    if (!self->is_settled)
        fw_board_warn(&self->scene->board,
                      "the Vulkan layer was never loaded: the game did not start Vulkan, is "
                      "32-bit, or cannot see the layer's files ('framewake doctor' says more)");
}

static void close_watch(void *source) {
    watch *self = source;
    free(self->pids.items);
    free(self);
}

const fw_source fw_vulkan_source = {
    .name = "vulkan",
    .gives = "GPU times and Vulkan calls, with --gpu",
    .check = check,
    .open = open_watch,
    .add_target = add_target,
    .start = start,
    .scan = scan,
    .stop = stop,
    .remove_target = remove_target,
    .close = close_watch,
};
