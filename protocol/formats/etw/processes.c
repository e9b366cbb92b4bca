/* The events that begin, end and name processes and threads. Command lines can hold private data,
 * and are not read. */
#include "base/text.h"
#include "formats/etw/kernel.h"

static void note_process(fw_etw_kernel *kernel, unsigned what, uint32_t pid, const char *name,
                         int64_t time_ns) {
    if (pid == FW_ETW_IDLE_PID || pid == FW_ETW_NO_ID)
        return;
    fw_etw_program *program = what == FW_ETW_STARTED ? fw_etw_program_born(kernel, pid, time_ns)
                                                     : fw_etw_program_at(kernel, pid, time_ns);
    if (!program)
        return;
    fw_etw_life *life = &program->life;
    life->is_listed = true;
    fw_thread_table *table = kernel->context->options.threads;
    if (*name && !*life->name) {
        FW_TEXT_SET(life->name, name);
        if (program->is_ours && fw_process_find(table, pid) == program->id)
            fw_process_set(table, &(fw_process_def){0, pid, name, .bystander = true});
    }
    if (*life->name && fw_etw_is_recorded(kernel->context, pid))
        fw_etw_process(kernel->context, pid, time_ns);
    if (what == FW_ETW_ENDED) {
        life->has_ended = true;
        life->ended_ns = time_ns;
    }
}

static void skip_sid(fw_reader *in) {
    size_t parts = fw_read_fixed(in, 2) >> 8;
    fw_read_bytes(in, 6 + 4 * parts);
}

void fw_etw_on_process(fw_etw_kernel *kernel, const fw_etw_record *record, fw_reader *in,
                       int64_t time_ns) {
    enum { ALREADY_DEAD = 39 };
    size_t pointer = record->pointer_bytes;
    fw_read_bytes(in, pointer);
    uint32_t pid = fw_etw_read_id(in);
    /* Its parent, session and exit status; its page table; its flags. */
    fw_read_bytes(in, 12 + (record->version >= 3 ? pointer : 0) + (record->version >= 4 ? 4 : 0));
    bool has_user = fw_read_fixed(in, 4) != 0;
    if (has_user) {
        fw_read_bytes(in, 2 * pointer - 4);
        skip_sid(in);
    }
    fw_reader name = fw_read_narrow_text(in);
    /* One that died before the log began did nothing in it. */
    if (in->failed || (record->opcode == ALREADY_DEAD && !fw_map_pointer(&kernel->programs, pid)))
        return;
    kernel->text.size = 0;
    fw_put_bytes(&kernel->text, name.data, name.size);
    note_process(kernel, record->opcode, pid, fw_buffer_text(&kernel->text), time_ns);
}

/* Microsoft-Windows-Kernel-Process, which needs no kernel logger. */
void fw_etw_on_process_provider(fw_etw_kernel *kernel, const fw_etw_record *record, fw_reader *in,
                                int64_t time_ns) {
    enum { RUNDOWN = 15 };
    uint32_t pid = fw_etw_read_id(in);
    const char *name = "";
    if (record->id != FW_ETW_ENDED) {
        /* A rundown's versions 0 and 1 are laid out as a start's 2 and 3. */
        unsigned layout = record->version + (record->id == RUNDOWN ? 2U : 0U);
        fw_read_bytes(in, layout == 0 ? 16 : layout < 3 ? 20 : 44);
        if (layout >= 3)
            skip_sid(in);
        const char *path = fw_etw_read_name(kernel, in), *last = strrchr(path, '\\');
        name = last ? last + 1 : path;
    }
    if (!in->failed)
        note_process(kernel, record->id, pid, name, time_ns);
}

static void name_task(fw_etw_kernel *kernel, fw_etw_task *task, const char *name) {
    if (!*name)
        return;
    FW_TEXT_SET(task->life.name, name);
    if (task->thread)
        fw_thread_rename(kernel->context->options.threads, task->thread, name, false);
}

void fw_etw_on_thread(fw_etw_kernel *kernel, const fw_etw_record *record, fw_reader *in,
                      int64_t time_ns) {
    uint32_t pid = fw_etw_read_id(in), tid = fw_etw_read_id(in);
    if (in->failed)
        return;
    fw_etw_task *task = record->opcode == FW_ETW_STARTED
                            ? fw_etw_task_born(kernel, pid, tid, time_ns)
                            : fw_etw_task_at(kernel, pid, tid, time_ns);
    if (!task)
        return;
    task->life.is_listed = true;
    size_t before_name = 7 * (size_t)record->pointer_bytes + 8;
    if (fw_reader_left(in) > before_name) {
        fw_read_bytes(in, before_name);
        name_task(kernel, task, fw_etw_read_name(kernel, in));
    }
    if (fw_etw_task_is_recorded(kernel, task))
        fw_etw_task_thread(kernel, task);
    if (record->opcode == FW_ETW_ENDED)
        fw_etw_task_end(kernel, task, time_ns);
}

void fw_etw_on_rename(fw_etw_kernel *kernel, const fw_etw_record *record, fw_reader *in,
                      int64_t time_ns) {
    (void)record;
    uint32_t pid = fw_etw_read_id(in), tid = fw_etw_read_id(in);
    fw_etw_task *task = in->failed ? NULL : fw_etw_task_at(kernel, pid, tid, time_ns);
    if (!task)
        return;
    name_task(kernel, task, fw_etw_read_name(kernel, in));
    if (fw_etw_task_is_recorded(kernel, task))
        fw_etw_task_thread(kernel, task);
}
