/* CodeXL's text, through the importer to a stream that must be valid. */
#include "formats/codexl/codexl.h"
#include "support/fuzz.h"
#include "support/imported.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fw_codexl_importer.probe(fw_reader_of(data, size));
    fw_import_quietly(&fw_codexl_importer, data, size);
    return 0;
}
