/* framewake.h: tell the framewake profiler what your game is doing. C11 and C++11. MIT licence.
 *
 *     #include <framewake.h>
 *
 *     static void step_physics(int bodies) {
 *         FW_FUNCTION();
 *         FW_TAG_INT("bodies", bodies);
 *     }
 *
 *     int main(void) {
 *         FW_THREAD("Main");
 *         for (int frame = 0; frame < 100; frame++) {
 *             FW_FRAME();
 *             FW_ZONE("Update");
 *             step_physics(frame);
 *         }
 *     }
 *
 * BUILD   cc game.c $(pkg-config --cflags --libs framewake), or in CMake find_package(framewake)
 *         and link framewake::sdk. That is a static library, fit for executables and shared
 *         libraries alike: any number of copies in a process are recorded together.
 *         framewake::sdk_shared (-lframewake-shared) is the same as one shared library; on
 *         Windows it needs FRAMEWAKE_SHARED defined, which CMake does.
 *         -DFRAMEWAKE_DISABLE compiles every macro to nothing, and needs no library.
 *
 * RECORD  framewake record -- ./game, or framewake record --name game while it runs.
 *
 * COST    There is no set-up call. Until an agent attaches, a macro tests one flag and does not
 *         evaluate its arguments. While one records, a zone reads the cycle counter twice and
 *         stores 16 bytes in shared memory. The SDK starts no thread, opens no socket and needs
 *         only libc (and kernel32 on Windows), so it can stay in a release build.
 *
 * LOSS    If the agent falls behind and the buffer fills, whole zones are dropped, counted, and
 *         shown as a gap. The game waits only if it is recorded with --lossless. The buffer is
 *         32 MiB, used only while recording; FRAMEWAKE_BUFFER in the game's environment sets
 *         another size, from 64K to 1G.
 *
 * SAFETY  Use any macro from any thread, in static constructors and destructors, and after fork(),
 *         where the child becomes a process of its own. Do not use them in signal handlers. If the
 *         SDK cannot set itself up, it stays idle.
 *
 * TEXT    An argument shown "in quotes" must be a constant: it is read once for each place in the
 *         code. Other text is copied on each call, up to 4,096 bytes. Text should be UTF-8.
 */
#ifndef FRAMEWAKE_H
#define FRAMEWAKE_H

#include <stddef.h>
#include <stdint.h>

/* THREADS AND FRAMES */

/* Names this thread, in up to 63 bytes. It may be called before an agent attaches. A thread
 * without a name keeps the system's. */
#define FW_THREAD(name) FW_ALWAYS_(fw_thread_(name))

/* Marks a frame: one runs from each mark to the next. FW_FRAME() marks the set "Main". */
#define FW_FRAME() FW_FRAME_NAMED("Main")
#define FW_FRAME_NAMED(set /* "in quotes" */) FW_KEYED_(set, fw_frame_(&fw_site_))

/* ZONES */

/* A zone from here to the end of the scope. C++, or C with GCC and Clang. */
#define FW_ZONE(name /* "in quotes" */) FW_ZONE_CATEGORY(name, "")
/* The same, named after the function. */
#define FW_FUNCTION() FW_ZONE(__func__)
/* The same, in a category of your choice: FW_ZONE_CATEGORY("Cull", "Rendering"). */
#define FW_ZONE_CATEGORY(name, category /* both "in quotes" */)                                    \
    FW_SCOPED_(name, category, __COUNTER__)

/* A zone for any compiler. FW_END() ends the innermost one of this thread, or of this fiber. */
#define FW_BEGIN(name /* "in quotes" */) FW_LOCATED_(name, fw_begin_(&fw_site_, fw_gate_now_))
#define FW_END() FW_IF_ACTIVE_(fw_end_(fw_gate_now_))
/* A zone named at run time. Each distinct text is a row in the statistics, so put what varies
 * without end, such as an entity's number, in a tag instead. */
#define FW_BEGIN_DYNAMIC(text) FW_LOCATED_("", fw_begin_dynamic_(&fw_site_, text))

/* Data on the innermost open zone. The key is "in quotes". */
#define FW_TAG_INT(key, value) FW_KEYED_(key, fw_tag_int_(&fw_site_, FW_AS_(int64_t, value)))
#define FW_TAG_FLOAT(key, value) FW_KEYED_(key, fw_tag_float_(&fw_site_, FW_AS_(double, value)))
#define FW_TAG_STRING(key, text) FW_KEYED_(key, fw_tag_string_(&fw_site_, text))
#define FW_TAG_VEC3(key, x, y, z)                                                                  \
    FW_KEYED_(key, fw_tag_vec3_(&fw_site_, FW_AS_(float, x), FW_AS_(float, y), FW_AS_(float, z)))

/* VALUES AND TEXT */

/* A plotted value, as a double. */
#define FW_COUNTER(name /* "in quotes" */, value)                                                  \
    FW_KEYED_(name, fw_counter_(&fw_site_, FW_AS_(double, value)))
/* A log line on this thread. */
#define FW_MESSAGE(text) FW_IF_ACTIVE_(fw_message_(text))
/* Asks the flight recorder to save the time around now. In any capture it is also a message. */
#define FW_TRIGGER(reason) FW_IF_ACTIVE_(fw_trigger_(reason))

/* A fact about the whole capture, such as the build or the map. It may be set before an agent
 * attaches, and a key's last value is kept. Up to 128 keys of 63 bytes, with values of 1,023. */
#define FW_META(key, text) FW_ALWAYS_(fw_meta_(key, text))
/* Stores a file of up to 16 MiB, such as a screenshot, in the capture being recorded. */
#define FW_ATTACH(name, data, size) FW_IF_ACTIVE_(fw_attach_(name, data, size))

/* LOCKS. An id is any integer or pointer, such as the lock's address.
 *
 *     FW_LOCK_WAIT("Assets", &mutex);
 *     pthread_mutex_lock(&mutex);
 *     FW_LOCK_ACQUIRED(&mutex);
 *     ...
 *     FW_LOCK_RELEASED(&mutex);
 *     pthread_mutex_unlock(&mutex);
 *
 * A wait is kept if another thread held the lock meanwhile. Locks may be recursive or shared. A
 * try-lock needs no FW_LOCK_WAIT, and FW_LOCK_RELEASED also ends a wait that was given up. */
#define FW_LOCK_WAIT(name /* "in quotes" */, id)                                                   \
    FW_KEYED_(name, fw_lock_wait_(&fw_site_, FW_AS_(uint64_t, id), fw_gate_now_))
#define FW_LOCK_ACQUIRED(id) FW_IF_ACTIVE_(fw_lock_acquired_(FW_AS_(uint64_t, id), fw_gate_now_))
#define FW_LOCK_RELEASED(id) FW_IF_ACTIVE_(fw_lock_released_(FW_AS_(uint64_t, id), fw_gate_now_))

/* ALLOCATIONS, as bytes and counts for each frame and zone. The pool is "in quotes". They may be
 * used inside malloc() itself. Give FW_FREE a size of 0 if it is not known; with a null pointer as
 * well, it counts nothing. */
#define FW_ALLOC(pool, ptr, size)                                                                  \
    FW_KEYED_(pool, ((void)sizeof(FW_AS_(uintptr_t, (ptr)) + 0),                                   \
                     fw_allocated_(&fw_site_, FW_AS_(uint64_t, size), fw_gate_now_)))
#define FW_FREE(pool, ptr, size)                                                                   \
    FW_KEYED_(pool,                                                                                \
              fw_freed_(&fw_site_, FW_AS_(uintptr_t, ptr), FW_AS_(uint64_t, size), fw_gate_now_))

/* WORK THAT MOVES BETWEEN THREADS. An id is any integer or pointer. */

/* Zones between these two belong to the fiber, and may end after it has moved to another thread.
 * Call them on the thread that runs it; entering one fiber leaves the one before. */
#define FW_FIBER_ENTER(id, name) FW_IF_ACTIVE_(fw_fiber_enter_(FW_AS_(uint64_t, id), name))
#define FW_FIBER_LEAVE() FW_IF_ACTIVE_(fw_fiber_leave_())

/* A span that may overlap others and end on any thread. Its id is free again once it has ended. */
#define FW_ASYNC_BEGIN(name /* "in quotes" */, id)                                                 \
    FW_LOCATED_(name, fw_async_begin_(&fw_site_, FW_AS_(uint64_t, id)))
#define FW_ASYNC_END(id) FW_IF_ACTIVE_(fw_async_end_(FW_AS_(uint64_t, id)))

/* SCRIPT ENGINES, AND SPANS WITH YOUR OWN TIMES
 *
 *     fw_track_id scripts = fw_track("Scripts");
 *     fw_description_id think = fw_describe("npc.think", "npc.lua", 12, 0x40c0ff);
 *     int64_t begin = fw_now();
 *     run_script();
 *     FW_SPAN_AT(scripts, think, begin, fw_now());
 *
 * Both kinds of id may be made before an agent attaches, and last as long as the process. The text
 * is copied, and equal arguments give the same id. `file` may be NULL; `color` is 0xRRGGBB, or 0
 * for the viewer's choice.
 *
 *     fw_description_id fw_describe(const char *name, const char *file, int line, uint32_t color);
 *     fw_track_id fw_track(const char *name);
 *     int64_t fw_now(void);        nanoseconds of CLOCK_MONOTONIC, or QueryPerformanceCounter
 */
typedef uint32_t fw_description_id;
typedef uint32_t fw_track_id;

/* A finished span, with times as fw_now() gives them. Spans may come in any order, and overlap. */
#define FW_SPAN_AT(track, description, begin, end)                                                 \
    FW_IF_ACTIVE_(fw_span_at_(track, description, FW_AS_(int64_t, begin), FW_AS_(int64_t, end)))
/* Like FW_BEGIN, for a description made at run time. End it with FW_END(). */
#define FW_BEGIN_DESCRIBED(description) FW_IF_ACTIVE_(fw_begin_described_(description))

/* Whether an agent is recording: skip work that only the profiler needs when it is not. */
#define FW_ACTIVE() FW_ACTIVE_()

/* That is all of the manual. Names that end in an underscore are not for you to use. */

#ifdef __cplusplus
#define FW_AS_(type, value) type(value)
extern "C" {
#else
#define FW_AS_(type, value) (type)(value)
#endif

#if defined(_WIN32) && defined(FRAMEWAKE_BUILD_SHARED)
#define FW_API_ __declspec(dllexport)
#elif defined(_WIN32) && defined(FRAMEWAKE_SHARED)
#define FW_API_ __declspec(dllimport)
#elif defined(FRAMEWAKE_BUILD_SHARED)
#define FW_API_ __attribute__((visibility("default")))
#else
#define FW_API_
#endif

typedef struct {
    const char *name, *file, *category;
    uint32_t line;
    uint64_t token;
} fw_call_site_;

FW_API_ extern const uint32_t *fw_gate_;

FW_API_ int fw_active_(void);
FW_API_ void fw_thread_(const char *name);
FW_API_ void fw_frame_(fw_call_site_ *set);
FW_API_ uint32_t fw_begin_(fw_call_site_ *site, uint32_t gate);
FW_API_ void fw_end_(uint32_t gate);
FW_API_ void fw_begin_dynamic_(fw_call_site_ *site, const char *text);
FW_API_ uint32_t fw_begin_described_(fw_description_id description);
FW_API_ fw_description_id fw_describe_site_(const fw_call_site_ *site, uint32_t color);
FW_API_ void fw_tag_int_(fw_call_site_ *key, int64_t value);
FW_API_ void fw_tag_float_(fw_call_site_ *key, double value);
FW_API_ void fw_tag_string_(fw_call_site_ *key, const char *text);
FW_API_ void fw_tag_vec3_(fw_call_site_ *key, float x, float y, float z);
FW_API_ void fw_counter_(fw_call_site_ *name, double value);
FW_API_ void fw_message_(const char *text);
FW_API_ void fw_trigger_(const char *reason);
FW_API_ void fw_meta_(const char *key, const char *text);
FW_API_ void fw_attach_(const char *name, const void *data, size_t size);
FW_API_ void fw_lock_wait_(fw_call_site_ *name, uint64_t id, uint32_t gate);
FW_API_ void fw_lock_acquired_(uint64_t id, uint32_t gate);
FW_API_ void fw_lock_released_(uint64_t id, uint32_t gate);
FW_API_ void fw_allocated_(fw_call_site_ *pool, uint64_t size, uint32_t gate);
FW_API_ void fw_freed_(fw_call_site_ *pool, uintptr_t address, uint64_t size, uint32_t gate);
FW_API_ void fw_fiber_enter_(uint64_t id, const char *name);
FW_API_ void fw_fiber_leave_(void);
FW_API_ void fw_async_begin_(fw_call_site_ *site, uint64_t id);
FW_API_ void fw_async_end_(uint64_t id);
FW_API_ void fw_span_at_(fw_track_id track, fw_description_id description, int64_t begin,
                         int64_t end);

#ifdef FRAMEWAKE_DISABLE

static inline fw_description_id fw_describe(const char *name, const char *file, int line,
                                            uint32_t color) {
    (void)name, (void)file, (void)line, (void)color;
    return 0;
}

static inline fw_track_id fw_track(const char *name) {
    (void)name;
    return 0;
}

static inline int64_t fw_now(void) {
    return 0;
}

/* The call is compiled and thrown away, so that its arguments do not become unused variables. */
#define FW_ALWAYS_(call)                                                                           \
    do {                                                                                           \
        if (0) {                                                                                   \
            fw_call_site_ fw_site_ = {"", "", "", 0, 0};                                           \
            uint32_t fw_gate_now_ = 0;                                                             \
            (void)fw_site_, (void)fw_gate_now_, call;                                              \
        }                                                                                          \
    } while (0)
#define FW_IF_ACTIVE_(call) FW_ALWAYS_(call)
#define FW_KEYED_(name, call) FW_ALWAYS_(((void)(name), call))
#define FW_LOCATED_(name, call) FW_KEYED_(name, call)
#define FW_SCOPED_(name, category, n) FW_KEYED_(name, (void)(category))
#define FW_ACTIVE_() 0

#else

FW_API_ fw_description_id fw_describe(const char *name, const char *file, int line, uint32_t color);
FW_API_ fw_track_id fw_track(const char *name);
FW_API_ int64_t fw_now(void);

/* Zero while idle. Before the first use it is not zero, which is how the SDK gets to set up. */
#if defined(__GNUC__)
#define FW_GATE_() __atomic_load_n(__atomic_load_n(&fw_gate_, __ATOMIC_RELAXED), __ATOMIC_RELAXED)
#else
#define FW_GATE_() (*(const volatile uint32_t *)fw_gate_)
#endif

#define FW_ACTIVE_() (FW_GATE_() != 0 && fw_active_() != 0)

#define FW_ALWAYS_(call)                                                                           \
    do {                                                                                           \
        call;                                                                                      \
    } while (0)

#define FW_IF_ACTIVE_(call)                                                                        \
    do {                                                                                           \
        uint32_t fw_gate_now_ = FW_GATE_();                                                        \
        if (fw_gate_now_) {                                                                        \
            call;                                                                                  \
        }                                                                                          \
    } while (0)

/* C++ would accept a variable here, and then keep its first value for ever: refuse it instead. */
#ifdef __cplusplus
#define FW_SITE_(site, name, file, category, line)                                                 \
    static_assert(fw_is_constant_(name) && fw_is_constant_(category), "");                         \
    static fw_call_site_ site = {name, file, category, line, 0}
#else
#define FW_SITE_(site, name, file, category, line)                                                 \
    static fw_call_site_ site = {name, file, category, line, 0}
#endif

#define FW_KEYED_(name, call) FW_IF_ACTIVE_(FW_SITE_(fw_site_, name, "", "", 0); call)
#define FW_LOCATED_(name, call)                                                                    \
    FW_IF_ACTIVE_(FW_SITE_(fw_site_, name, __FILE__, "", __LINE__); call)

static inline uint32_t fw_scope_begin_(fw_call_site_ *site) {
    uint32_t gate = FW_GATE_();
    return gate ? fw_begin_(site, gate) : 0;
}

static inline void fw_scope_end_(const uint32_t *gate) {
    if (*gate)
        fw_end_(*gate);
}

#define FW_SCOPED_(name, category, n) FW_SCOPED_AS_(name, category, n)
#define FW_SCOPED_AS_(name, category, n)                                                           \
    FW_SITE_(fw_site_##n, name, __FILE__, category, __LINE__);                                     \
    FW_SCOPE_(fw_scope_##n, &fw_site_##n)

#ifdef __cplusplus
extern "C++" {
constexpr bool fw_is_constant_(const char * /*text*/) {
    return true;
}

class fw_scope_guard_ {
  public:
    explicit fw_scope_guard_(fw_call_site_ *site) : gate(fw_scope_begin_(site)) {
    }
    ~fw_scope_guard_() {
        fw_scope_end_(&gate);
    }
    fw_scope_guard_(const fw_scope_guard_ &) = delete;
    fw_scope_guard_ &operator=(const fw_scope_guard_ &) = delete;

  private:
    uint32_t gate;
};
}
#define FW_SCOPE_(scope, site) fw_scope_guard_ scope(site)
#elif defined(_MSC_VER) && !defined(__clang__)
#define FW_SCOPE_(scope, site)                                                                     \
    _Static_assert(0, "MSVC has scoped zones only in C++: use FW_BEGIN and FW_END")
#else
#define FW_SCOPE_(scope, site)                                                                     \
    __attribute__((cleanup(fw_scope_end_), unused)) const uint32_t scope = fw_scope_begin_(site)
#endif

#endif /* FRAMEWAKE_DISABLE */

#ifdef __cplusplus
}
#endif

#endif /* FRAMEWAKE_H */
