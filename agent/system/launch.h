/* Starting a game in two steps, so that sources can attach before its first instruction. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "recorder/options.h"
#include "system/hold.h"

#ifdef _WIN32
typedef struct {
    uint32_t pid;
    void *process, *job;
    void *waiting_thread; /* Until it is let go. */
} fw_launch;
#define FW_NO_LAUNCH ((fw_launch){0})
#else
typedef struct {
    uint32_t pid;
    int go_fd, result_fd;
    /* Readable when an SDK in the game, or in a child of it, is waiting for us. */
    int doorbell_fd;
    char *doorbell_path;
} fw_launch;
#define FW_NO_LAUNCH ((fw_launch){.go_fd = -1, .result_fd = -1, .doorbell_fd = -1})
#endif

/* Makes a child that waits. Under sudo it will run the command as the caller. */
bool fw_launch_prepare(fw_launch *launch, const fw_record_options *options, fw_error *err);
/* Lets it run the command. */
bool fw_launch_go(fw_launch *launch, const char *program, fw_error *err);
/* A child that was never let go exits; one that was is left alone. */
void fw_launch_close(fw_launch *launch);

/* Whether this process came of the command, though its parent may have exited since. */
bool fw_launch_started(const fw_launch *launch, uint32_t pid);
/* Asks these processes to end, and after three seconds makes them. */
void fw_launch_end(const fw_launch *launch, const fw_hold *holds, size_t count);

typedef struct {
    bool exited;
    bool sdk_waits; /* Somewhere among the command's processes. */
} fw_launch_news;

/* Sleeps for under a second, or until there is news. There need be no launch, and no `leader`. */
fw_launch_news fw_launch_wait(const fw_launch *launch, fw_hold leader, int64_t ns);
/* For a child that has exited. It is reaped only on closing, so its CPU time can still be read. */
void fw_launch_tell_end(const fw_launch *launch, fw_error *how);
