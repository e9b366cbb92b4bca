#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "planted.h"

enum { HELPER_PRIORITY = 1, MAIN_PRIORITY, HOG_PRIORITY };

WORK(skin_meshes, 4)
WORK(inflate_asset, 5)
WORK(write_save, 6)
WORK(hog_the_cpu, 7)

/* Where it is allowed, this keeps a busy machine from adding causes of its own. */
static void outrank_other_programs(int priority) {
    sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = priority});
}

static void pin_to(int cpu) {
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET((size_t)cpu, &cpus);
    require(sched_setaffinity(0, sizeof cpus, &cpus) == 0, "sched_setaffinity");
}

typedef struct {
    const char *name;
    void (*job)(int64_t ns);
    sem_t asked, answered;
    int64_t ns;
} helper;

static void skin(int64_t ns), load(int64_t ns), decode(int64_t ns), save(int64_t ns);
static helper worker = {.name = "Worker", .job = skin}, loader = {.name = "Loader", .job = load},
              decoder = {.name = "Decoder", .job = decode}, saver = {.name = "Saver", .job = save};
static helper *hog; /* Another process, so in shared memory. */
static pthread_mutex_t world = PTHREAD_MUTEX_INITIALIZER;

static void ask(helper *who, int64_t ns) {
    who->ns = ns;
    sem_post(&who->asked);
    sem_wait(&who->answered);
}

void lock_world(void) {
    if (has_zones)
        FW_LOCK_WAIT("World", (uintptr_t)&world);
    pthread_mutex_lock(&world);
    if (has_zones)
        FW_LOCK_ACQUIRED((uintptr_t)&world);
}

void unlock_world(void) {
    if (has_zones)
        FW_LOCK_RELEASED((uintptr_t)&world);
    pthread_mutex_unlock(&world);
}

static void skin(int64_t ns) {
    BEGIN("Skin");
    skin_meshes(ns);
    END();
    sem_post(&worker.answered);
}

static void load(int64_t ns) {
    BEGIN("Load");
    ask(&decoder, ns);
    END();
    sem_post(&loader.answered);
}

static void decode(int64_t ns) {
    BEGIN("Decompress");
    inflate_asset(ns);
    END();
    sem_post(&decoder.answered);
}

static void save(int64_t ns) {
    lock_world();
    sem_post(&saver.answered);
    BEGIN("Autosave");
    write_save(ns);
    END();
    unlock_world();
}

static void *serve(void *argument) {
    helper *self = argument;
    prctl(PR_SET_NAME, self->name);
    outrank_other_programs(HELPER_PRIORITY);
    while (sem_wait(&self->asked) == 0)
        self->job(self->ns);
    return NULL;
}

static void start_helper(helper *who) {
    pthread_t thread;
    sem_init(&who->asked, 0, 0);
    sem_init(&who->answered, 0, 0);
    require(pthread_create(&thread, NULL, serve, who) == 0, "pthread_create");
}

static pid_t start_hog(int cpu) {
    hog = mmap(NULL, sizeof *hog, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(hog != MAP_FAILED, "mmap");
    sem_init(&hog->asked, 1, 0);
    sem_init(&hog->answered, 1, 0);
    pid_t pid = fork();
    require(pid >= 0, "fork");
    if (pid)
        return pid;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "hog");
    pin_to(cpu);
    outrank_other_programs(HOG_PRIORITY);
    while (sem_wait(&hog->asked) == 0) {
        hog_the_cpu(hog->ns);
        sem_post(&hog->answered);
    }
    _exit(0);
}

pid_t start_helpers(void) {
    int cpu = sched_getcpu();
    pid_t hog_pid = start_hog(cpu);
    start_helper(&worker);
    start_helper(&loader);
    start_helper(&decoder);
    start_helper(&saver);
    pin_to(cpu);
    outrank_other_programs(MAIN_PRIORITY);
    return hog_pid;
}

void wait_for_worker(int64_t ns) {
    ask(&worker, ns);
}

void wait_for_loader(int64_t ns) {
    ask(&loader, ns);
}

void let_saver_hold_world(int64_t ns) {
    ask(&saver, ns);
}

void lose_cpu_to_hog(int64_t ns) {
    hog->ns = ns;
    sem_post(&hog->asked);
    while (sem_trywait(&hog->answered) != 0)
        sched_yield();
}
