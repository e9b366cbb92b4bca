/* Awkward things that games do. The first argument names one, and the second is a count. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <framewake.h>

static void on_thread(void *(*work)(void *), const void *context) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, (void *)context) != 0)
        abort();
    pthread_join(thread, NULL);
}

static void shared_site(void) {
    FW_ZONE("Both");
}

static void forks(long count) {
    FW_THREAD("Main");
    FW_ZONE("Open at the fork");
    shared_site();
    pid_t child = fork();
    for (long i = 0; i < count; i++)
        shared_site();
    if (child == 0) {
        FW_ZONE("Child");
    } else {
        FW_ZONE("Parent");
        waitpid(child, NULL, 0);
    }
}

static void exec_again(long unused) {
    (void)unused;
    FW_ZONE("Before exec");
    execl("/proc/self/exe", "scenes", "nest", "1", NULL);
}

static void destroy_value(void *value) {
    (void)value;
    FW_ZONE("Destructor");
}

static void *leave_a_value(void *key) {
    pthread_setname_np(pthread_self(), "system-name");
    FW_ZONE("Work");
    pthread_setspecific(*(const pthread_key_t *)key, key);
    return NULL;
}

static void thread_exit(long count) {
    FW_THREAD("Main");
    pthread_key_t key;
    pthread_key_create(&key, destroy_value);
    for (long i = 0; i < count; i++)
        on_thread(leave_a_value, &key);
}

static void *one_zone(void *unused) {
    FW_ZONE("Once");
    return unused;
}

static void many_threads(long count) {
    for (long i = 0; i < count; i++)
        on_thread(one_zone, NULL);
    usleep(100000); /* A joined thread may not yet have left its CPU. */
}

static void *named_zones(void *name) {
    FW_THREAD(name);
    for (size_t i = 0; i < strlen(name); i++) {
        FW_ZONE("Letter");
    }
    return NULL;
}

/* Only for a pid namespace of its own. */
static void reuse_tid(long tid) {
    static const char *const names[] = {"Loader", "Audio"};
    for (size_t i = 0; i < 2; i++) {
        FILE *last = fopen("/proc/sys/kernel/ns_last_pid", "w");
        if (!last || fprintf(last, "%ld", tid - 1) < 0 || fclose(last) != 0)
            abort();
        on_thread(named_zones, names[i]);
        char path[64];
        snprintf(path, sizeof path, "/proc/self/task/%ld", tid);
        do
            usleep(20000);
        while (access(path, F_OK) == 0);
    }
}

static void *end_only(void *unused) {
    FW_THREAD("Ender");
    FW_END();
    FW_ZONE("After");
    return unused;
}

static void *begin_only(void *unused) {
    FW_THREAD("Beginner");
    FW_BEGIN("Moved");
    return unused;
}

static void unbalanced(long unused) {
    (void)unused;
    on_thread(begin_only, NULL);
    on_thread(end_only, NULL);
}

static void nest(long depth) {
    for (long i = 0; i < depth; i++)
        FW_BEGIN("Deep");
    for (long i = 0; i < depth; i++)
        FW_END();
    FW_ZONE("After");
}

static void odd_text(long unused) {
    (void)unused;
    static char long_name[10000];
    memset(long_name, 'x', sizeof long_name - 1);
    const char *const names[] = {"描画,\"x\"", "cut \xe6\x8f", "byte \xff", "\x1b[2Jescape",
                                 "=1+1",       long_name,      NULL};
    FW_THREAD("\x1b]0;title\a\nthread");
    FW_END(); /* Its warning names the thread. */
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        FW_BEGIN_DYNAMIC(names[i]);
        FW_TAG_STRING("text", names[i]);
        FW_MESSAGE(names[i]);
        FW_END();
    }
    FW_COUNTER("Odd", NAN);
    FW_COUNTER("Odd", INFINITY);
}

static void *answer(void *pipes) {
    FW_THREAD("Answerer");
    const int *fds = pipes;
    for (char byte; read(fds[0], &byte, 1) == 1;)
        (void)!write(fds[1], &byte, 1);
    return NULL;
}

static void burn_ms(long ms) {
    struct timespec used;
    do
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < ms);
}

/* Main wakes Answerer `count` times, and uses 300 ms of CPU time in all. */
static void ping_pong(long count) {
    FW_THREAD("Main");
    int there[2], back[2];
    if (pipe(there) != 0 || pipe(back) != 0)
        abort();
    pthread_t thread;
    int fds[] = {there[0], back[1]};
    pthread_create(&thread, NULL, answer, fds);
    for (char byte = 0; count > 0; count--) {
        FW_ZONE("Ping");
        usleep(2000);
        if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
            abort();
    }
    close(there[1]);
    pthread_join(thread, NULL);
    burn_ms(300);
}

/* Prints the monotonic clock just before and just after a zone. */
static void timed(long sleep_ms) {
    FW_THREAD("Main");
    int64_t before_ns = fw_now();
    FW_BEGIN("Sleep");
    usleep((useconds_t)sleep_ms * 1000);
    FW_END();
    printf("%lld %lld\n", (long long)before_ns, (long long)fw_now());
}

/* As inside posix_spawn(): the child has all of our descriptors, and no fork handler has run. */
static void slow_spawn(long ms) {
    FW_ZONE("Spawn");
    if (_Fork() == 0) {
        usleep((useconds_t)ms * 1000);
        _exit(0);
    }
    wait(NULL);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*play)(long count);
    } scenes[] = {
        {"fork", forks},          {"thread-exit", thread_exit}, {"threads", many_threads},
        {"reuse-tid", reuse_tid}, {"unbalanced", unbalanced},   {"nest", nest},
        {"odd-text", odd_text},   {"ping-pong", ping_pong},     {"timed", timed},
        {"exec", exec_again},     {"slow-spawn", slow_spawn},
    };
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play(argc > 2 ? strtol(argv[2], NULL, 10) : 0);
            return 0;
        }
    }
    return 2;
}
