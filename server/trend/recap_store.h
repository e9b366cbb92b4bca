/* The summaries in a data directory: their files, and the index of those. Any thread may call; only
 * what is called quick is fit for the event loop. */
#pragma once
#include "trend/gist_index.h"

typedef struct fw_recap_store fw_recap_store;
typedef FW_ARRAY(fw_recap_head) fw_recap_heads;

/* Touches no file yet. */
fw_recap_store *fw_recap_store_new(const char *data_directory);
void fw_recap_store_free(fw_recap_store *store);

typedef struct {
    bool (*is_wanted)(void *context, uint64_t id);
    bool (*must_stop)(void *context);
    void *context;
} fw_recap_choice;

/* Takes in the files of earlier runs, and removes those that are unsound or not wanted. */
void fw_recap_store_load(fw_recap_store *store, const fw_recap_choice *choice);

/* Adds or replaces; no reader sees half a file. Only one thread may ask for `synced`. */
bool fw_recap_store_put(fw_recap_store *store, const void *line, size_t size, bool synced,
                        fw_error *err);
/* Quick. The next fw_recap_store_sweep() gives up its place in the index, and an empty folder. */
void fw_recap_store_remove(fw_recap_store *store, uint64_t id);
void fw_recap_store_sweep(fw_recap_store *store);

/* Both quick, and false unless it has the summary of a capture of that size. */
bool fw_recap_store_has(fw_recap_store *store, const fw_overview *overview);
bool fw_recap_store_line(fw_recap_store *store, const fw_overview *overview, fw_buffer *line);

/* Oldest first. The caller frees `items`. */
fw_recap_heads fw_recap_store_list(fw_recap_store *store);
/* As fw_gist_index_get(). */
bool fw_recap_store_gist(fw_recap_store *store, uint64_t id, bool with_zones, fw_packed_gist *gist,
                         fw_error *err);
