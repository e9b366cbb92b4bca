#include "ask/ring_desk.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "base/system.h"

#define TICK_NS (20 * FW_MS)

/* The file. An asker writes the one field, and the recorder the other. */
typedef struct {
    fw_ring_request request;
    uint64_t settled_id;
} ledger;

static char *desk_path(const char *output) {
    const char *name = fw_file_name(output);
    return fw_format("%.*s.%s.ring", (int)(name - output), output, name);
}

char *fw_ring_answer_path(const char *output, uint64_t id) {
    return fw_format("%.*s.framewake-%016" PRIx64 ".dump", (int)(fw_file_name(output) - output),
                     output, id);
}

static ledger read_ledger(int fd) {
    ledger content = {0};
    return fw_read_at(fd, &content, sizeof content, 0) < 0 ? (ledger){0} : content;
}

static bool is_waiting(const ledger *content) {
    return content->request.id && content->request.id != content->settled_id;
}

static int open_desk(const char *output, int flags) {
    char *path = desk_path(output);
    int fd = fw_open_file(path, flags | O_NONBLOCK);
    free(path);
    return fd;
}

bool fw_ring_is_running(const char *output) {
    int fd = open_desk(output, O_RDONLY);
    bool is_held = fd >= 0 && !fw_lock_file(fd);
    fw_os_close(fd);
    return is_held;
}

bool fw_ring_desk_open(fw_ring_desk *desk, const fw_draft *output, fw_error *err) {
    if (fw_ring_is_running(output->path))
        return fw_fail(err, "another flight recorder is saving to %s", output->path);
    *desk = (fw_ring_desk){output->place, desk_path(fw_file_name(output->path))};
    fw_os_remove(desk->place, desk->name); /* Left by one that was killed. */
    desk->fd = fw_os_create(desk->place, desk->name);
    return (desk->fd >= 0 && fw_lock_file(desk->fd)) ||
           fw_fail(err, "cannot write %s%s: %s", output->directory, desk->name, strerror(errno));
}

void fw_ring_desk_close(fw_ring_desk *desk) {
    if (!desk->name)
        return;
    fw_os_close(desk->fd);
    if (desk->fd >= 0)
        fw_os_remove(desk->place, desk->name);
    free(desk->name);
}

bool fw_ring_desk_read(const fw_ring_desk *desk, fw_ring_request *request) {
    ledger content = read_ledger(desk->fd);
    *request = content.request;
    return is_waiting(&content);
}

bool fw_ring_desk_is_deserted(const fw_ring_desk *desk) {
    return !read_ledger(desk->fd).request.id;
}

void fw_ring_desk_settle(const fw_ring_desk *desk, uint64_t id) {
    fw_write_at(desk->fd, &id, sizeof id, offsetof(ledger, settled_id));
}

/* Two askers may write at once. The one that is overwritten asks again when the desk is free. */
static bool await_answer(int fd, const char *output, fw_ring_request request, const char *answer,
                         fw_error *err) {
    for (;; fw_sleep_ns(TICK_NS)) {
        bool is_running = fw_ring_is_running(output);
        ledger content = read_ledger(fd);
        if (fw_file_exists(answer))
            return true;
        if (content.settled_id == request.id)
            return fw_fail(err, "the flight recorder could not save: see what it printed");
        if (!is_running)
            return fw_fail(err, "the flight recorder has ended: its last save is %s", output);
        if (fw_os_interrupts()) {
            if (content.request.id == request.id)
                fw_write_at(fd, &(fw_ring_request){0}, sizeof request, 0);
            return fw_fail(err, "interrupted: no file was written");
        }
        if (!is_waiting(&content) && !fw_write_at(fd, &request, sizeof request, 0))
            return fw_fail(err, "cannot ask the flight recorder: %s", strerror(errno));
    }
}

char *fw_ring_ask(const char *output, int64_t last_ns, fw_error *err) {
    fw_ring_request request = {fw_random_id(), last_ns};
    char *answer = fw_ring_answer_path(output, request.id);
    int fd = open_desk(output, O_RDWR);
    bool ok = fd >= 0 ? await_answer(fd, output, request, answer, err)
                      : fw_fail(err, "cannot ask the flight recorder: %s", strerror(errno));
    fw_os_close(fd);
    if (ok)
        return answer;
    free(answer);
    return NULL;
}
