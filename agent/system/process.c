#include "system/process.h"

#include <string.h>
#include <uv.h>

#include "base/text.h"

enum { MAX_LISTED = 8, MAX_ANCESTORS = 64 };

/* On Linux too, since Wine's programs have Windows paths. */
const char *fw_program_name(const char *path) {
    const char *name = fw_base_name(path), *backslash = strrchr(name, '\\');
    return backslash ? backslash + 1 : name;
}

static bool has_name(uint32_t pid, const char *wanted) {
    fw_process_status status;
    return pid != (uint32_t)uv_os_getpid() && fw_process_status_of(pid, &status) &&
           !status.is_zombie && !status.is_kernel && fw_process_answers_to(&status, wanted);
}

/* A launcher script often has its game's name, and its subshells always have its own. */
static bool has_ancestor_named(uint32_t pid, const char *name) {
    fw_process_status status;
    for (int depth = 0; depth < MAX_ANCESTORS && fw_process_status_of(pid, &status); depth++) {
        pid = status.parent;
        if (has_name(pid, name))
            return true;
    }
    return false;
}

void fw_find_processes(const char *name, fw_id_list *pids) {
    size_t kept = 0;
    name = fw_program_name(name);
    fw_list_pids(pids);
    for (size_t i = 0; i < pids->count; i++)
        if (has_name(pids->items[i], name) && !has_ancestor_named(pids->items[i], name))
            pids->items[kept++] = pids->items[i];
    pids->count = kept;
}

bool fw_find_process(const char *name, uint32_t *pid, fw_error *err) {
    fw_id_list pids = {0};
    fw_buffer matches = {0};
    fw_find_processes(name, &pids);
    size_t count = pids.count;
    for (size_t i = 0; i < FW_MIN(count, MAX_LISTED); i++) {
        *pid = pids.items[i];
        fw_put_format(&matches, "%s%u", matches.size ? ", " : "", *pid);
    }
    if (count == 0)
        fw_error_set(err, "no running process is named '%s'", name);
    else if (count > 1)
        fw_error_set(err, "%zu processes are named '%s' (%s%s): choose one with --pid", count, name,
                     fw_buffer_text(&matches), count > MAX_LISTED ? ", ..." : "");
    fw_buffer_free(&matches);
    free(pids.items);
    return count == 1;
}
