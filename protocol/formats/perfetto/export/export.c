/* The system and its processes, then one pass over the events. */
#include "formats/perfetto/export/export.h"

#include "formats/perfetto/export/writer.h"

enum {
    TIMED = FW_HOLDS_ZONES | FW_HOLDS_GPU | FW_HOLDS_INSTANTS | FW_HOLDS_COUNTERS |
            FW_HOLDS_SWITCHES | FW_HOLDS_WAKEUPS | FW_HOLDS_SAMPLES | FW_HOLDS_GAPS,
    FIRST_MADE_UP_ID = 1000000000,
};

/* Pids and tids share one range, and a tid that equals a pid is that process's main thread. So an
 * id that is too large or in use, as after reuse or a merge, is replaced. */
static void choose_ids(fw_pf_writer *self) {
    const fw_export *export = self->export;
    const uint64_t by_thread = UINT64_MAX;
    fw_map owners = {0};
    int32_t made_up = FIRST_MADE_UP_ID;
    self->pids = fw_alloc(export->processes.count * sizeof *self->pids);
    self->tids = fw_alloc(export->threads.count * sizeof *self->tids);
    for (size_t i = 1; i < export->processes.count; i++) {
        uint64_t pid = export->processes.items[i].pid;
        bool is_free = pid && pid < FIRST_MADE_UP_ID && !fw_map_number(&owners, pid);
        self->pids[i] = is_free ? (int32_t)pid : made_up++;
        fw_map_set_number(&owners, (uint64_t)self->pids[i], i);
    }
    for (size_t i = 1; i < export->threads.count; i++) {
        const fw_thread_def *thread = &export->threads.items[i];
        uint64_t owner = fw_map_number(&owners, thread->tid);
        bool is_free =
            thread->tid && thread->tid < FIRST_MADE_UP_ID && (!owner || owner == thread->process);
        self->tids[i] = is_free ? (int32_t)thread->tid : made_up++;
        fw_map_set_number(&owners, (uint64_t)self->tids[i], by_thread);
    }
    fw_map_free(&owners);
}

static int64_t earliest_time(fw_export *export) {
    int64_t earliest_ns = export->info.origin_ns;
    fw_export_rewind(export, TIMED | FW_HOLDS_FRAMES);
    for (fw_export_event event; fw_export_next(export, &event);) {
        earliest_ns = FW_MIN(earliest_ns, event.start_ns);
        if (event.what != FW_HOLDS_FRAMES)
            break;
    }
    return earliest_ns;
}

/* The release decides how a switch's state is read, so it is a modern Linux's for any capture. */
static void put_system(fw_pf_writer *self) {
    Pf__Utsname name = PF__UTSNAME__INIT;
    name.sysname = "Linux";
    name.release = "5.10.0";
    Pf__SystemInfo info = PF__SYSTEM_INFO__INIT;
    info.utsname = &name;
    info.num_cpus = self->export->info.cpus;
    info.has_num_cpus = info.num_cpus != 0;
    Pf__TracePacket packet = PF__TRACE_PACKET__INIT;
    packet.system_info = &info;
    FW_PF_SET(packet, trusted_packet_sequence_id, FW_PF_EVENT_SEQUENCE);
    FW_PF_SET(packet, sequence_flags, FW_PF_STATE_CLEARED);
    fw_pf_out_packet(self, &packet);
}

static void put_tree(fw_pf_writer *self, Pf__TreeProcess *process, Pf__TreeThread *thread) {
    Pf__ProcessTree tree = PF__PROCESS_TREE__INIT;
    tree.processes = &process;
    tree.n_processes = process != NULL;
    tree.threads = &thread;
    tree.n_threads = thread != NULL;
    Pf__TracePacket packet = PF__TRACE_PACKET__INIT;
    packet.process_tree = &tree;
    FW_PF_SET(packet, timestamp, fw_pf_out_time(self, self->export->info.origin_ns));
    fw_pf_out_packet(self, &packet);
}

static void put_processes(fw_pf_writer *self) {
    const fw_export *export = self->export;
    for (uint32_t i = 1; i < export->processes.count; i++) {
        char *name = fw_pf_out_text(self, export->processes.items[i].name);
        Pf__TreeProcess process = PF__TREE_PROCESS__INIT;
        FW_PF_SET(process, pid, self->pids[i]);
        process.cmdline = &name;
        process.n_cmdline = 1;
        put_tree(self, &process, NULL);
    }
    for (uint32_t i = 1; i < export->threads.count; i++) {
        Pf__TreeThread thread = PF__TREE_THREAD__INIT;
        FW_PF_SET(thread, tid, self->tids[i]);
        FW_PF_SET(thread, tgid, fw_pf_out_pid(self, i));
        thread.name = fw_pf_out_text(self, export->threads.items[i].name);
        put_tree(self, NULL, &thread);
    }
}

static bool write_trace(fw_export *export, fw_error *err) {
    (void)err;
    int64_t earliest_ns = earliest_time(export);
    fw_pf_writer self = {export, .shift_ns = FW_MAX(-earliest_ns, 0)};
    choose_ids(&self);
    put_system(&self);
    put_processes(&self);
    fw_pf_slice_writer *slices = fw_pf_out_slices_open(&self);
    fw_pf_cpu_writer *cpus = fw_pf_out_cpus_open(&self);
    fw_pf_sample_writer *samples = fw_pf_out_samples_open(&self);
    fw_export_rewind(export, TIMED | FW_HOLDS_FRAMES);
    for (fw_export_event event; fw_export_next(export, &event);) {
        if (event.what & (FW_HOLDS_SWITCHES | FW_HOLDS_WAKEUPS))
            fw_pf_out_cpus_add(cpus, &event);
        else if (event.what == FW_HOLDS_SAMPLES)
            fw_pf_out_samples_add(samples, &event.event);
        else
            fw_pf_out_slices_add(slices, &event);
    }
    fw_pf_out_slices_close(slices);
    fw_pf_out_cpus_close(cpus);
    fw_pf_out_samples_close(samples);
    free(self.pids);
    free(self.tids);
    free((void *)self.texts.items);
    return true;
}

const fw_exporter fw_perfetto_exporter = {"perfetto", "A Perfetto trace", "pftrace perfetto-trace",
                                          TIMED | FW_HOLDS_FRAMES, write_trace};
