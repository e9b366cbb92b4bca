/* The stage in front of the sink for a file that is not in time order. Its memory is bounded.
 *
 *     fw_ordering *ordering = fw_ordering_open(import);   instead of fw_import_begin()
 *     ... read the file, using the import's sink and tables in any order ...
 *     fw_ordering_drain(ordering, &info, take, context);
 *     ... finish whatever `take` was feeding ...
 *     return fw_ordering_close(ordering, err);
 *
 * Events of equal time keep their order. Until the drain, whole spans (FW_EVENT_SPAN) on a thread,
 * fiber or custom track are nested with each other and with begins and ends, the longer first; one
 * that straddles another stays whole, and a `link` becomes a link from inside it. A BEGIN or an END
 * may have tags, and a BEGIN a link. An END with nothing to end is counted in a notice. Watermarks
 * are ignored, and `import->end_ns` is kept up to date. */
#pragma once
#include "formats/common/import.h"

enum { FW_MAX_OPEN_PAIRS = 1 << 18 };

typedef struct fw_ordering fw_ordering;

fw_ordering *fw_ordering_open(fw_import *import);

/* Tags that had no span to go on are counted in a notice. This adds one. */
void fw_ordering_count_stray_tag(fw_ordering *ordering);

/* These are for use before the drain. */

/* Nests the spans of a track that was defined before this stage was opened. */
void fw_ordering_nest(fw_ordering *ordering, uint32_t track);
/* A TAG for the innermost whole span that contains its time, ends included. */
void fw_ordering_tag(fw_ordering *ordering, uint32_t track, const fw_event *tag);
/* A nested BEGIN or END with the hash of its name, or 0. An END whose name no open span has is
 * ignored. */
void fw_ordering_named(fw_ordering *ordering, uint32_t track, const fw_event *event, uint64_t name);
/* A BEGIN or END of a span that may overlap others. An END ends the latest open one of its key, and
 * its own track is not used. The result is a whole span with the BEGIN's thread and link. */
void fw_ordering_keyed(fw_ordering *ordering, uint32_t track, const fw_event *event, uint64_t key);
/* Bytes of the importer's own, to be handed back in time order. */
void fw_ordering_defer(fw_ordering *ordering, int64_t time_ns, const void *bytes, size_t size);

typedef void fw_deferred_taker(void *context, int64_t time_ns, fw_reader bytes);

/* Begins the stream, unless it has begun, and gives it all. If `info->origin_ns` is 0, it becomes
 * the earliest time. From now on, and so in `take`, which may be NULL, events come as any sink
 * wants them. */
void fw_ordering_drain(fw_ordering *ordering, const fw_stream_info *info, fw_deferred_taker *take,
                       void *context);
/* Frees it. Spans that are still open are unfinished. Without a drain, all is thrown away. */
bool fw_ordering_close(fw_ordering *ordering, fw_error *err);
