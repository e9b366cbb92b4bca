/* Symbols, sampled stacks, and the call tree that the first versions had instead. */
#include <inttypes.h>
#include <stdio.h>

#include "base/units.h"
#include "formats/optick/decode/state.h"

/* A capture does not say how often it sampled. This is Optick's default. */
#define PERIOD_NS FW_MS

typedef fw_optick_module module;

static int by_base(const void *a, const void *b) {
    return FW_ORDER(((const module *)a)->base, ((const module *)b)->base);
}

static const module *module_at(const fw_optick_decoder *self, uint64_t address) {
    const module *modules = self->capture.modules.items;
    size_t low = 0;
    for (size_t high = self->capture.modules.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (modules[middle].base <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address - modules[low - 1].base < modules[low - 1].size ? &modules[low - 1]
                                                                          : NULL;
}

/* A function is one symbol, wherever in it the address is. */
static uint32_t add_symbol(fw_optick_decoder *self, uint64_t address, const char *function,
                           const char *path) {
    const module *home = module_at(self, address);
    fw_symbol_def symbol = {0, function, home ? home->path : path};
    symbol.offset = *function ? 0 : address - (home ? home->base : 0);
    uint32_t id = fw_board_symbol(&self->import->board, &symbol);
    if (id)
        fw_map_set_number(&self->capture.symbols, address, id);
    return id;
}

/* Gives its address. */
static uint64_t read_symbol(fw_optick_fields *in, fw_optick_text path, fw_optick_text function) {
    uint64_t address = fw_optick_number(in, 8);
    *path = 0;
    if (in->version < 24)
        fw_optick_wide_string(in, path);
    fw_optick_wide_string(in, function);
    fw_optick_skip(in, (uint64_t)fw_optick_count(in, 1) + 4); /* A source file and line. */
    return address;
}

void fw_optick_read_symbols(fw_optick_decoder *self, fw_optick_fields *in) {
    fw_optick_text path, function;
    uint32_t modules = in->version < 24 ? 0 : fw_optick_count(in, 20);
    in->failed |= self->capture.modules.count + modules > FW_OPTICK_MAX_MODULES;
    for (; modules && !in->failed; modules--) {
        module entry = {.path = fw_copy_text(fw_optick_string(in, path))};
        entry.base = fw_optick_number(in, 8);
        entry.size = fw_optick_number(in, 8);
        FW_PUSH(self->capture.modules, entry);
    }
    FW_SORT(self->capture.modules, by_base);
    for (uint32_t left = fw_optick_count(in, 20); left && !in->failed; left--) {
        uint64_t address = read_symbol(in, path, function);
        if (!in->failed)
            add_symbol(self, address, function, path);
    }
}

void fw_optick_read_stacks(fw_optick_decoder *self, fw_optick_fields *in) {
    enum { HEAD_WORDS = 3 };
    for (uint64_t words = in->left ? fw_optick_count(in, 8) : 0; words && !in->failed;) {
        fw_optick_later sample = {FW_OPTICK_LATER_STACK, .tid = fw_optick_number(in, 8)};
        int64_t time_ns = fw_optick_long_time(in);
        uint64_t depth = fw_optick_number(in, 8);
        in->failed |= words < HEAD_WORDS || depth > words - HEAD_WORDS;
        if (in->failed)
            return;
        words -= HEAD_WORDS + depth;
        uint32_t stack[FW_MAX_STACK_FRAMES];
        size_t kept = (size_t)FW_MIN(depth, FW_COUNT(stack));
        sample.flags = kept < depth ? FW_FLAG_INCOMPLETE : 0;
        fw_optick_skip(in, 8 * (depth - kept));
        for (size_t i = kept; i-- && !in->failed;) {
            uint64_t address = fw_optick_number(in, 8);
            stack[i] = (uint32_t)fw_map_number(&self->capture.symbols, address);
            stack[i] = stack[i] ? stack[i] : add_symbol(self, address, "", "");
        }
        if (in->failed || time_ns == FW_OPTICK_NO_TIME)
            continue;
        fw_optick_reach(self, (fw_optick_span){time_ns, time_ns});
        fw_optick_defer(self, time_ns, sample, stack, kept * sizeof *stack);
    }
}

void fw_optick_take_stack(fw_optick_decoder *self, int64_t time_ns, const fw_optick_later *later,
                          fw_reader symbols) {
    fw_thread *thread = fw_optick_thread_at(self, later->tid, time_ns);
    if (!thread)
        return;
    uint32_t stack[FW_MAX_STACK_FRAMES];
    memcpy(stack, symbols.data, symbols.size);
    fw_event sample = {FW_EVENT_SAMPLE,
                       time_ns,
                       .flags = later->flags,
                       .thread = thread->id,
                       .duration_ns = PERIOD_NS,
                       .stack = stack,
                       .stack_depth = symbols.size / sizeof *stack};
    /* The stack of a system call was not taken by the clock, and stands for the call's length. */
    const fw_optick_span *call = fw_map_pointer(&self->last_calls, later->tid);
    if (call && call->start_ns == time_ns) {
        sample.flags |= FW_FLAG_BLOCKED;
        sample.duration_ns = FW_MIN(call->end_ns - time_ns, FW_MAX_WAIT_SAMPLE_NS);
    }
    fw_sink_event(self->import->sink, fw_thread_track(&self->import->threads, thread), &sample);
}

typedef struct {
    fw_map names; /* By address. */
    fw_buffer path, folded;
} call_tree;

/* Gives the number of samples that passed through the node. */
// NOLINTNEXTLINE(misc-no-recursion): its depth is limited.
static uint64_t fold_node(fw_optick_fields *in, call_tree *tree, unsigned depth) {
    uint64_t address = fw_optick_number(in, 8), samples = fw_optick_u32(in), in_callees = 0;
    size_t outer_size = tree->path.size;
    const char *name = fw_map_pointer(&tree->names, address);
    if (depth && name && *name)
        fw_put_format(&tree->path, ";%s", name);
    else if (depth)
        fw_put_format(&tree->path, ";0x%" PRIx64, address);
    in->failed |= depth > FW_MAX_STACK_FRAMES;
    for (uint32_t left = fw_optick_count(in, 16); left && !in->failed; left--)
        in_callees += fold_node(in, tree, depth + 1);
    if (depth && samples > in_callees && tree->folded.size <= FW_MAX_ATTACHMENT_BYTES)
        fw_put_format(&tree->folded, "%s %" PRIu64 "\n", fw_buffer_text(&tree->path) + 1,
                      samples - in_callees);
    tree->path.size = outer_size;
    return samples;
}

/* It has neither threads nor times, so it is kept as text that flame graph tools read. */
void fw_optick_read_sampling_tree(fw_optick_decoder *self, fw_optick_fields *in) {
    call_tree tree = {0};
    fw_optick_text path, function;
    in->failed |= in->left > FW_OPTICK_MAX_BOARD_BYTES;
    fw_optick_skip(in, 4);
    for (uint32_t left = fw_optick_count(in, 24); left && !in->failed; left--) {
        uint64_t address = read_symbol(in, path, function);
        if (!fw_map_pointer(&tree.names, address))
            fw_map_set_pointer(&tree.names, address, fw_copy_text(function));
    }
    fold_node(in, &tree, 0);
    if (!in->failed && tree.folded.size)
        fw_optick_attach(self, "samples.folded", tree.folded.data, tree.folded.size);
    fw_map_free_all(&tree.names);
    fw_buffer_free(&tree.path);
    fw_buffer_free(&tree.folded);
}
