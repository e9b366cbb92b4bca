/* What a flight recorder hands over: each save is a whole stream, which stands alone. */
#pragma once
#include "wire/encoder.h"

typedef struct {
    unsigned number;        /* From 1. */
    const char *reason;     /* Why it was made; also in the stream, as the reason of its end. */
    int64_t from_ns, to_ns; /* On the host's clock. */
    uint64_t request;       /* The fw_recorder_save() that it answers; 0 for none. */
    bool is_last;           /* The recording has ended. */
} fw_save;

/* Called for one save at a time, from a thread of the flight recorder's, so they may block. */
typedef struct {
    /* Sets the new stream's id and where its messages go; false drops the save. The output's
     * `has_room` is not asked. */
    bool (*open)(void *context, const fw_save *save, uint64_t *stream, fw_wire_output *output);
    /* After the stream's end, if it was opened. */
    void (*close)(void *context, const fw_save *save);
    void *context;
} fw_save_output;
