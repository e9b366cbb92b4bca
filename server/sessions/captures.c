#include "sessions/captures.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

#include "base/file.h"
#include "base/units.h"
#include "sessions/recovery.h"
#include "store/contents.h"

/* With more than this to decode, copying a writer's index is the quicker way to catch up. */
enum { MAX_CATCH_UP_BYTES = 512 << 10 };

typedef struct {
    uint64_t inode, size;
    int64_t changed_ns;
} file_stamp;

typedef struct {
    uint64_t session; /* 0 once it is forgotten. */
    fw_capture *capture;
    file_stamp stamp;
    bool is_taken;
    unsigned idle_seconds;
} open_capture;

struct fw_captures {
    const char *directory;
    uv_mutex_t lock;
    FW_ARRAY(open_capture *) open; /* The one given back last is last. */
    uint64_t borrowed_session;     /* 0 if there is none. */
    int borrowed_fd;
    fw_map writers; /* Of fw_shared_writer, by session. */
    fw_far_opener *open_far;
    void *far_context;
};

fw_captures *fw_captures_new(const char *directory) {
    fw_captures *captures = fw_alloc(sizeof *captures);
    captures->directory = directory;
    uv_mutex_init(&captures->lock);
    return captures;
}

static void close_entry(open_capture *entry) {
    fw_capture_close(entry->capture);
    free(entry);
}

void fw_captures_free(fw_captures *captures) {
    if (!captures)
        return;
    for (size_t i = 0; i < captures->open.count; i++)
        close_entry(captures->open.items[i]);
    if (captures->borrowed_session)
        close(captures->borrowed_fd);
    free(captures->open.items);
    fw_map_free(&captures->writers);
    uv_mutex_destroy(&captures->lock);
    free(captures);
}

static open_capture *take_out(fw_captures *captures, size_t index) {
    open_capture **items = captures->open.items, *entry = items[index];
    for (captures->open.count--; index < captures->open.count; index++)
        items[index] = items[index + 1];
    return entry;
}

static void trim_and_unlock(fw_captures *captures) {
    FW_ARRAY(open_capture *) unwanted = {0};
    for (size_t i = captures->open.count, idle = 0; i-- > 0;) {
        const open_capture *entry = captures->open.items[i];
        if (!entry->is_taken && (!entry->session || entry->idle_seconds > FW_IDLE_CAPTURE_SECONDS ||
                                 ++idle > FW_MAX_IDLE_CAPTURES))
            FW_PUSH(unwanted, take_out(captures, i));
    }
    uv_mutex_unlock(&captures->lock);
    for (size_t i = 0; i < unwanted.count; i++)
        close_entry(unwanted.items[i]);
    free(unwanted.items);
}

static file_stamp stamp_of(int fd) {
    uv_fs_t request = {0};
    uv_fs_fstat(NULL, &request, fd, NULL);
    const uv_stat_t *status = &request.statbuf;
    file_stamp stamp = {
        status->st_ino, status->st_size,
        fw_time_add(status->st_mtim.tv_sec % INT32_MAX * FW_SECOND, status->st_mtim.tv_nsec)};
    uv_fs_req_cleanup(&request);
    return stamp;
}

static open_capture *claim(fw_captures *captures, uint64_t session) {
    open_capture *entry = NULL;
    for (size_t i = captures->open.count; !entry && i-- > 0;)
        if (captures->open.items[i]->session == session && !captures->open.items[i]->is_taken)
            entry = captures->open.items[i];
    if (!entry) {
        entry = fw_alloc(sizeof *entry);
        entry->session = session;
        FW_PUSH(captures->open, entry);
    }
    entry->is_taken = true;
    return entry;
}

/* What the entry has, if that is the file as it is now, or can catch up with it. */
static fw_capture *reuse(const open_capture *entry, file_stamp now, bool has_writer) {
    if (!entry->capture || entry->capture->file.far_file || now.inode != entry->stamp.inode)
        return NULL;
    bool is_same = now.size == entry->stamp.size && now.changed_ns == entry->stamp.changed_ns;
    bool has_grown = now.size > entry->stamp.size &&
                     (!has_writer || now.size - entry->stamp.size <= MAX_CATCH_UP_BYTES);
    return is_same || (has_grown && fw_capture_refresh(entry->capture, now.size)) ? entry->capture
                                                                                  : NULL;
}

static fw_capture *take_far(const fw_captures *captures, fw_capture *old, uint64_t session,
                            fw_error *err) {
    if (old && old->file.far_file)
        return old;
    fw_far_file *file = captures->open_far(captures->far_context, session, err);
    return file ? fw_capture_adopt_far(file, err) : NULL;
}

fw_capture *fw_captures_take(fw_captures *captures, uint64_t session, fw_error *err) {
    uv_mutex_lock(&captures->lock);
    open_capture *entry = claim(captures, session);
    bool is_borrowed = session == captures->borrowed_session;
    int fd = is_borrowed ? fw_duplicate(captures->borrowed_fd) : -1;
    fw_shared_writer *writer = fw_map_pointer(&captures->writers, session);
    bool may_be_far = captures->open_far && !writer && !is_borrowed;
    if (writer)
        fw_shared_writer_hold(writer);
    uv_mutex_unlock(&captures->lock);

    char *path = fw_capture_path(captures->directory, session);
    if (!is_borrowed)
        fd = fw_open_file(path, O_RDONLY | O_NONBLOCK);
    int open_errno = fd < 0 ? errno : 0;
    bool is_far = open_errno == ENOENT && may_be_far;
    fw_capture *old = entry->capture, *capture = NULL;
    if (is_far) {
        capture = take_far(captures, old, session, err);
        entry->stamp = (file_stamp){0};
    } else if (fd < 0) {
        fw_error_set(err, "%s", strerror(open_errno));
    } else {
        file_stamp stamp = stamp_of(fd);
        fw_index_source source = fw_shared_writer_source(writer);
        if ((capture = reuse(entry, stamp, writer != NULL)))
            close(fd);
        else
            capture = fw_capture_adopt_from(fd, writer ? &source : NULL, err);
        entry->stamp = stamp;
        if (capture) /* A writer's index may end elsewhere. */
            entry->stamp.size = capture->file.size;
    }
    fw_shared_writer_let_go(writer);
    if (!capture && !is_borrowed && !is_far)
        fw_error_prefix(err, path);
    free(path);

    uv_mutex_lock(&captures->lock);
    entry->capture = capture;
    if (!capture)
        *entry = (open_capture){0};
    trim_and_unlock(captures);
    if (old != capture)
        fw_capture_close(old);
    errno = open_errno;
    return capture;
}

bool fw_captures_give_back(fw_captures *captures, fw_capture *capture, fw_error *err) {
    bool is_reached = !capture || fw_capture_is_reached(capture, err);
    uv_mutex_lock(&captures->lock);
    for (size_t i = 0; capture && i < captures->open.count; i++) {
        if (captures->open.items[i]->capture != capture)
            continue;
        open_capture *entry = take_out(captures, i);
        if (!is_reached)
            entry->session = 0;
        entry->is_taken = false;
        entry->idle_seconds = 0;
        FW_PUSH(captures->open, entry);
        break;
    }
    trim_and_unlock(captures);
    return is_reached;
}

int fw_captures_end_job(fw_captures *captures, fw_capture *capture, int status, fw_error *err) {
    return fw_captures_give_back(captures, capture, err) ? status : 500;
}

void fw_captures_set_far(fw_captures *captures, fw_far_opener *opener, void *context) {
    uv_mutex_lock(&captures->lock);
    captures->open_far = opener;
    captures->far_context = context;
    uv_mutex_unlock(&captures->lock);
}

void fw_captures_set_writer(fw_captures *captures, uint64_t session, fw_shared_writer *writer) {
    uv_mutex_lock(&captures->lock);
    if (writer)
        fw_map_set_pointer(&captures->writers, session, writer);
    else
        fw_map_remove(&captures->writers, session);
    uv_mutex_unlock(&captures->lock);
}

void fw_captures_borrow(fw_captures *captures, uint64_t session, fw_capture *capture) {
    open_capture *entry = fw_alloc(sizeof *entry);
    *entry = (open_capture){session, capture, stamp_of(capture->file.fd)};
    entry->stamp.size = capture->file.size;
    capture->foreign_bytes = 0; /* As it will be when it is opened again. */
    uv_mutex_lock(&captures->lock);
    captures->borrowed_session = session;
    captures->borrowed_fd = fw_duplicate(capture->file.fd);
    FW_PUSH(captures->open, entry);
    trim_and_unlock(captures);
}

void fw_captures_forget(fw_captures *captures, uint64_t session) {
    uv_mutex_lock(&captures->lock);
    if (session == captures->borrowed_session) {
        close(captures->borrowed_fd);
        captures->borrowed_session = 0;
    }
    for (size_t i = 0; i < captures->open.count; i++)
        if (captures->open.items[i]->session == session)
            captures->open.items[i]->session = 0;
    trim_and_unlock(captures);
}

void fw_captures_tick(fw_captures *captures) {
    uv_mutex_lock(&captures->lock);
    for (size_t i = 0; i < captures->open.count; i++)
        captures->open.items[i]->idle_seconds++;
    trim_and_unlock(captures);
}
