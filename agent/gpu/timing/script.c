#include "script.h"

#include <string.h>

enum { MAX_NAME_SIZE = 1023 };

static atomic_size_t script_count;

size_t fw_names_add(fw_names *names, const char *name) {
    size_t offset = names->count, size = strnlen(name, MAX_NAME_SIZE);
    FW_RESERVE(*names, offset + size + 1);
    memcpy(names->items + offset, name, size);
    names->items[offset + size] = '\0';
    names->count += size + 1;
    return offset;
}

fw_script *fw_script_new(fw_queries *queries) {
    fw_script *script = fw_alloc(sizeof *script);
    script->queries = queries;
    script_count++;
    return fw_script_retain(script);
}

fw_script *fw_script_retain(fw_script *script) {
    script->references++;
    return script;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the driver lets command buffers nest. */
void fw_script_release(fw_script *script) {
    if (!script || --script->references > 0)
        return;
    for (size_t i = 0; i < script->included.count; i++)
        fw_script_release(script->included.items[i].script);
    fw_queries_return(script->queries, &script->blocks);
    free(script->included.items);
    free(script->steps.items);
    free(script->runs.items);
    free(script->text.items);
    free(script);
    script_count--;
}

bool fw_scripts_exist(void) {
    return script_count > 0;
}

static void add_to_runs(fw_script *script, VkQueryPool pool, uint32_t query, uint32_t padding) {
    fw_query_run *last = script->runs.count ? &script->runs.items[script->runs.count - 1] : NULL;
    if (last && last->pool == pool && last->padding == 0 && last->first + last->count == query) {
        last->count++;
        last->padding = padding;
    } else {
        FW_PUSH(script->runs, (fw_query_run){pool, query, 1, padding});
    }
}

int32_t fw_script_stamp(fw_script *script, VkCommandBuffer buffer, VkPipelineStageFlagBits stage,
                        uint32_t views) {
    if (script->is_refused)
        return FW_STAMP_LOST;
    if (script->left_in_block < views) {
        if (!fw_queries_borrow(script->queries, &script->blocks)) {
            script->is_refused = true;
            script->loss_reason = FW_OUT_OF_QUERIES;
            return FW_STAMP_LOST;
        }
        script->left_in_block = FW_QUERY_BLOCK_SIZE;
    }
    fw_query_block block = script->blocks.items[script->blocks.count - 1];
    uint32_t query = block.first + FW_QUERY_BLOCK_SIZE - script->left_in_block;
    script->left_in_block -= views;
    add_to_runs(script, block.pool, query, views - 1);
    script->queries->device->next.CmdWriteTimestamp(buffer, stage, block.pool, query);
    return (int32_t)script->stamp_count++;
}

/* A secondary that runs twice in a primary writes the same queries: only its last run is kept. */
static void forget_earlier_run(fw_script *script, VkCommandBuffer buffer,
                               const fw_script *secondary) {
    size_t at = script->included.count;
    while (at > 0 && script->included.items[at - 1].script != secondary)
        at--;
    if (at == 0)
        return;
    for (size_t i = 0; i < secondary->steps.count; i++)
        script->steps.items[script->included.items[at - 1].first_step + i].stamp = FW_STAMP_LOST;
    script->loss_reason = "a secondary command buffer ran twice in one primary";
    for (size_t i = 0; i < secondary->runs.count; i++) {
        fw_query_run run = secondary->runs.items[i];
        script->queries->device->next.CmdResetQueryPool(buffer, run.pool, run.first,
                                                        run.count + run.padding);
    }
}

static int32_t shifted(int32_t stamp, uint32_t by) {
    return stamp < 0 ? stamp : stamp + (int32_t)by;
}

void fw_script_include(fw_script *script, VkCommandBuffer buffer, fw_script *secondary) {
    if (secondary->is_repeatable && secondary->runs.count > 0) {
        forget_earlier_run(script, buffer, secondary);
        script->is_repeatable = true;
    }
    FW_PUSH(script->included,
            (fw_included_script){fw_script_retain(secondary), script->steps.count});
    for (size_t i = 0; i < secondary->steps.count; i++) {
        fw_step step = secondary->steps.items[i];
        step.stamp = shifted(step.stamp, script->stamp_count);
        step.pre_start = shifted(step.pre_start, script->stamp_count);
        if (!step.is_end)
            step.name = fw_names_add(&script->text, secondary->text.items + step.name);
        FW_PUSH(script->steps, step);
    }
    for (size_t i = 0; i < secondary->runs.count; i++)
        FW_PUSH(script->runs, secondary->runs.items[i]);
    script->stamp_count += secondary->stamp_count;
    if (secondary->loss_reason)
        script->loss_reason = secondary->loss_reason;
}
