/* The shared memory between one copy of the SDK and an agent. docs/shared-memory.md explains it.
 * Games keep the SDK that they were built with, so a released layout never changes: a new one gets
 * a new version, and agents go on reading the old. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "compiler.h"

#define FW_REGION_NAME "framewake"
/* On Windows: the mapping, by pid and slot, and the agent's mutex, by pid and `instance`. */
#define FW_MAPPING_NAME FW_REGION_NAME "-%lu-%lu"
#define FW_MUTEX_NAME FW_REGION_NAME "-%lu-%llx-agent"
#define FW_REGION_MAGIC UINT64_C(0x6e6f696765725746) /* "FWregion" */

enum {
    FW_REGION_VERSION = 1,
    FW_REGIONS = 64, /* In one process at once. */
    FW_RINGS = 2048,
    FW_CHUNK_WORDS = 1024,
    FW_CHUNK_BYTES = 8 * FW_CHUNK_WORDS,
    /* Chunk 0 means none, and chunk 1 + N is the first of ring N. The pools follow. */
    FW_FIRST_POOLED_CHUNK = 1 + FW_RINGS,
    FW_MIN_POOLED_CHUNKS = 8,
    FW_MAX_POOLED_CHUNKS = 1 << 17,
    FW_DESCRIPTION_WORDS = 1 << 20,
    FW_DESCRIPTION_BUCKETS = 1 << 14,
    FW_META_SLOTS = 128,
    FW_SHORT_NAME_BYTES = 64,
    FW_RECORD_TEXT_BYTES = 4096,
    FW_ATTACHMENT_BYTES = 16 << 20,
    FW_NOTES = 64,
    FW_GPU_TAGS = 32,
};

typedef enum { FW_CLOCK_MONOTONIC, FW_CLOCK_X86_TSC, FW_CLOCK_ARM_CNTVCT } fw_clock_kind;

/* The reserve is only for ends and frame marks, which it keeps flowing when the other is empty. */
typedef enum { FW_POOL_ORDINARY, FW_POOL_RESERVE, FW_POOLS } fw_pool_kind;

typedef struct {
    uint64_t free_list; /* The first free chunk; the high half counts changes, against ABA. */
    uint32_t fresh;     /* The next chunk that was never used. */
    uint32_t end;
} fw_pool;

typedef struct {
    uint32_t next; /* In its ring, or in a free list. */
    uint32_t used_words;
} fw_chunk_link;

/* A chain of chunks that one thread at a time writes. Positions count words from chunk 0. */
typedef struct {
    uint32_t cursor; /* Storing this publishes the records before it. */
    uint32_t limit;
    uint32_t fast_epoch; /* The epoch, while plain zones need no more checks; otherwise 0. */
    uint32_t epoch;
    uint64_t base_ticks; /* Of the last TIME record. */
    uint32_t owner_tid;  /* 0 when the ring is free. */
    uint32_t state;
    uint64_t lost; /* Events in this epoch. */
    uint64_t gap_begin_ticks, gap_end_ticks;
    uint64_t room_seen_ticks, agent_seen_ticks;
    uint64_t fiber;
    uint32_t dropped_depth;
    uint8_t unused_by_game[44];
    char name[FW_SHORT_NAME_BYTES];
    uint32_t read; /* The agent's position, kept for the next agent; 0 is the very start. */
    uint8_t unused_by_agent[60];
} fw_ring;

enum {
    FW_RING_ANNOUNCED = 1,  /* Its THREAD record is written. */
    FW_RING_IN_RESERVE = 2, /* The current chunk is from the reserve. */
    FW_RING_DROPPING = 4,
    FW_RING_TANGLED = 8, /* An end or a fiber switch was dropped: open zones cannot be matched. */
    FW_RING_IN_FIBER = 16,
};

/* Its token is its offset in words. Name, file and category follow, each with a NUL. */
typedef struct {
    uint32_t next; /* In its bucket. */
    uint32_t text_bytes;
    uint32_t line, color;
} fw_region_description;

/* A GPU queue lies among the descriptions, and its id is its token. */
typedef struct {
    uint64_t magic;
    double ns_per_tick;
    uint32_t valid_bits;
    uint32_t name; /* A description's token. */
} fw_region_queue;

#define FW_QUEUE_MAGIC UINT64_C(0xff65756575715746) /* "FWqueue", and a byte that no text has */
#define FW_LAST_QUEUE (FW_DESCRIPTION_WORDS - sizeof(fw_region_queue) / 8)

typedef struct {
    char key[FW_SHORT_NAME_BYTES];
    char value[1024];
} fw_region_meta;

typedef struct {
    /* Set once by the game; `magic` last. */
    uint64_t magic;
    uint32_t version;
    uint32_t chunks;
    uint32_t counter;     /* The fw_clock_kind that it can read besides the monotonic clock. */
    uint32_t whole_epoch; /* The epoch that has seen all of its events, if any has. */
    uint32_t unloaded;
    uint32_t pid;      /* On Windows alone, as is the next. */
    uint64_t instance; /* Tells it from the regions that had its name before. */
    uint8_t unused_1[24];

    /* Set by the agent; `gate` last. It holds a lock while it is attached. */
    uint32_t gate; /* The epoch being recorded, or 0. */
    uint32_t last_epoch;
    uint32_t clock, lossless;
    uint64_t ticks_per_ms;
    uint32_t recorder_pid;
    uint8_t unused_2[36];

    fw_pool pools[FW_POOLS];
    uint8_t unused_3[32];

    uint32_t rings_used, description_words_used;
    uint32_t meta_version; /* Odd during a change. */
    uint32_t meta_refused;
    uint64_t lost_marks;
    uint64_t lost_without_ring;
    uint8_t unused_4[32];
} fw_region_header;

typedef struct {
    fw_region_header header;
    fw_ring rings[FW_RINGS];
    fw_region_meta meta[FW_META_SLOTS];
    uint32_t buckets[FW_DESCRIPTION_BUCKETS];
    fw_chunk_link links[FW_FIRST_POOLED_CHUNK + FW_MAX_POOLED_CHUNKS + 1];
    uint64_t descriptions[FW_DESCRIPTION_WORDS];
    uint32_t notes[FW_NOTES]; /* Tokens, filled in order. */
} fw_region;

/* The chunks start here, which is the start of a page whatever size pages are. */
#define FW_CHUNKS_OFFSET ((sizeof(fw_region) + 0xffff) & ~(size_t)0xffff)

_Static_assert(sizeof(fw_region_header) == 256 && sizeof(fw_ring) == 256, "the layout is fixed");
_Static_assert(offsetof(fw_region, descriptions) == 1794320 && FW_CHUNKS_OFFSET == 10223616,
               "the layout is fixed");

/* A record starts with a word of 40 bits of ticks above a token of 24. The token is FW_TOKEN_END,
 * or a description's (which begins a zone), or FW_TOKEN_OP | payload words << 8 | operation. */
enum {
    FW_TOKEN_BITS = 24,
    FW_TOKEN_MASK = (1 << FW_TOKEN_BITS) - 1,
    FW_TOKEN_END = 1,
    FW_TOKEN_OVERFLOW = 2, /* The first description, for those that find no room. */
    FW_TOKEN_OP = 1 << 23,
    FW_TICK_BITS = 40,
};

/* With the words of their payloads. Text is a word of length and then the bytes. */
typedef enum {
    FW_OP_TIME = 1,     /* ticks */
    FW_OP_THREAD,       /* epoch, tid, named by the game, name */
    FW_OP_THREAD_NAME,  /* name */
    FW_OP_THREAD_END,   /* the system's name */
    FW_OP_GAP,          /* lost so far, first ticks, last ticks, ring state, fiber */
    FW_OP_FRAME,        /* set, the header's lost_marks */
    FW_OP_BEGIN_TEXT,   /* site, text */
    FW_OP_TAG_INT,      /* key, value */
    FW_OP_TAG_FLOAT,    /* key, double */
    FW_OP_TAG_STRING,   /* key, text */
    FW_OP_TAG_VEC3,     /* key, three floats in two words */
    FW_OP_COUNTER,      /* name, double */
    FW_OP_MESSAGE,      /* text */
    FW_OP_FIBER_ENTER,  /* id, name */
    FW_OP_FIBER_LEAVE,  /* */
    FW_OP_ASYNC_BEGIN,  /* site, id */
    FW_OP_ASYNC_END,    /* id */
    FW_OP_SPAN,         /* track, description, begin ns, end ns */
    FW_OP_ATTACH,       /* size, name */
    FW_OP_ATTACH_BYTES, /* offset, bytes as text */

    FW_OP_GPU_RENAME,    /* queue */
    FW_OP_GPU_CALIBRATE, /* queue, ticks, ns, is an estimate */
    FW_OP_GPU_MARK,      /* link */
    FW_OP_GPU_SUBMIT,    /* queue, how many GPU_SPAN records follow, link, ns, tid */
    FW_OP_GPU_SPAN,    /* begin, end, pre-start, depth, link, name and category and tags as text */
    FW_OP_GPU_LOST,    /* queue, count, reason */
    FW_OP_GPU_PRESENT, /* the header's lost_marks */

    FW_OP_LOCK_WAIT,     /* name, id */
    FW_OP_LOCK_ACQUIRED, /* id */
    FW_OP_LOCK_RELEASED, /* id */
    FW_OP_ALLOC,         /* pool, size */
    FW_OP_FREE,          /* pool, size */

    FW_OP_TRIGGER = 60, /* reason */
} fw_op;
