/* What the sources that read perf share: its threads in the scene's table, and its refusals. */
#pragma once
#include "sources/source.h"
#include "system/perf.h"

/* Adds the thread, and its process, if no source has seen it yet. NULL for tid 0. */
fw_thread *fw_perf_thread(fw_scene *scene, uint32_t pid, uint32_t tid, int64_t time_ns);
/* Keeps the table up to date from FORK, COMM and EXIT records, unless ftrace does. */
void fw_perf_follow_threads(fw_scene *scene, const fw_perf_record *record);

/* For a source's `check`. */
bool fw_perf_check(struct perf_event_attr event, fw_obstacle *obstacle);
/* Tells the scene that `what` cannot be recorded. The cause is in errno. */
void fw_perf_report(fw_scene *scene, const char *what);
