#include "assets.h"

#include <framewake.h>

#include "platform.h"
#include "work.h"

enum { QUEUE_SIZE = 8, ASSET_KIB = 1536, READ_MS = 32 };

static os_thread *loader;
static os_semaphore *requested, *room;
static const char *queue[QUEUE_SIZE]; /* NULL tells the loader to leave. */
static unsigned requests;

/* The disk is a sleep: the demo leaves no files behind. */
static void read_asset(const char *name) {
    FW_ZONE_CATEGORY("Read asset", "IO");
    FW_TAG_STRING("asset", name);
    FW_TAG_INT("KiB", ASSET_KIB);
    os_sleep_until(os_now_ns() + READ_MS * MS);
}

static void decompress_asset(void) {
    FW_ZONE_CATEGORY("Decompress asset", "IO");
    work_for_us(2500);
}

void assets_load_now(const char *name) {
    read_asset(name);
    decompress_asset();
}

static void load_requests(int unused) {
    (void)unused;
    FW_THREAD("Loader");
    for (unsigned id = 0;; id++) {
        os_semaphore_wait(requested);
        const char *name = queue[id % QUEUE_SIZE];
        os_semaphore_post(room);
        if (!name)
            return;
        assets_load_now(name);
        FW_ASYNC_END(id);
    }
}

static void enqueue(const char *name) {
    os_semaphore_wait(room);
    queue[requests++ % QUEUE_SIZE] = name;
    os_semaphore_post(requested);
}

void assets_request(const char *name) {
    FW_ASYNC_BEGIN("Stream asset", requests);
    enqueue(name);
}

void assets_start(void) {
    requested = os_semaphore_new(0);
    room = os_semaphore_new(QUEUE_SIZE);
    loader = os_thread_start(load_requests, 0);
}

void assets_stop(void) {
    enqueue(NULL);
    os_thread_join(loader);
    os_semaphore_free(requested);
    os_semaphore_free(room);
}
