/* One recording: attaches to a game or launches it, and on a thread of its own turns what the
 * sources give into one stream of messages. */
#pragma once
#include "flight/save.h"
#include "model/threads.h"
#include "recorder/options.h"
#include "wire/encoder.h"

typedef struct fw_recorder fw_recorder;

typedef struct {
    uint64_t stream;
    fw_wire_output output; /* Called from the recorder's thread, and from fw_recorder_start(). */
    /* Optional, from the recorder's thread, with `output.context`: the stream has ended. */
    void (*on_done)(void *context);
    /* With a ring, in place of `stream` and of `output`, of which only the context is used. The
     * last save, made when the recording ends, is closed before on_done(). */
    fw_save_output saves;
} fw_recorder_output;

typedef struct {
    char name[FW_THREAD_NAME_BYTES];
    uint32_t pid; /* 0 for the machine alone, and for an Optick game. */
    bool is_optick;
    int64_t elapsed_ns;
    uint64_t frames;
    fw_encoder_totals totals;
    bool done;
    /* Once done: */
    bool game_exited;
    bool was_cut_short; /* By an error. */
    fw_error reason;
} fw_recorder_status;

typedef struct {
    char text[FW_THREAD_NAME_BYTES + 32];
} fw_subject;

/* What is being recorded, for a message: "game (pid 42)". */
fw_subject fw_recorder_subject(const fw_recorder_status *status);

/* NULL on failure, with `err` set; what was written by then is to be thrown away. */
fw_recorder *fw_recorder_start(const fw_record_options *options, const fw_recorder_output *output,
                               fw_error *err);
/* From any thread. Returns at once. */
void fw_recorder_stop(fw_recorder *recorder);
/* From any thread. Has a ring saved as it is now: its last `last_ns`, or with 0 all of it. Returns
 * at once, with a number that fw_save.request will reach; 0 without a ring, or after its end. */
uint64_t fw_recorder_save(fw_recorder *recorder, const char *reason, int64_t last_ns);
/* From any thread. As fw_scene_trigger(), at the present time. */
void fw_recorder_trigger(fw_recorder *recorder, const char *reason);
fw_recorder_status fw_recorder_get_status(fw_recorder *recorder);
/* Stops, and waits for the stream's end. The game is left as it was. */
void fw_recorder_free(fw_recorder *recorder);
