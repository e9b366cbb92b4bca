/* A game with hitches whose causes are known, to hold `explain` to.
 *
 *   planted SEED ALONE PAIRS MS zones|bare DIRECTORY
 *
 * It plants every cause ALONE times by itself, and PAIRS times with a second cause of a third its
 * size, in a seeded order and a seeded number of frames apart. A cause lasts about MS. `bare`
 * leaves out the zones and the lock macros. DIRECTORY takes a scratch file, and must be on a disk.
 * At its end it prints {"frame": N, "planted": {CAUSE: NS, ...}} for each hitch. */
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/timerfd.h>
#include <sys/wait.h>

#include <framewake_gpu.h>

#include "planted.h"

typedef enum {
    SLOWER,
    OFTEN,
    UNZONED,
    PREEMPTED,
    WORKER,
    CHAIN,
    LOCK,
    SLEEP,
    READ,
    FSYNC,
    FAULTS,
    GPU,
    CAUSES
} cause;
static const char *const cause_names[CAUSES] = {"slower", "often", "unzoned", "preempted",
                                                "worker", "chain", "lock",    "sleep",
                                                "read",   "fsync", "faults",  "gpu"};

enum { STEP_NS = 200000, PATH_NS = 50000, PASS_NS = 500000 };
enum { FILE_BYTES = 8 << 20, READ_BYTES = 1 << 20, PAGE = 4096, MIN_GAP = 6, EDGE_FRAMES = 30 };

bool has_zones;

WORK(solve_contacts, 1)
WORK(find_path, 2)
WORK(collect_garbage, 3)

static int cached_file, direct_file, fence;
static fw_gpu_queue_id queue;
static _Alignas(PAGE) char buffer[READ_BYTES];

static void open_scratch_file(const char *directory) {
    require(chdir(directory) == 0, directory);
    cached_file = open("planted.scratch", O_RDWR | O_CREAT | O_EXCL, 0600);
    direct_file = open("planted.scratch", O_RDONLY | O_DIRECT);
    require(cached_file >= 0 && unlink("planted.scratch") == 0 && direct_file >= 0, directory);
    memset(buffer, 1, sizeof buffer);
    for (int at = 0; at < FILE_BYTES; at += READ_BYTES)
        require(write(cached_file, buffer, READ_BYTES) == READ_BYTES, "write");
    require(fsync(cached_file) == 0, "fsync");
}

static void read_directly(int64_t ns) {
    for (int64_t end = fw_now() + ns, at = 0; fw_now() < end; at += READ_BYTES)
        require(pread(direct_file, buffer, READ_BYTES, at % FILE_BYTES) == READ_BYTES, "pread");
}

static void flush_writes(int64_t ns) {
    for (int64_t end = fw_now() + ns; fw_now() < end;)
        require(pwrite(cached_file, buffer, PAGE, 0) == PAGE && fsync(cached_file) == 0, "fsync");
}

static void fault_pages_in(int64_t ns) {
    for (int64_t end = fw_now() + ns; fw_now() < end;) {
        posix_fadvise(cached_file, 0, 0, POSIX_FADV_DONTNEED);
        char *pages = mmap(NULL, FILE_BYTES, PROT_READ, MAP_SHARED, cached_file, 0);
        require(pages != MAP_FAILED && madvise(pages, FILE_BYTES, MADV_RANDOM) == 0, "mmap");
        for (int at = 0; at < FILE_BYTES && fw_now() < end; at += PAGE)
            (void)*(volatile char *)(pages + at);
        munmap(pages, FILE_BYTES);
    }
}

/* The GPU is made up. As with a real one, an interrupt ends the wait, and no thread is to blame. */
static void render(int64_t shadows_ns) {
    fw_gpu_call submit = fw_gpu_mark();
    int64_t begin = fw_now(), middle = begin + shadows_ns, end = middle + PASS_NS;
    int64_t ns = end - begin;
    fw_gpu_calibrate(queue, (uint64_t)begin, begin, 0);
    timerfd_settime(fence, 0, &(struct itimerspec){.it_value = {ns / SECOND, ns % SECOND}}, NULL);
    poll(&(struct pollfd){fence, POLLIN, 0}, 1, -1);
    fw_gpu_span spans[] = {{"Scene", "submit", (uint64_t)begin, (uint64_t)end, .depth = 0},
                           {"Shadows", "pass", (uint64_t)begin, (uint64_t)middle, .depth = 1},
                           {"Lighting", "pass", (uint64_t)middle, (uint64_t)end, .depth = 1}};
    fw_gpu_spans(queue, submit, spans, sizeof spans / sizeof *spans);
}

/* Does a stage of the frame, with `ns` more to do than usual. */
static void run_stage(cause stage, int64_t ns) {
    switch (stage) {
    case SLOWER:
        BEGIN("Physics");
        BEGIN("Solve");
        if (has_zones)
            FW_TAG_INT("contacts", ns ? 9000 : 40);
        solve_contacts(STEP_NS + ns);
        END();
        break;
    case OFTEN:
        BEGIN("AI");
        for (int64_t end = read_clock(CLOCK_THREAD_CPUTIME_ID) + ns, calls = 0;
             calls < 3 || read_clock(CLOCK_THREAD_CPUTIME_ID) < end; calls++) {
            BEGIN("FindPath");
            find_path(PATH_NS);
            END();
        }
        break;
    case UNZONED:
        collect_garbage(ns);
        return;
    case PREEMPTED:
        BEGIN("Input");
        if (ns)
            lose_cpu_to_hog(ns);
        break;
    case WORKER:
        BEGIN("Animation");
        wait_for_worker(STEP_NS + ns);
        break;
    case CHAIN:
        BEGIN("Assets");
        if (ns)
            wait_for_loader(ns);
        break;
    case LOCK:
        BEGIN("Entities");
        if (ns)
            let_saver_hold_world(ns);
        lock_world();
        unlock_world();
        break;
    case SLEEP:
        BEGIN("Network");
        if (ns)
            nanosleep(&(struct timespec){ns / SECOND, ns % SECOND}, NULL);
        break;
    case READ:
        BEGIN("Stream");
        read_directly(ns);
        break;
    case FSYNC:
        BEGIN("Journal");
        flush_writes(ns);
        break;
    case FAULTS:
        BEGIN("Textures");
        fault_pages_in(ns);
        break;
    default:
        BEGIN("Render");
        render(PASS_NS + ns);
    }
    END();
}

typedef struct {
    int frame;
    int64_t ns[CAUSES]; /* What to plant, and afterwards how long those stages really took. */
} plan;

static int frames_run;

static void run_frame(plan *hitch) {
    FW_FRAME();
    hitch->frame = frames_run++;
    for (cause stage = 0; stage < CAUSES; stage++) {
        int64_t began = fw_now();
        run_stage(stage, hitch->ns[stage]);
        if (hitch->ns[stage])
            hitch->ns[stage] = fw_now() - began;
    }
    BEGIN("Limiter"); /* A wait that every frame has is no cause. */
    nanosleep(&(struct timespec){0, 2L * MS}, NULL);
    END();
}

static void run_usual_frames(uint32_t count) {
    while (count--)
        run_frame(&(plan){0});
}

static void print_hitch(const plan *hitch) {
    printf("{\"frame\":%d,\"planted\":", hitch->frame);
    char separator = '{';
    for (cause stage = 0; stage < CAUSES; stage++)
        if (hitch->ns[stage]) {
            printf("%c\"%s\":%" PRId64, separator, cause_names[stage], hitch->ns[stage]);
            separator = ',';
        }
    puts("}}");
}

static uint32_t random_below(uint32_t bound) {
    return (uint32_t)lrand48() % bound;
}

int main(int argc, char **argv) {
    if (argc != 7)
        return 2;
    srand48(strtol(argv[1], NULL, 10));
    uint32_t alone = CAUSES * (uint32_t)strtoul(argv[2], NULL, 10);
    uint32_t count = alone + CAUSES * (uint32_t)strtoul(argv[3], NULL, 10);
    int64_t ns = strtoll(argv[4], NULL, 10) * MS;
    has_zones = strcmp(argv[5], "zones") == 0;

    plan *hitches = calloc(count, sizeof *hitches);
    require(hitches, "calloc");
    for (uint32_t i = 0; i < count; i++) {
        plan hitch = {0};
        hitch.ns[i % CAUSES] = ns;
        if (i >= alone)
            hitch.ns[(i + 1 + random_below(CAUSES - 1)) % CAUSES] = ns / 3;
        uint32_t place = random_below(i + 1);
        hitches[i] = hitches[place];
        hitches[place] = hitch;
    }

    pid_t hog_pid = start_helpers();
    open_scratch_file(argv[6]);
    FW_THREAD("Main");
    queue = fw_gpu_queue("Graphics", 1, 64);
    fence = timerfd_create(CLOCK_MONOTONIC, 0);

    run_usual_frames(EDGE_FRAMES);
    for (uint32_t i = 0; i < count; i++) {
        run_frame(&hitches[i]);
        run_usual_frames(MIN_GAP + random_below(MIN_GAP));
    }
    run_usual_frames(EDGE_FRAMES);
    for (uint32_t i = 0; i < count; i++)
        print_hitch(&hitches[i]);
    free(hitches);
    kill(hog_pid, SIGKILL);
    waitpid(hog_pid, NULL, 0);
}
