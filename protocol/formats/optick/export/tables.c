/* The board, the symbols and the summary's facts. */
#include <strings.h>

#include "base/text.h"
#include "base/units.h"
#include "formats/optick/export/plan.h"

enum { PLAIN_ZONE_CATEGORY = 1, CUSTOM_NAME_FLAG = 1 };

void fw_optick_put_string(fw_buffer *out, const char *text) {
    fw_put_fixed(out, strlen(text), 4);
    fw_put_text(out, text);
}

bool fw_optick_is_from_windows(const fw_export *export) {
    return strncasecmp(export->info.os, "windows", strlen("windows")) == 0;
}

static void put_thread(fw_buffer *out, uint64_t tid, uint64_t pid, const char *name,
                       uint32_t mask) {
    fw_put_fixed(out, tid, 8);
    fw_put_fixed(out, pid, 4);
    fw_optick_put_string(out, name);
    fw_put_fixed(out, 1, 4); /* Depth. */
    fw_put_fixed(out, 0, 4); /* Priority. */
    fw_put_fixed(out, mask, 4);
}

static void put_real_thread(fw_buffer *out, const fw_export *export, size_t id) {
    const fw_thread_def *thread = &export->threads.items[id];
    put_thread(out, thread->tid, export->processes.items[thread->process].pid, thread->name, 0);
}

/* That of the first thread with zones, or else the one that was asked for. */
static uint64_t game_pid(const fw_optick_plan *plan) {
    const fw_export *export = plan->export;
    for (size_t i = 0; i < plan->rows.count; i++)
        if (plan->rows.items[i]->thread && plan->rows.items[i]->blocks)
            return export->processes
                .items[export->threads.items[plan->rows.items[i]->thread].process]
                .pid;
    uint64_t pid = 0;
    for (size_t i = export->processes.count; i-- > 1;) {
        const fw_process_def *process = &export->processes.items[i];
        if (*process->name && strcmp(process->name, export->info.subject) == 0)
            return process->pid;
        if (!process->bystander && process->pid)
            pid = process->pid;
    }
    return pid;
}

static void put_row(fw_buffer *out, const fw_export *export, const fw_optick_row *row,
                    uint64_t game) {
    if (row->thread) {
        put_real_thread(out, export, row->thread);
        return;
    }
    const fw_track_def *track = &export->tracks.items[row->track];
    const char *name = row->position ? track->name : "Frames";
    char *numbered = fw_format("%s (%u)", name, row->lane + 1);
    put_thread(out, FW_OPTICK_NO_THREAD,
               track->process ? export->processes.items[track->process].pid : game,
               row->lane ? numbered : name,
               track->kind == FW_TRACK_GPU_QUEUE ? FW_OPTICK_THREAD_GPU : 0);
    free(numbered);
}

static void put_description(fw_buffer *out, const fw_description_def *description) {
    fw_optick_put_string(out, description->name);
    fw_optick_put_string(out, description->file);
    /* The GUI takes this one length as characters, and would misread the rest of the board. */
    for (size_t i = out->size - strlen(description->file); i < out->size; i++)
        out->data[i] = out->data[i] < 0x80 ? out->data[i] : '?';
    fw_put_fixed(out, description->line, 4);
    fw_put_fixed(out, description->flags & FW_DESCRIPTION_KEY ? 0 : PLAIN_ZONE_CATEGORY, 4);
    fw_put_fixed(out, fw_optick_color_of(description), 4);
    fw_put_fixed(out, 0, 4); /* Budget. */
    fw_put_u8(out, CUSTOM_NAME_FLAG);
}

static uint32_t mode_of(const fw_optick_plan *plan) {
    return FW_OPTICK_MODE_NO_TRACER | (plan->stacks.count ? FW_OPTICK_MODE_SAMPLES : 0) |
           (plan->switches.count ? FW_OPTICK_MODE_SWITCHES | FW_OPTICK_MODE_OTHER_PROCESSES : 0);
}

static void put_traced(fw_buffer *out, const fw_optick_plan *plan) {
    const fw_export *export = plan->export;
    fw_put_fixed(out, export->processes.count - 1, 4);
    for (size_t i = 1; i < export->processes.count; i++) {
        fw_put_fixed(out, export->processes.items[i].pid, 4);
        fw_optick_put_string(out, export->processes.items[i].name);
        fw_put_fixed(out, i, 8);
    }
    size_t count_at = out->size, count = 0;
    fw_put_fixed(out, 0, 4);
    for (size_t i = 1; i < export->threads.count; i++) {
        if (!plan->has_row[i]) {
            put_real_thread(out, export, i);
            count++;
        }
    }
    fw_store_le(out->data + count_at, count, 4);
}

void fw_optick_put_board(fw_buffer *out, const fw_optick_plan *plan) {
    static const char *const frames[FW_OPTICK_FRAME_LISTS] = {"CPU Frame", "GPU Frame",
                                                              "Render Frame"};
    static const uint8_t zeros[16];
    const fw_export *export = plan->export;
    uint64_t game = game_pid(plan);
    fw_put_fixed(out, FW_SECOND, 8);
    fw_put_bytes(out, zeros, 12); /* No origin or shift: times are whole. */
    fw_put_fixed(out, (uint64_t)plan->start_ns, 8);
    fw_put_fixed(out, (uint64_t)plan->end_ns, 8);
    fw_put_fixed(out, plan->rows.count, 4);
    for (size_t i = 0; i < plan->rows.count; i++)
        put_row(out, export, plan->rows.items[i], game);
    fw_put_fixed(out, 0, 4);          /* No fibers. */
    fw_put_fixed(out, UINT32_MAX, 4); /* No main thread. */
    fw_put_fixed(out, export->descriptions.count + FW_COUNT(frames), 4);
    for (size_t i = 0; i < export->descriptions.count; i++)
        put_description(out, &export->descriptions.items[i]);
    for (size_t i = 0; i < FW_COUNT(frames); i++)
        put_description(out, &(fw_description_def){0, frames[i], "", ""});
    fw_put_bytes(out, zeros, sizeof zeros);
    fw_put_fixed(out, mode_of(plan), 4);
    put_traced(out, plan);
    fw_put_fixed(out, game, 4);
    fw_put_fixed(out, plan->cpus, 4);
}

static void put_wide_string(fw_buffer *out, const char *text) {
    fw_buffer clean = {0};
    fw_put_clean(&clean, text, strlen(text), FW_TEXT_UTF8);
    size_t size_at = out->size;
    fw_put_fixed(out, 0, 4);
    for (size_t i = 0; i < clean.size;) {
        uint32_t point = clean.data[i++];
        unsigned more = (point >= 0xC0) + (point >= 0xE0) + (point >= 0xF0);
        point &= more ? 0x3FU >> more : 0x7FU;
        while (more--)
            point = point << 6 | (clean.data[i++] & 0x3FU);
        if (point > 0xFFFF)
            fw_put_fixed(out, 0xD800 + ((point - 0x10000) >> 10), 2);
        fw_put_fixed(out, point > 0xFFFF ? 0xDC00 + (point & 0x3FF) : point, 2);
    }
    fw_store_le(out->data + size_at, out->size - size_at - 4, 4);
    fw_buffer_free(&clean);
}

void fw_optick_put_symbols(fw_buffer *out, const fw_optick_plan *plan) {
    const fw_export *export = plan->export;
    /* The first module is that of symbol 0, which has none. */
    fw_put_fixed(out, plan->modules.count - 1, 4);
    for (size_t i = 1; i < plan->modules.count; i++) {
        fw_optick_put_string(out, plan->modules.items[i]);
        fw_put_fixed(out, fw_optick_module_base(i), 8);
        fw_put_fixed(out, FW_OPTICK_MODULE_BYTES, 8);
    }
    size_t count_at = out->size, count = 0;
    fw_put_fixed(out, 0, 4);
    for (size_t i = 1; i < export->symbols.count; i++) {
        if (!*export->symbols.items[i].function)
            continue;
        fw_put_fixed(out, plan->addresses[i], 8);
        put_wide_string(out, export->symbols.items[i].function);
        fw_put_fixed(out, 0, 8); /* No file or line. */
        count++;
    }
    fw_store_le(out->data + count_at, count, 4);
}

void fw_optick_put_facts(fw_buffer *out, const fw_export *export) {
    bool names_platform = !*export->info.os;
    for (size_t i = 0; i < export->meta.count; i++)
        names_platform |= strcmp(export->meta.items[i].key, "Platform") == 0;
    fw_put_fixed(out, export->meta.count + !names_platform, 4);
    for (size_t i = 0; i < export->meta.count; i++) {
        fw_optick_put_string(out, export->meta.items[i].key);
        fw_optick_put_string(out, export->meta.items[i].value);
    }
    if (!names_platform) {
        fw_optick_put_string(out, "Platform");
        fw_optick_put_string(out, fw_optick_is_from_windows(export) ? "Windows" : export->info.os);
    }
}
