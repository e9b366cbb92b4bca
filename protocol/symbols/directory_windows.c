/* There is no libelf or libdw for Windows, so a search finds nothing and says why. */
#include "symbols/directory.h"

void fw_symbol_files_free(fw_symbol_files *files) {
    (void)files;
}

void fw_symbol_files_want(fw_symbol_files *files, const char *build_id) {
    (void)files, (void)build_id;
}

bool fw_symbol_files_search(fw_symbol_files *files, const char *path, fw_error *err) {
    (void)files;
    return fw_fail(err,
                   "cannot read symbols from %s: --symbols reads ELF files, with libdw, which "
                   "Windows lacks. On Linux, 'framewake convert --symbols' puts the names into "
                   "the capture",
                   path);
}

char *fw_symbol_files_name(const fw_symbol_files *files, const char *build_id, uint64_t address) {
    (void)files, (void)build_id, (void)address;
    return NULL;
}
