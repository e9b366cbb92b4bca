/* Debug annotations as tags. What nests is flattened, to `outer.inner` and `list[0]`. */
#pragma once
#include "formats/perfetto/sequence.h"
#include "model/limits.h"

enum { FW_MAX_ANNOTATION_DEPTH = 8 };

/* Its text lasts as long as the packet. */
typedef struct {
    fw_tag items[FW_MAX_EVENT_TAGS];
    size_t count;
    fw_event restored; /* The fields that our own export wrote as annotations. */
    uint64_t lost;
    char pointers[FW_MAX_EVENT_TAGS][sizeof "18446744073709551615"];
} fw_annotations;

void fw_annotations_read(fw_annotations *tags, fw_perfetto *trace, const fw_perfetto_packet *packet,
                         bool is_marked);
const char *fw_annotation_name(const fw_perfetto_sequence *sequence,
                               const Pf__DebugAnnotation *annotation);
