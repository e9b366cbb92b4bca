/* Turns ETW events into a sink's records, with built-in layouts and no call to Windows. Each
 * logger's events come in time order; two loggers' may be a second or two apart. */
#pragma once
#include "formats/etw/record.h"
#include "model/threads.h"

/* A loaded module, as its events describe it. */
typedef struct {
    const char *path;
    uint64_t base, size;
    uint32_t checksum, link_time;
} fw_etw_image;

typedef struct {
    fw_thread_table *threads;
    fw_etw_clock clock;
    uint32_t os_build;
    /* Optional. A process for which this gives false is a bystander: its threads appear only where
     * they meet the others, and its samples, presents and messages are left out. */
    bool (*is_recorded)(void *context, uint32_t pid);
    /* Optional. Names the function at this offset in the image, and gives where it starts. The name
     * is valid until the next call; NULL if it is not known. */
    const char *(*name_function)(void *context, const fw_etw_image *image, uint64_t offset,
                                 uint64_t *start);
    /* Optional. Takes the presents in place of the decoder's own frame sets. */
    void (*on_present)(void *context, uint32_t pid, const char *set, int64_t time_ns);
    void *context;
} fw_etw_options;

typedef struct fw_etw_decoder fw_etw_decoder;

fw_etw_decoder *fw_etw_decoder_new(const fw_etw_options *options);
void fw_etw_decoder_free(fw_etw_decoder *decoder);

void fw_etw_decode(fw_etw_decoder *decoder, const fw_etw_record *record);
/* A gap; `count` is 0 if it is not known. What was open is no longer matched. */
void fw_etw_lost(fw_etw_decoder *decoder, int64_t begin_ns, int64_t end_ns, uint64_t count,
                 const char *reason);
/* Gives what it still holds, and its notices. Returns how many frames there were, of any set. */
uint64_t fw_etw_finish(fw_etw_decoder *decoder, int64_t time_ns);
