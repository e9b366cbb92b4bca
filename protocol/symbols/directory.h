/* Finds files with symbols by their build id, whatever their names and however they are filed. */
#pragma once
#include "base/error.h"
#include "base/map.h"

/* Zeroed, it is empty and wants nothing. */
typedef struct {
    fw_map wanted, found; /* By build id. */
} fw_symbol_files;

void fw_symbol_files_free(fw_symbol_files *files);

void fw_symbol_files_want(fw_symbol_files *files, const char *build_id);
/* `path` is a directory, searched with all that is under it, or one file. */
bool fw_symbol_files_search(fw_symbol_files *files, const char *path, fw_error *err);
/* The caller frees the result. NULL if no file that was found names this address. */
char *fw_symbol_files_name(const fw_symbol_files *files, const char *build_id, uint64_t address);
