/* A game whose allocator has the macros, and is called by libc from inside the SDK's own set-up. */
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <framewake.h>

static volatile bool profiled;
static void *(*volatile allocate)(size_t) = malloc; /* Or the compiler makes it calloc() again. */

static void *zeroed(size_t size) {
    void *memory = allocate(size);
    return memory ? memset(memory, 0, size) : NULL;
}

void *calloc(size_t count, size_t size) { // NOLINT(readability-inconsistent-*)
    if (!profiled)
        return zeroed(count * size);
    FW_ZONE("Allocate");
    FW_LOCK_WAIT("Heap", &profiled);
    FW_LOCK_ACQUIRED(&profiled);
    void *memory = zeroed(count * size);
    FW_ALLOC("Heap", memory, count * size);
    FW_LOCK_RELEASED(&profiled);
    return memory;
}

static void nothing(void) {
}

/* libc keeps keys and exit handlers in blocks of 32, so with one of the arguments 0 to 31 the
 * SDK's handler is the one that needs a new block. */
int main(int argc, char **argv) {
    for (long i = argc > 1 ? strtol(argv[1], NULL, 10) : 0; i > 0; i--)
        atexit(nothing);
    pthread_key_t key;
    for (int i = 0; i < 40; i++)
        pthread_key_create(&key, NULL);
    profiled = true;
    FW_ZONE("Game");
    return FW_ACTIVE() ? 3 : 0;
}
