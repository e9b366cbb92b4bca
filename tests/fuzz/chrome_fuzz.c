/* Chrome JSON, through the ordering stage to a stream that must be valid. */
#include "formats/chrome/chrome.h"
#include "support/fuzz.h"
#include "support/imported.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fw_chrome_importer.probe(fw_reader_of(data, size));
    fw_import_quietly(&fw_chrome_importer, data, size);
    return 0;
}
