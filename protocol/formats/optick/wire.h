/* Optick's wire protocol, which its files share. All of it is little-endian and unpadded.
 *
 *     record:  u32 version, u32 payload size, u16 type, u16 application, payload
 *     command: u32 magic, u32 size of what follows, u16 application, u16 command, arguments
 *     file:    u32 magic, u16 0, u16 flags, records
 */
#pragma once
#include "base/buffer.h"
#include "base/reader.h"

#define FW_OPTICK_MAGIC UINT32_C(0xB50FB50F)
#define FW_OPTICK_NO_THREAD UINT64_MAX /* The thread id of a storage, such as a GPU queue. */
#define FW_OPTICK_SLEEP_COLOR UINT32_C(0xFFFFFFFF)

enum {
    FW_OPTICK_OLDEST_VERSION = 2,
    FW_OPTICK_VERSION = 26,
    FW_OPTICK_APPLICATION = 0xB50F,
    FW_OPTICK_ENVELOPE_BYTES = 12,
    FW_OPTICK_FILE_HEADER_BYTES = 8,
    FW_OPTICK_PORT = 31318,
    FW_OPTICK_OLD_PORT = 31313, /* Up to version 23. */
};

enum { FW_OPTICK_FILE_GZIP = 1, FW_OPTICK_FILE_ZLIB = 2 };

/* As numbered since version 18. */
typedef enum {
    FW_OPTICK_BOARD = 0,
    FW_OPTICK_BLOCK = 1,
    FW_OPTICK_SAMPLING = 2,
    FW_OPTICK_NULL = 3,
    FW_OPTICK_PROGRESS = 4,
    FW_OPTICK_HANDSHAKE = 5,
    FW_OPTICK_SWITCHES = 7,
    FW_OPTICK_TAGS = 8,
    FW_OPTICK_SYMBOLS = 9,
    FW_OPTICK_STACKS = 10,
    FW_OPTICK_FIBER_SYNC = 256,
    FW_OPTICK_SYSCALLS = 257,
    FW_OPTICK_SUMMARY = 258,
    FW_OPTICK_FRAMES = 259,
    /* These two are never on the wire under these numbers. */
    FW_OPTICK_THREAD_SYNC = 1 << 16, /* Versions 6 to 12. */
    FW_OPTICK_UNKNOWN,
} fw_optick_record_type;

typedef enum {
    FW_OPTICK_START = 0,
    FW_OPTICK_STOP = 1,
    FW_OPTICK_CANCEL = 2,
    FW_OPTICK_TURN_SAMPLING = 3,
} fw_optick_command;

enum {
    FW_OPTICK_MODE_CATEGORIES = 1 << 0,
    FW_OPTICK_MODE_ZONES = 1 << 1,
    FW_OPTICK_MODE_TAGS = 1 << 3,
    FW_OPTICK_MODE_SAMPLES = 1 << 4,
    FW_OPTICK_MODE_SWITCHES = 1 << 5,
    FW_OPTICK_MODE_GPU = 1 << 7,
    FW_OPTICK_MODE_SYSCALLS = 1 << 16,
    FW_OPTICK_MODE_OTHER_PROCESSES = 1 << 17,
    /* All that does not start the game's own kernel tracer. */
    FW_OPTICK_MODE_NO_TRACER =
        FW_OPTICK_MODE_CATEGORIES | FW_OPTICK_MODE_ZONES | FW_OPTICK_MODE_TAGS | FW_OPTICK_MODE_GPU,
};

enum {
    FW_OPTICK_THREAD_MAIN = 1,
    FW_OPTICK_THREAD_GPU = 2,
    FW_OPTICK_THREAD_IO = 4,
    FW_OPTICK_THREAD_IDLE = 8,
    FW_OPTICK_THREAD_RENDER = 16,
};

enum {
    FW_OPTICK_FRAME_NONE = -1,
    FW_OPTICK_FRAME_CPU,
    FW_OPTICK_FRAME_GPU,
    FW_OPTICK_FRAME_RENDER
};

enum { FW_OPTICK_ATTACHED_IMAGE, FW_OPTICK_ATTACHED_TEXT, FW_OPTICK_ATTACHED_OTHER };

/* Why a thread left its CPU. Lower numbers are Windows' wait reasons. */
enum {
    FW_OPTICK_LINUX_OTHER = 38,
    FW_OPTICK_LINUX_DISK,
    FW_OPTICK_LINUX_RUNNING,
    FW_OPTICK_LINUX_SLEEPING,
    FW_OPTICK_LINUX_STOPPED,
    FW_OPTICK_LINUX_DEAD,
    FW_OPTICK_LINUX_ZOMBIE,
};

typedef struct {
    uint32_t version;
    uint32_t size;
    fw_optick_record_type type; /* In today's numbering, whatever the version. */
    uint16_t application;
} fw_optick_envelope;

static inline fw_optick_record_type fw_optick_type_of(uint32_t version, uint16_t number) {
    static const fw_optick_record_type from_6_to_12[] = {
        FW_OPTICK_BOARD,  FW_OPTICK_BLOCK,    FW_OPTICK_SAMPLING,  FW_OPTICK_THREAD_SYNC,
        FW_OPTICK_NULL,   FW_OPTICK_PROGRESS, FW_OPTICK_HANDSHAKE, FW_OPTICK_SYMBOLS,
        FW_OPTICK_STACKS, FW_OPTICK_SYSCALLS, FW_OPTICK_FIBER_SYNC};
    if (version < 6 || version > 12)
        return (fw_optick_record_type)number;
    return number < sizeof from_6_to_12 / sizeof *from_6_to_12 ? from_6_to_12[number]
                                                               : FW_OPTICK_UNKNOWN;
}

static inline fw_optick_envelope fw_optick_read_envelope(fw_reader *r) {
    fw_optick_envelope envelope;
    envelope.version = (uint32_t)fw_read_fixed(r, 4);
    envelope.size = (uint32_t)fw_read_fixed(r, 4);
    envelope.type = fw_optick_type_of(envelope.version, (uint16_t)fw_read_fixed(r, 2));
    envelope.application = (uint16_t)fw_read_fixed(r, 2);
    return envelope;
}

/* There is no checksum and no mark, so this is all that tells a record from noise. */
static inline bool fw_optick_is_plausible(fw_optick_envelope envelope) {
    return envelope.version >= FW_OPTICK_OLDEST_VERSION && envelope.version < 64 &&
           envelope.size <= INT32_MAX && (envelope.version > 12 || envelope.application == 0);
}
