/* The time of one GPU queue's named spans, by description. */
#pragma once
#include "query/context.h"
#include "query/item.h"

/* Zeroed, it is empty. */
typedef struct {
    fw_map by_description;
} fw_gpu_passes;

/* False for a whole submit or command buffer, and for a single draw. */
bool fw_is_gpu_pass(const fw_description_row *description, const fw_track_row *queue);

void fw_gpu_passes_free(fw_gpu_passes *passes);
/* Takes any span of the queue, and counts it if it is a pass that the query wants. */
void fw_gpu_passes_add(fw_gpu_passes *passes, const fw_query_context *context, const fw_item *span);

/* CSV has these besides the columns of a queue. */
#define FW_GPU_PASS_COLUMNS "pass", "category"

void fw_gpu_passes_write(const fw_gpu_passes *passes, const char *queue_name, int64_t window_ns,
                         fw_rows *rows);
