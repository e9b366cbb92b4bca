/* What the parts of the FXT importer share. */
#pragma once
#include "formats/common/ordering.h"
#include "model/limits.h"

enum {
    FW_FXT_WORD = 8,
    FW_FXT_MAX_ARGUMENTS = 15,
    FW_FXT_MAX_TABLE_BYTES = 64 << 20,
    FW_FXT_ENTRY_BYTES = 64, /* What any entry of a table costs, beyond its contents. */
};

typedef struct {
    uint64_t pid, tid;
} fw_fxt_koids;

typedef struct {
    fw_map strings, threads; /* By index. */
    uint64_t ticks_per_second;
    int64_t latest_ns;
} fw_fxt_provider;

typedef struct {
    fw_import *import;
    fw_ordering *ordering;
    bool is_big_endian;
    fw_map providers;
    fw_fxt_provider *provider;
    fw_map labels;       /* Of pointers, by process and address. */
    fw_map async_tracks; /* Of the async spans that are open. */
    fw_map cpus, programs, modules;
    uint32_t cpu_count, unknown_process;
    FW_ARRAY(struct fw_fxt_blob *) blobs;
    fw_map blobs_by_name;
    size_t table_bytes, blob_bytes;
    uint64_t damaged, unknown, undefined, refused, blobs_left_out;

    /* The record that is being read. */
    uint64_t header;
    fw_reader in;
    size_t text_count;
    char texts[2 * FW_FXT_MAX_ARGUMENTS + 2][FW_MAX_TEXT_BYTES + 1];
} fw_fxt;

typedef struct {
    size_t count;
    struct {
        const char *name;
        fw_value value;
        uint64_t bits; /* Of a whole number, a pointer or a koid. */
    } items[FW_FXT_MAX_ARGUMENTS];
} fw_fxt_arguments;

/* Both ends are included, as in the format's definition. */
static inline uint32_t fw_fxt_bits(uint64_t word, unsigned first, unsigned last) {
    return (uint32_t)(word >> first & ((UINT64_C(2) << (last - first)) - 1));
}

static inline uint32_t fw_fxt_field(const fw_fxt *fxt, unsigned first, unsigned last) {
    return fw_fxt_bits(fxt->header, first, last);
}

/* fields.c. These consume the record; an overrun sets `in.failed`. Text lasts until the next one.
 */
uint64_t fw_fxt_word(fw_fxt *fxt);
int64_t fw_fxt_time(fw_fxt *fxt);
fw_reader fw_fxt_bytes(fw_fxt *fxt, size_t size);
const char *fw_fxt_text(fw_fxt *fxt, size_t size);
const char *fw_fxt_string(fw_fxt *fxt, uint32_t reference);
fw_fxt_koids fw_fxt_koids_of(fw_fxt *fxt, uint32_t reference);
void fw_fxt_read_arguments(fw_fxt *fxt, uint32_t count, uint64_t pid, fw_fxt_arguments *out);
/* NULL if there is none of that name. */
const uint64_t *fw_fxt_argument(const fw_fxt_arguments *arguments, const char *name);
fw_value fw_fxt_text_value(const char *text);

/* tables.c */
/* Whether the tables may grow by an entry of this size. If not, the record counts as refused. */
bool fw_fxt_has_room(fw_fxt *fxt, size_t size);
void fw_fxt_select_provider(fw_fxt *fxt, uint32_t id);
uint32_t fw_fxt_process(fw_fxt *fxt, uint64_t pid);
/* `pid` is NULL if the record does not say. Gives NULL past the limit. */
fw_thread *fw_fxt_thread(fw_fxt *fxt, const uint64_t *pid, uint64_t tid, int64_t time_ns);
void fw_fxt_finish_threads(fw_fxt *fxt);
void fw_fxt_free_tables(fw_fxt *fxt);
void fw_fxt_on_metadata(fw_fxt *fxt);
void fw_fxt_on_tick_rate(fw_fxt *fxt);
void fw_fxt_on_string(fw_fxt *fxt);
void fw_fxt_on_thread(fw_fxt *fxt);
void fw_fxt_on_userspace_object(fw_fxt *fxt);
void fw_fxt_on_kernel_object(fw_fxt *fxt);

/* events.c */
void fw_fxt_on_event(fw_fxt *fxt);
void fw_fxt_on_log(fw_fxt *fxt);
void fw_fxt_on_blob(fw_fxt *fxt);
void fw_fxt_on_large(fw_fxt *fxt);
/* Frees them too. */
void fw_fxt_give_blobs(fw_fxt *fxt);

/* kernel.c */
void fw_fxt_on_scheduling(fw_fxt *fxt);
void fw_fxt_on_profiler(fw_fxt *fxt);
fw_deferred_taker fw_fxt_take_deferred;
void fw_fxt_free_kernel(fw_fxt *fxt);
