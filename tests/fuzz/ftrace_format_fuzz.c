/* A byte that says which of ftrace's format files follows, then its text. A good page is read with
 * whatever is accepted. */
#include "support/ftrace_pages.h"
#include "support/fuzz.h"

enum { HEADER_PAGE = FW_TEST_FORMATS };
static fw_buffer sample;

static void read_sample(fw_ftrace_formats *formats) {
    fw_ftrace_page *page = fw_ftrace_page_new(formats, 0);
    int64_t missed;
    fw_ftrace_page_load(page, sample.data, sample.size, &missed);
    for (fw_ftrace_event event; fw_ftrace_page_next(page, &event);)
        FW_REQUIRE(!event.subject.comm[FW_COMM_BYTES - 1]);
    fw_ftrace_page_free(page);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size)
        return 0;
    size_t file = data[0] % (HEADER_PAGE + 1);
    fw_buffer copy = {0};
    fw_put_bytes(&copy, data + 1, size - 1);
    const char *text = fw_buffer_text(&copy);
    fw_error err;
    fw_ftrace_formats *formats =
        fw_ftrace_formats_new(file == HEADER_PAGE ? text : fw_test_header_page, &err);
    size_t kind = file % FW_TEST_FORMATS;
    if (formats && fw_ftrace_formats_add(formats, file == kind ? text : fw_test_formats[kind]))
        read_sample(formats);
    fw_ftrace_formats_free(formats);
    fw_buffer_free(&copy);
    return 0;
}

int LLVMFuzzerInitialize(FW_FUZZ_ARGUMENTS) {
    fw_make_sample_page(&sample);
    fw_buffer seed = {0};
    for (size_t file = 0; file <= HEADER_PAGE; file++, seed.size = 0) {
        fw_put_u8(&seed, (uint8_t)file);
        fw_put_text(&seed, file == HEADER_PAGE ? fw_test_header_page : fw_test_formats[file]);
        fw_fuzz_seed(*argv, seed.data, seed.size);
    }
    fw_buffer_free(&seed);
    return 0;
}
