#include <math.h>

#include "base/units.h"
#include "query/call_tree.h"
#include "query/frame_list.h"

static uint64_t limit_of(const fw_query_context *context) {
    return context->options->limit ? context->options->limit : UINT64_MAX;
}

static double percent_of(const fw_call_tree *tree, fw_weight part) {
    fw_weight all = tree->nodes.items[0].total;
    double share =
        all.ns ? (double)part.ns / (double)all.ns : (double)part.count / (double)all.count;
    return round(share * 10000) / 100;
}

static void write_function(fw_rows *rows, const fw_call_tree *tree, const fw_function *function,
                           fw_weight self, fw_weight total) {
    fw_row_text(rows, "function", function->symbol->function);
    fw_row_text(rows, "module", function->module);
    fw_row_count(rows, "self", self.count);
    fw_row_count(rows, "total", total.count);
    fw_row_count(rows, "self_ns", self.ns);
    fw_row_count(rows, "total_ns", total.ns);
    fw_row_double(rows, "self_percent", percent_of(tree, self));
    fw_row_double(rows, "total_percent", percent_of(tree, total));
    fw_row_text(rows, "build_id", function->symbol->build_id);
    fw_row_count(rows, "offset", function->symbol->offset);
}

static int by_self(const void *first, const void *second) {
    const fw_function *a = first, *b = second;
    int order = fw_heavier_first(a->self, b->self);
    order = order ? order : fw_heavier_first(a->total, b->total);
    order = order ? order : strcmp(a->symbol->function, b->symbol->function);
    return order ? order : strcmp(a->module, b->module);
}

static void write_functions(fw_query_context *context, fw_call_tree *tree) {
    FW_SORT(tree->functions, by_self);
    uint64_t left = limit_of(context);
    for (size_t i = 0; i < tree->functions.count && left && fw_query_flush(context); i++) {
        const fw_function *function = &tree->functions.items[i];
        if (!function->is_wanted)
            continue;
        fw_row_begin(&context->rows);
        write_function(&context->rows, tree, function, function->self, function->total);
        fw_row_end(&context->rows);
        left--;
    }
}

static void write_tree(fw_query_context *context, fw_call_tree *tree) {
    fw_call_order order = fw_call_tree_order(tree, context->options->limit);
    for (size_t i = 0; i < order.count && fw_query_flush(context); i++) {
        const fw_call_node *node = order.items[i];
        fw_row_begin(&context->rows);
        fw_row_count(&context->rows, "depth", node->depth);
        write_function(&context->rows, tree, &tree->functions.items[node->function], node->self,
                       node->total);
        fw_row_end(&context->rows);
    }
    free(order.items);
}

static void put_path(fw_buffer *out, const fw_call_tree *tree, const fw_call_node *innermost) {
    const fw_call_node *path[FW_MAX_STACK_FRAMES + 1];
    size_t depth = 0;
    for (const fw_call_node *node = innermost; node != tree->nodes.items;
         node = &tree->nodes.items[node->parent])
        path[depth++] = node;
    while (depth--) {
        for (const char *c = tree->functions.items[path[depth]->function].symbol->function; *c; c++)
            fw_put_u8(out, *c == ';' ? ':' : (uint8_t)*c);
        fw_put_text(out, depth ? ";" : "");
    }
}

static int heaviest_stack_first(const void *first, const void *second) {
    const fw_call_node *a = *(const fw_call_node *const *)first;
    const fw_call_node *b = *(const fw_call_node *const *)second;
    int order = fw_heavier_first(a->self, b->self);
    return order ? order : FW_ORDER(a, b);
}

static void write_folded(fw_query_context *context, fw_call_tree *tree) {
    fw_call_order ends = {0};
    for (size_t i = 1; i < tree->nodes.count; i++)
        if (tree->nodes.items[i].self.count)
            FW_PUSH(ends, &tree->nodes.items[i]);
    FW_SORT(ends, heaviest_stack_first);
    fw_buffer path = {0};
    for (size_t i = 0; i < ends.count && i < limit_of(context) && fw_query_flush(context); i++) {
        path.size = 0;
        put_path(&path, tree, ends.items[i]);
        fw_row_begin(&context->rows);
        fw_row_text(&context->rows, "stack", fw_buffer_text(&path));
        fw_row_count(&context->rows, "self", ends.items[i]->self.count);
        fw_row_count(&context->rows, "self_ns", ends.items[i]->self.ns);
        fw_row_end(&context->rows);
    }
    fw_buffer_free(&path);
    free(ends.items);
}

static bool narrow_to_frame(fw_query_context *context, fw_call_request *request, fw_error *err) {
    uint64_t index = context->options->frame;
    fw_frame_list list;
    bool ok = fw_frame_list_load(&list, context, err);
    if (ok && !list.count)
        ok = fw_fail(err, "the capture has no frames");
    else if (ok && index >= list.count)
        ok = fw_fail(err, "there is no frame %s: the last is %s", fw_show_count(index).text,
                     fw_show_count(list.count - 1).text);
    if (ok) {
        const fw_frame *frame = fw_frame_at(&list, index);
        request->from_ns = frame->start_ns;
        request->to_ns = fw_time_add(frame->start_ns, frame->duration_ns);
    }
    fw_frame_list_free(&list);
    return ok;
}

static bool run(fw_query_context *context, fw_error *err) {
    static const char *const tree_columns[] = {
        "depth",    "function",     "module",        "self",     "total",  "self_ns",
        "total_ns", "self_percent", "total_percent", "build_id", "offset", NULL};
    static const char *const folded_columns[] = {"stack", "self", "self_ns", NULL};
    const fw_query_options *options = context->options;
    bool is_tree = options->top_down || options->bottom_up;
    fw_call_request request = {options->bottom_up           ? FW_BOTTOM_UP
                               : is_tree || options->folded ? FW_TOP_DOWN
                                                            : FW_FUNCTIONS_ONLY,
                               context->from_ns, context->to_ns, options->blocked,
                               is_tree || options->folded};
    if (options->has_frame && !narrow_to_frame(context, &request, err))
        return false;
    fw_call_tree tree;
    fw_call_tree_load(&tree, context, &request);
    const fw_output *output = context->output;
    if (tree.is_cut && output->warn)
        output->warn(output->context, "there are too many different stacks, so some are cut "
                                      "short: choose a thread, a name or a range");
    fw_rows_list(
        fw_query_begin(context, options->folded ? folded_columns : tree_columns + !is_tree), NULL);
    (options->folded ? write_folded : is_tree ? write_tree : write_functions)(context, &tree);
    fw_rows_end(&context->rows);
    fw_call_tree_free(&tree);
    return true;
}

static const fw_query_parameter *const parameters[] = {
    &(const fw_query_parameter){"top-down", NULL, "a tree from callers to what they call",
                                FW_PARAMETER_SWITCH, FW_OPTION(top_down)},
    &(const fw_query_parameter){"bottom-up", NULL, "a tree from functions to their callers",
                                FW_PARAMETER_SWITCH, FW_OPTION(bottom_up)},
    &(const fw_query_parameter){"folded", NULL, "a line for each stack, as flame graphs take them",
                                FW_PARAMETER_SWITCH, FW_OPTION(folded)},
    &(const fw_query_parameter){"blocked", NULL, "where threads waited, not where they ran",
                                FW_PARAMETER_SWITCH, FW_OPTION(blocked)},
    &fw_frame_parameter,
    &fw_set_parameter,
    &fw_frames_from_parameter,
    &fw_from_parameter,
    &fw_to_parameter,
    &fw_thread_parameter,
    &fw_name_parameter,
    &fw_limit_parameter,
    NULL};
const fw_query fw_samples_query = {"samples", parameters, false, run};
