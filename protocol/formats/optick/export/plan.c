#include "formats/optick/export/plan.h"

#include "base/text.h"
#include "base/units.h"

enum { SORTER_BYTES = 32 << 20, MAX_MADE_UP_FRAMES = 10000 };

uint32_t fw_optick_color_of(const fw_description_def *description) {
    uint32_t color = description->color ? description->color | UINT32_C(0xFF000000) : 0;
    bool is_sleep = strcmp(description->category, "Wait") == 0;
    return color == FW_OPTICK_SLEEP_COLOR && !is_sleep ? UINT32_C(0xFFFEFEFE) : color;
}

static void add_item(fw_optick_plan *plan, fw_optick_list *list, int64_t key) {
    if (list->bytes < FW_OPTICK_MAX_LIST_BYTES) {
        fw_sorter_add(plan->sorter, key, 0, plan->item.data, plan->item.size);
        list->count++;
        list->bytes += plan->item.size;
    } else {
        plan->excess_items++;
    }
    plan->item.size = 0;
}

static uint64_t tid_of(const fw_optick_plan *plan, uint32_t thread) {
    return thread ? plan->export->threads.items[thread].tid : 0;
}

static void add_frame(fw_optick_plan *plan, size_t list, int64_t start_ns, int64_t end_ns) {
    fw_optick_put_zone(&plan->item, start_ns, end_ns, fw_optick_frame_description(plan, list));
    fw_put_fixed(&plan->item, FW_OPTICK_NO_THREAD, 8);
    add_item(plan, &plan->frames[list], fw_optick_key(FW_OPTICK_PART_FRAMES, 0, list));
    plan->start_ns = FW_MIN(plan->start_ns, start_ns);
    plan->end_ns = FW_MAX(plan->end_ns, end_ns);
    if (list != FW_OPTICK_FRAME_CPU)
        return;
    fw_put_bytes(&plan->item, &(float){(float)(end_ns - start_ns) / FW_MS}, sizeof(float));
    add_item(plan, &plan->lengths, fw_optick_key(FW_OPTICK_PART_LENGTHS, 0, 0));
    start_ns = FW_MAX(start_ns, plan->rows.items[0]->end_ns);
    if (start_ns < end_ns)
        fw_optick_add_frame_block(plan, start_ns, end_ns);
}

static uint32_t frame_set_named(const fw_export *export, const char *prefix) {
    for (uint32_t i = 1; i < export->tracks.count; i++)
        if (export->tracks.items[i].kind == FW_TRACK_FRAMES && i != export->default_frames &&
            fw_starts_with(export->tracks.items[i].name, prefix))
            return i;
    return 0;
}

static void add_frames(fw_optick_plan *plan) {
    fw_export *export = plan->export;
    const uint32_t sets[FW_OPTICK_FRAME_LISTS] = {
        export->default_frames, frame_set_named(export, "GPU"), frame_set_named(export, "Render")};
    fw_export_rewind(export, FW_HOLDS_FRAMES);
    for (fw_export_event frame; fw_export_next(export, &frame);) {
        size_t list = 0;
        while (list < FW_OPTICK_FRAME_LISTS && sets[list] != frame.track)
            list++;
        if (list < FW_OPTICK_FRAME_LISTS)
            add_frame(plan, list, frame.start_ns, frame.event.time_ns);
        else
            plan->other_frames++;
    }
}

/* Without a frame the GUI shows nothing. */
static void make_up_frames(fw_optick_plan *plan) {
    int64_t end_ns = FW_MAX(plan->end_ns, plan->start_ns + FW_MS);
    int64_t step_ns =
        FW_MAX(FW_SECOND, end_ns / MAX_MADE_UP_FRAMES - plan->start_ns / MAX_MADE_UP_FRAMES);
    for (int64_t at_ns = plan->start_ns; at_ns < end_ns; at_ns += step_ns)
        add_frame(plan, FW_OPTICK_FRAME_CPU, at_ns, FW_MIN(at_ns + step_ns, end_ns));
}

static void add_switch(fw_optick_plan *plan, const fw_export_event *change, bool is_windows) {
    /* By state. Windows': Preempted, UserRequest, PageIn, Suspended and Terminated. */
    static const uint8_t reasons[][2] = {{FW_OPTICK_LINUX_RUNNING, 32},
                                         {FW_OPTICK_LINUX_SLEEPING, 6},
                                         {FW_OPTICK_LINUX_DISK, 2},
                                         {FW_OPTICK_LINUX_STOPPED, 5},
                                         {FW_OPTICK_LINUX_DEAD, 22}};
    const char *name = plan->export->tracks.items[change->track].name;
    unsigned long cpu = strtoul(name + strcspn(name, "0123456789"), NULL, 10);
    if (cpu > UINT8_MAX) {
        plan->far_switches++;
        return;
    }
    plan->cpus = FW_MAX(plan->cpus, (uint32_t)cpu + 1);
    size_t state = change->event.state;
    fw_put_fixed(&plan->item, (uint64_t)change->start_ns, 8);
    fw_put_fixed(&plan->item, tid_of(plan, change->event.thread), 8);
    fw_put_fixed(&plan->item, tid_of(plan, change->event.other_thread), 8);
    fw_put_u8(&plan->item, (uint8_t)cpu);
    fw_put_u8(&plan->item,
              reasons[state < FW_COUNT(reasons) ? state : FW_STATE_SLEEPING][is_windows]);
    add_item(plan, &plan->switches, fw_optick_key(FW_OPTICK_PART_SWITCHES, 0, 0));
}

static void add_sample(fw_optick_plan *plan, const fw_export_event *sample, bool *is_sampled) {
    const fw_event *event = &sample->event;
    if (event->flags & FW_FLAG_BLOCKED) {
        plan->waiting_samples++;
        return;
    }
    is_sampled[event->thread] = true;
    fw_put_fixed(&plan->item, tid_of(plan, event->thread), 8);
    fw_put_fixed(&plan->item, (uint64_t)sample->start_ns, 8);
    fw_put_fixed(&plan->item, event->stack_depth, 8);
    for (size_t i = event->stack_depth; i--;)
        fw_put_fixed(&plan->item, plan->addresses[event->stack[i]], 8);
    add_item(plan, &plan->stacks, fw_optick_key(FW_OPTICK_PART_STACKS, 0, 0));
}

static void add_events(fw_optick_plan *plan) {
    fw_export *export = plan->export;
    bool is_windows = fw_optick_is_from_windows(export);
    bool *is_sampled = fw_alloc(export->threads.count * sizeof *is_sampled);
    fw_export_rewind(export, FW_HOLDS_ZONES | FW_HOLDS_GPU | FW_HOLDS_SWITCHES | FW_HOLDS_SAMPLES);
    for (fw_export_event event; fw_export_next(export, &event);) {
        plan->start_ns = FW_MIN(plan->start_ns, event.start_ns);
        if (event.what == FW_HOLDS_SWITCHES)
            add_switch(plan, &event, is_windows);
        else if (event.what == FW_HOLDS_SAMPLES)
            add_sample(plan, &event, is_sampled);
        else
            fw_optick_add_span(plan, &event);
    }
    /* Stacks are shown only for the threads of the board's own table. */
    for (uint32_t thread = 1; thread < export->threads.count; thread++)
        if (is_sampled[thread] && !plan->has_row[thread])
            fw_optick_add_row(plan, 0, thread);
    free(is_sampled);
}

/* The GUI looks symbols up by address, so no two may share one. */
static void place_symbols(fw_optick_plan *plan) {
    const uint64_t half = FW_OPTICK_MODULE_BYTES / 2;
    fw_map modules = {0}, taken = {0};
    for (size_t i = 0; i < plan->export->symbols.count; i++) {
        const fw_symbol_def *symbol = &plan->export->symbols.items[i];
        uint64_t key = fw_hash_text(0, symbol->module), base = fw_map_number(&modules, key);
        if (!base) {
            base = fw_optick_module_base(plan->modules.count);
            fw_map_set_number(&modules, key, base);
            FW_PUSH(plan->modules, symbol->module);
        }
        uint64_t address = base + symbol->offset % half;
        plan->addresses[i] = fw_map_number(&taken, address) ? base + half + i : address;
        fw_map_set_number(&taken, address, 1);
    }
    fw_map_free(&modules);
    fw_map_free(&taken);
}

static void warn_of(fw_export *export, uint64_t count, const char *what) {
    if (!count)
        return;
    char *text = fw_format("%s (%s)", what, fw_show_count(count).text);
    export->ops->warn(export, text);
    free(text);
}

static uint64_t count_foreign_names(const fw_export *export) {
    uint64_t count = 0;
    for (size_t i = 0; i < export->descriptions.count; i++) {
        const char *at = export->descriptions.items[i].name;
        while (*at && (uint8_t)*at < 0x80)
            at++;
        count += *at != '\0';
    }
    return count;
}

void fw_optick_plan_make(fw_optick_plan *plan, fw_export *export, uint32_t board) {
    *plan = (fw_optick_plan){export,
                             board,
                             fw_sorter_new(export->scratch_directory, SORTER_BYTES),
                             .lanes = fw_alloc(export->tracks.count * sizeof *plan->lanes),
                             .has_row = fw_alloc(export->threads.count * sizeof(bool)),
                             .addresses = fw_alloc(export->symbols.count * sizeof(uint64_t)),
                             .start_ns = export->info.origin_ns,
                             .end_ns = export->end_ns,
                             .cpus = export->info.cpus};
    const fw_optick_row *frames = fw_optick_add_row(plan, 0, 0);
    place_symbols(plan);
    add_frames(plan);
    add_events(plan);
    for (size_t i = 0; i < plan->rows.count; i++)
        fw_optick_finish_row(plan, plan->rows.items[i]);
    if (!frames->blocks)
        make_up_frames(plan);
    warn_of(export, plan->other_frames,
            "Optick has only CPU, GPU and Render frames; those of other sets are left out");
    warn_of(export, plan->waiting_samples,
            "Optick cannot hold stacks of waits, which are left out");
    warn_of(export, plan->far_switches, "switches on CPUs above 255 are left out");
    warn_of(export, plan->tangled_spans,
            "a track has too many spans at once, so Optick will nest some wrongly");
    warn_of(export, count_foreign_names(export),
            "Optick's GUI shows '?' in names that are not ASCII");
}

void fw_optick_plan_free(fw_optick_plan *plan) {
    for (size_t i = 0; i < plan->rows.count; i++) {
        fw_optick_row *row = plan->rows.items[i];
        free(row->open.items);
        fw_buffer_free(&row->waiting_tags);
        fw_buffer_free(&row->zones);
        fw_buffer_free(&row->colored);
        free(row);
    }
    for (size_t i = 0; i < plan->export->tracks.count; i++)
        free(plan->lanes[i].items);
    free(plan->rows.items);
    free(plan->lanes);
    free(plan->has_row);
    free(plan->addresses);
    free(plan->modules.items);
    fw_buffer_free(&plan->item);
    fw_sorter_free(plan->sorter);
}
