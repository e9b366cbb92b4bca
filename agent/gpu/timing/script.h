/* What one recording of a command buffer measures: where its spans begin and end, and the queries
 * that it writes. Submits share it, and it lives until the last one's results are read. */
#pragma once
#include "queries.h"

#include <framewake_gpu.h>
#include <stdatomic.h>

typedef enum {
    FW_SPAN_SUBMIT,
    FW_SPAN_QUEUE_LABEL,
    FW_SPAN_PRIMARY,
    FW_SPAN_SECONDARY,
    FW_SPAN_PASS,
    FW_SPAN_LABEL,
    FW_SPAN_DRAW,
} fw_span_kind;

/* A stamp is an index into the script's results, or one of these. */
enum {
    FW_STAMP_FORBIDDEN = -1, /* Vulkan allows none at that place: its neighbour's time is used. */
    FW_STAMP_LOST = -2,
};

enum { FW_STEP_MAX_TAGS = 6 };

typedef struct {
    fw_span_kind kind;
    bool is_end;
    int32_t stamp;
    /* The rest is for beginnings. */
    int32_t pre_start;       /* A draw's. */
    size_t name;             /* An offset into the script's text. */
    const char *const *keys; /* Constant, and ended by NULL. */
    int64_t values[FW_STEP_MAX_TAGS];
    fw_gpu_call call;
} fw_step;

/* `count` consecutive timestamps, then `padding` queries that multiview may fill. */
typedef struct {
    VkQueryPool pool;
    uint32_t first, count, padding;
} fw_query_run;

typedef struct fw_script fw_script;

typedef struct {
    fw_script *script;
    size_t first_step;
} fw_included_script;

typedef FW_ARRAY(char) fw_names;

struct fw_script {
    atomic_uint references;
    fw_queries *queries;
    fw_query_blocks blocks;
    uint32_t left_in_block, stamp_count;
    bool is_repeatable;      /* It may run again before a run has finished. */
    bool is_refused;         /* It gets no more queries. */
    const char *loss_reason; /* Why stamps are FW_STAMP_LOST. */
    FW_ARRAY(fw_step) steps;
    FW_ARRAY(fw_query_run) runs; /* Results are in this order. */
    FW_ARRAY(fw_included_script) included;
    fw_names text;
};

#define FW_OUT_OF_QUERIES "out of timestamp queries"

/* Returns the copy's offset. */
size_t fw_names_add(fw_names *names, const char *name);

fw_script *fw_script_new(fw_queries *queries);
fw_script *fw_script_retain(fw_script *script);
void fw_script_release(fw_script *script); /* NULL is allowed. */
/* Whether any script exists in the process. */
bool fw_scripts_exist(void);

/* Records a timestamp, which takes a query for each view, and returns its stamp. */
int32_t fw_script_stamp(fw_script *script, VkCommandBuffer buffer, VkPipelineStageFlagBits stage,
                        uint32_t views);
/* Call just before `buffer` executes the secondary command buffer whose script is `secondary`. */
void fw_script_include(fw_script *script, VkCommandBuffer buffer, fw_script *secondary);
