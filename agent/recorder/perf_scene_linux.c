#include "recorder/perf_scene.h"

#include <errno.h>

#include "base/units.h"
#include "system/process.h"

/* The SDK reports a thread's end a little before the system does. */
#define DYING_NS (100 * FW_MS)

static uint32_t process_of(fw_scene *scene, uint32_t pid, const char *name, int64_t time_ns) {
    uint32_t known = fw_process_find(&scene->threads, pid);
    if (known)
        return known;
    fw_process_status status;
    char full_name[FW_THREAD_NAME_BYTES];
    if (fw_process_status_of(pid, &status)) {
        fw_process_name(&status, full_name);
        name = full_name;
    }
    return fw_process_set(&scene->threads, &(fw_process_def){0, pid, name, time_ns});
}

static fw_thread *add_thread(fw_scene *scene, uint32_t pid, uint32_t tid, const char *name,
                             int64_t time_ns) {
    return fw_thread_at(&scene->threads, process_of(scene, pid, name, time_ns), tid, time_ns, name);
}

static fw_thread *known_thread(const fw_scene *scene, uint32_t tid, int64_t time_ns) {
    fw_thread *thread = fw_thread_find(&scene->threads, tid, time_ns);
    return thread ? thread : fw_thread_find(&scene->threads, tid, time_ns - DYING_NS);
}

fw_thread *fw_perf_thread(fw_scene *scene, uint32_t pid, uint32_t tid, int64_t time_ns) {
    fw_thread *thread = tid ? known_thread(scene, tid, time_ns) : NULL;
    if (thread || !tid)
        return thread;
    fw_buffer name = {0};
    fw_thread_read(pid, tid, "comm", &name);
    thread = add_thread(scene, pid, tid, fw_buffer_text(&name), time_ns);
    fw_buffer_free(&name);
    return thread;
}

void fw_perf_follow_threads(fw_scene *scene, const fw_perf_record *record) {
    if (scene->kernel_follows_threads)
        return;
    fw_reader body = record->body;
    int64_t time_ns = record->time_ns;
    uint32_t pid = (uint32_t)fw_read_fixed(&body, 4), second = (uint32_t)fw_read_fixed(&body, 4);
    if (record->type == PERF_RECORD_FORK) {
        uint32_t tid = (uint32_t)fw_read_fixed(&body, 4);
        const fw_thread *creator = fw_perf_thread(scene, record->pid, record->tid, time_ns);
        if (tid)
            add_thread(scene, pid, tid, creator ? creator->name : "", time_ns);
    } else if (record->type == PERF_RECORD_COMM) {
        fw_thread *thread = fw_perf_thread(scene, pid, second, time_ns);
        char name[FW_THREAD_NAME_BYTES] = {0};
        memcpy(name, body.data + body.pos, FW_MIN(fw_reader_left(&body), sizeof name - 1));
        if (thread)
            fw_thread_rename(&scene->threads, thread, name, false);
    } else if (record->type == PERF_RECORD_EXIT) {
        fw_thread *thread = known_thread(scene, (uint32_t)fw_read_fixed(&body, 4), time_ns);
        if (thread)
            fw_thread_end(&scene->threads, thread, time_ns);
    }
}

bool fw_perf_check(struct perf_event_attr event, fw_obstacle *obstacle) {
    return fw_perf_allows(event) || fw_obstruct_perf(obstacle, errno);
}

void fw_perf_report(fw_scene *scene, const char *what) {
    if (errno == EACCES || errno == EPERM)
        fw_scene_lacks(scene, what);
    else
        fw_board_note(&scene->board, "cannot record %s: %s", what,
                      errno == ENOMEM   ? "too little memory may be locked; raise ulimit -l"
                      : errno == EMFILE ? "too few files may be open; raise ulimit -Hn"
                                        : strerror(errno));
}
