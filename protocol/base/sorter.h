/* Sorts records by time, then rank, then order of arrival. What does not fit in its memory goes
 * through a nameless file. */
#pragma once
#include "base/error.h"
#include "base/reader.h"

typedef struct fw_sorter fw_sorter;

/* `scratch_directory` is borrowed, and may be NULL. */
fw_sorter *fw_sorter_new(const char *scratch_directory, size_t memory_bytes);
void fw_sorter_free(fw_sorter *sorter);

/* Not after the first fw_sorter_next(). */
void fw_sorter_add(fw_sorter *sorter, int64_t time, uint64_t rank, const void *bytes, size_t size);
/* The record is valid until the next call. False at the end, and after a failure. */
bool fw_sorter_next(fw_sorter *sorter, int64_t *time, fw_reader *record);
/* False, with `err` set, if records were lost because the file could not be written or read. */
bool fw_sorter_check(const fw_sorter *sorter, fw_error *err);
