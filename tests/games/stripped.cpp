// A game without the SDK, built as one is shipped: optimised, and without frame pointers. Tests
// strip it. It prints "ready", then takes commands, each with a number, and prints "ok" after each:
//
//   frames N   N frames, each 4 ms of CPU time in physics::planted() and then a sleep in rest()
//   hitch N    a frame with N ms in load_level()
//   thread N   N ms in worker_job(), on a new thread named Worker
//   library N  N ms in a library that it loads only now
//   wild N     N ms in a function whose return address is not in any code
//   deep N     N ms at the bottom of a stack that is larger than a sample's copy
//   nap N      one sleep of N ms in rest()
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#define APART __attribute__((noinline))

// Each function writes its own number here last, so that none is folded or ends in a jump.
static volatile uint64_t work;

static double cpu_ms() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

__attribute__((always_inline)) static inline void burn(int ms, uint64_t mark) {
    for (double end = cpu_ms() + ms; cpu_ms() < end;)
        for (int i = 0; i < 100000; i++)
            work = work * 3 + mark;
    work = mark;
}

#ifdef AS_LIBRARY
extern "C" void late_library_work(int ms) {
    burn(ms, 1);
}
#else

namespace physics {
APART void planted(int ms) {
    burn(ms, 2);
}
} // namespace physics

extern "C" {
APART void glXSwapBuffers() {
    work = 3;
}

APART void rest(int ms) {
    usleep(ms * 1000);
    work = 4;
}

APART void load_level(int ms) {
    burn(ms, 5);
}

APART void run_frame(void (*volatile job)(int), int ms) {
    job(ms);
    rest(2);
    glXSwapBuffers();
    work = 6;
}

APART void *worker_job(void *ms) {
    pthread_setname_np(pthread_self(), "Worker");
    burn(*static_cast<int *>(ms), 7);
    return nullptr;
}

APART void under_wild(int ms) {
    burn(ms, 8);
}

APART void wild(int ms) {
    // Asking for the frame's address gives this one function a frame pointer.
    auto *frame = static_cast<volatile uintptr_t *>(__builtin_frame_address(0));
    uintptr_t caller = frame[1];
    frame[1] = 0x10adbeef;
    under_wild(ms);
    frame[1] = caller;
}

// NOLINTNEXTLINE(misc-no-recursion): that is what it is for.
APART void deep(int levels, int ms) {
    volatile uint8_t space[1024];
    space[levels] = 1;
    if (levels)
        deep(levels - 1, ms);
    else
        burn(ms, 9);
    work = space[levels];
}
}

static bool obey(const char *command, int number) {
    pthread_t thread{};
    if (strcmp(command, "thread") == 0)
        return pthread_create(&thread, nullptr, worker_job, &number) == 0 &&
               pthread_join(thread, nullptr) == 0;
    if (strcmp(command, "library") == 0) {
        void *library = dlopen("$ORIGIN/stripped-library.so", RTLD_NOW);
        if (library)
            reinterpret_cast<void (*)(int)>(dlsym(library, "late_library_work"))(number);
        return library;
    }
    for (int i = 0; strcmp(command, "frames") == 0 && i < number; i++)
        run_frame(physics::planted, 4);
    if (strcmp(command, "hitch") == 0)
        run_frame(load_level, number);
    if (strcmp(command, "wild") == 0)
        wild(number);
    if (strcmp(command, "deep") == 0)
        deep(100, number);
    if (strcmp(command, "nap") == 0)
        rest(number);
    return true;
}

int main() {
    setvbuf(stdout, nullptr, _IOLBF, 0);
    puts("ready");
    char command[16];
    // NOLINTNEXTLINE(cert-err34-c): only the tests write here.
    for (int number = 0; scanf("%15s %d", command, &number) == 2; puts("ok"))
        if (!obey(command, number))
            return 1;
    return 0;
}
#endif
