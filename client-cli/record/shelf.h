/* A flight recorder's triggered saves on disk: numbered after its output, within a cap. */
#pragma once
#include "shell/draft.h"

typedef struct {
    char *path;
    uint64_t bytes;
} fw_shelved;

/* Set the first two fields, and zero the rest. */
typedef struct {
    const fw_draft *output;
    uint64_t max_bytes;
    FW_ARRAY(fw_shelved) saves; /* Oldest first. */
    uint64_t bytes;
    unsigned last_number;
} fw_shelf;

/* For run.fwc, the first of run-001.fwc, run-002.fwc... that is free. The caller frees it. */
char *fw_shelf_next_path(fw_shelf *shelf);
/* Removes the oldest of its own saves until this much more fits, or none is left. */
void fw_shelf_make_room(fw_shelf *shelf, uint64_t bytes);
void fw_shelf_add(fw_shelf *shelf, const char *path, uint64_t bytes);
/* The files stay. */
void fw_shelf_free(fw_shelf *shelf);
