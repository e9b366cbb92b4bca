#include <string.h>

#include "base/units.h"
#include "query/context.h"
#include "query/event_order.h"

const fw_query_parameter
    fw_from_parameter = {"from", "T", "start of the range, from the start of the capture"},
    fw_to_parameter = {"to", "T", "end of the range"},
    fw_thread_parameter = {"thread", "NAME", "only threads of this name or tid"},
    fw_name_parameter = {"name", "TEXT", "only names that contain this, in any case"},
    fw_kind_parameter = {"kind", "KIND",
                         "only these: zone, gpu, instant, counter, switch, wakeup, sample, gap"},
    fw_set_parameter = {"set", "NAME", "a frame set other than the default"},
    fw_frames_from_parameter = {"frames-from", "ZONE", "take frames from this repeating zone"},
    fw_all_parameter = {"all", NULL, "also the threads of other programs that met the game"},
    fw_summary_parameter = {"summary", NULL, "leave out the list of frames"},
    fw_limit_parameter = {"limit", "N", "at most this many rows"};

static bool set_switch(bool *option, const char *value, fw_error *err) {
    *option = !value || !*value || strcmp(value, "1") == 0 || strcmp(value, "true") == 0;
    return *option || strcmp(value, "0") == 0 || strcmp(value, "false") == 0 ||
           fw_fail(err, "it takes no value");
}

static bool set_time(bool *has, int64_t *ns, const char *value, fw_error *err) {
    *has = true;
    return fw_parse_time(value, ns, err);
}

static bool set_value(const fw_query_parameter *parameter, fw_query_options *options,
                      const char *value, fw_error *err) {
    if (!parameter->value)
        return set_switch(parameter == &fw_all_parameter ? &options->all : &options->summary, value,
                          err);
    if (!value || !*value)
        return fw_fail(err, "it needs a value");
    if (parameter == &fw_from_parameter)
        return set_time(&options->has_from, &options->from_ns, value, err);
    if (parameter == &fw_to_parameter)
        return set_time(&options->has_to, &options->to_ns, value, err);
    if (parameter == &fw_limit_parameter)
        return (fw_parse_count(value, UINT64_MAX, &options->limit) && options->limit) ||
               fw_fail(err, "'%s' is not a whole number from 1 up", value);
    uint32_t kinds;
    if (parameter == &fw_kind_parameter && !fw_parse_item_kinds(value, &kinds, err))
        return false;
    *(parameter == &fw_kind_parameter     ? &options->kind
      : parameter == &fw_thread_parameter ? &options->thread
      : parameter == &fw_name_parameter   ? &options->name
      : parameter == &fw_set_parameter    ? &options->set
                                          : &options->frames_from) = value;
    return true;
}

static bool options_agree(const fw_query_options *options, fw_error *err) {
    if (options->has_from && options->has_to && options->from_ns >= options->to_ns)
        return fw_fail(err, "the range is empty: `from` must be before `to`");
    return !options->set || !options->frames_from ||
           fw_fail(err, "frames come from `set` or from `frames-from`, not from both");
}

bool fw_query_set(const fw_query *query, fw_query_options *options, const char *parameter,
                  const char *value, fw_error *err) {
    for (const fw_query_parameter *const *known = query->parameters; *known; known++) {
        if (strcmp((*known)->name, parameter) != 0)
            continue;
        if (set_value(*known, options, value, err))
            return options_agree(options, err);
        fw_error_prefix(err, parameter);
        return false;
    }
    return fw_fail(err, "%s has no option '%s'", query->name, parameter);
}
