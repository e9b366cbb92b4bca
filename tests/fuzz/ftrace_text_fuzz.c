/* ftrace's text in any wrapper, through the decoder to a stream that must be valid. */
#include "formats/ftrace/importers.h"
#include "support/fuzz.h"
#include "support/imported.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fw_ftrace_text_importer.probe(fw_reader_of(data, size));
    fw_import_quietly(&fw_ftrace_text_importer, data, size);
    return 0;
}
