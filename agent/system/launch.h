/* Starting a game in two steps, so that sources can attach before its first instruction. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "recorder/options.h"

typedef struct {
    uint32_t pid;
    int go_fd, result_fd;
    /* Readable when an SDK in the game, or in a child of it, is waiting for us. */
    int doorbell_fd;
    char *doorbell_path;
} fw_launch;

/* Forks a child that waits. Under sudo it will run the command as the caller. */
bool fw_launch_prepare(fw_launch *launch, const fw_record_options *options, fw_error *err);
/* Lets it run the command. */
bool fw_launch_go(fw_launch *launch, const char *program, fw_error *err);
/* A child that was never let go exits; one that was is left alone. */
void fw_launch_close(fw_launch *launch);

/* Whether this process came of the command, though its parent may have exited since. */
bool fw_launch_started(const fw_launch *launch, uint32_t pid);
/* Asks the processes of these pidfds to end, and after three seconds makes them. */
void fw_launch_end(const fw_launch *launch, const int *pidfds, size_t count);

void fw_launch_answer_doorbell(const fw_launch *launch);
/* For a child that has exited. It is reaped only on closing, so its CPU time can still be read. */
void fw_launch_tell_end(const fw_launch *launch, fw_error *how);
