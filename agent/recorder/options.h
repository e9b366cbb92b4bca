/* What to record. Zero means the default throughout. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef enum { FW_GPU_OFF, FW_GPU_PASSES, FW_GPU_DRAWS } fw_gpu_detail;

/* A stock Optick game, on any machine. */
typedef struct {
    const char *address;          /* HOST:PORT */
    bool is_brofiler;             /* Of protocol version 23 or older. */
    int64_t every_ns;             /* The length of one capture. */
    int64_t timeout_ns;           /* For its first answer, and for its last. */
    unsigned (*interrupts)(void); /* Optional. Above 0, it ends the wait for the first answer. */
} fw_optick_target;

/* A flight recorder: only the last stretch is kept, in memory, and saved when there is cause. */
typedef struct {
    int64_t keep_ns;       /* The stretch. 0 for an ordinary recording. */
    int64_t hitch_ns;      /* A longer frame triggers a save. 0 for never. */
    int64_t after_ns;      /* How long a save goes on after its trigger. */
    uint64_t memory_bytes; /* Past it, the stretch is shorter. */
    uint64_t disk_bytes;   /* For all saves; whoever stores them keeps to it. */
} fw_ring_options;

#define FW_RING_AFTER_NS INT64_C(2000000000)
#define FW_RING_MEMORY_BYTES (UINT64_C(256) << 20)
#define FW_RING_DISK_BYTES (UINT64_C(2) << 30)

typedef struct {
    /* One of these four; or none, with `system`. */
    uint32_t pid;
    const char *process_name;
    char *const *command;
    fw_optick_target optick;

    bool system; /* The whole machine's threads and kernel events, beside the game's. */
    int64_t duration_ns;
    uint64_t frames;
    bool lossless;
    bool no_kernel;
    uint32_t sample_hz;
    bool kill;             /* End a command, and what it started, with the recording. */
    uint64_t buffer_bytes; /* For a command's SDK. */
    fw_gpu_detail gpu;     /* Loads the Vulkan layer into a command; expects it in another game. */
    fw_ring_options ring;
} fw_record_options;
