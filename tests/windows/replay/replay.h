/* A strict stand-in for Windows' ETW, which Wine lacks. It refuses calls that break the documented
 * rules, and plays events at their own pace to the loggers that asked for them. The environment:
 *
 *   REPLAY_DIRECTORY  Gets `log`, and a file for each running logger, which outlives the process.
 *   REPLAY_FILE       An .etl file to play. Without it, the scene of scene.c.
 *   REPLAY_PID        The id of that scene's game.
 *   REPLAY_FAULTS     Such as "start-kernel=5 lost-events=7": see the calls of replay_fault(). */
#pragma once
#include <windows.h>

#include <evntcons.h>
#include <evntrace.h>

#include "base/buffer.h"
#include "formats/etw/record.h"

/* Added to the ids of processes and threads, which would otherwise collide with Wine's own. */
enum { REPLAY_ID_SHIFT = 1000000 };
enum { REPLAY_MAX_IDS = 64 };
/* The first field of each kernel class's GUID. */
#define CLASS_PROCESS 0x3d6fa8d0U
#define CLASS_THREAD 0x3d6fa8d1U
#define CLASS_IMAGE 0x2cb15d1dU
#define CLASS_PERFINFO 0xce1dbfb4U
#define CLASS_STACK 0xdef2fe46U
#define PROVIDER_DXGKRNL 0x802ec45aU

typedef struct {
    GUID guid;
    bool is_enabled, wants_state;
    UCHAR level;
    ULONGLONG any, all;
    size_t id_count;
    uint16_t ids[REPLAY_MAX_IDS];
} replay_provider;

typedef struct {
    char name[64];
    bool is_kernel;
    ULONG flags;
    bool has_stacks;
    replay_provider providers[16];
    size_t provider_count;
    ULONG mode;
    PEVENT_RECORD_CALLBACK callback;
    void *context;
    HANDLE wake; /* Set by a flush, a stop or a close. */
    _Atomic bool is_running, is_closed, is_read, has_played;
} replay_logger;

/* The records own their bytes, and are in time order. */
typedef struct {
    FW_ARRAY(fw_etw_record) records;
    int64_t first_ticks, ticks_per_second;
} replay_tape;

void replay_log(const char *format, ...) FW_PRINTF(1, 2);
/* The number after `name`= in REPLAY_FAULTS, or 0. */
ULONG replay_fault(const char *name);

const replay_tape *replay_get_tape(void);
void replay_append(replay_tape *to, const fw_etw_record *record);
void replay_make_scene(replay_tape *tape);
/* Returns once the logger is stopped and drained, or closed. */
void replay_play(replay_logger *logger);
