#include "symbols/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>

#include "symbols/binary.h"

void fw_symbol_files_free(fw_symbol_files *files) {
    FW_MAP_EACH(slot, &files->found) {
        fw_binary_close(slot->pointer);
    }
    fw_map_free(&files->found);
    fw_map_free(&files->wanted);
}

void fw_symbol_files_want(fw_symbol_files *files, const char *build_id) {
    if (*build_id)
        fw_map_set_number(&files->wanted, fw_hash_text(0, build_id), 1);
}

static void consider(fw_symbol_files *files, const char *path) {
    fw_binary *binary = fw_binary_open(open(path, O_RDONLY | O_CLOEXEC), path);
    uint64_t key = fw_hash_text(0, fw_binary_build_id(binary));
    fw_binary *earlier = fw_map_pointer(&files->found, key);
    /* The stripped file often lies beside its symbols, and has the same id. */
    if (fw_map_number(&files->wanted, key) && (!earlier || !fw_binary_has_all_names(earlier))) {
        fw_map_set_pointer(&files->found, key, binary);
        binary = earlier;
    }
    fw_binary_close(binary);
}

bool fw_symbol_files_search(fw_symbol_files *files, const char *path, fw_error *err) {
    FTS *walk =
        fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    int cause = walk ? 0 : errno;
    for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
        struct stat status;
        if (entry->fts_level == FTS_ROOTLEVEL && entry->fts_errno)
            cause = entry->fts_errno;
        else if (stat(entry->fts_path, &status) == 0 && S_ISREG(status.st_mode))
            consider(files, entry->fts_path);
    }
    if (walk)
        fts_close(walk);
    return !cause || fw_fail(err, "cannot read symbols from %s: %s", path, strerror(cause));
}

char *fw_symbol_files_name(const fw_symbol_files *files, const char *build_id, uint64_t address) {
    fw_binary *binary = fw_map_pointer(&files->found, fw_hash_text(0, build_id));
    uint64_t start;
    return binary ? fw_binary_function(binary, address, &start) : NULL;
}
