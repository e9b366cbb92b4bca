/* trace.dat, through the decoder to a stream that must be valid. */
#include "formats/ftrace/dat_header.h"
#include "formats/ftrace/importers.h"
#include "support/ftrace_pages.h"
#include "support/fuzz.h"
#include "support/imported.h"

enum { PAGE_BYTES = 512, PARTS = 6, FIRST_PART = 16, BUFFER = 3, SECTION_HEADER_BYTES = 16 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fw_import_quietly(&fw_trace_dat_importer, data, size);
    return 0;
}

static void put_label(fw_buffer *out, const char *text) {
    fw_put_bytes(out, text, strlen(text) + 1);
}

static void put_block(fw_buffer *out, const char *text, size_t width) {
    fw_put_fixed(out, strlen(text), width);
    fw_put_text(out, text);
}

static void put_part(fw_buffer *out, unsigned part) {
    if (part == 0) {
        put_label(out, "header_page");
        put_block(out, fw_test_header_page, 8);
        put_label(out, "header_event");
        put_block(out, "", 8);
    } else if (part == 1) {
        fw_put_fixed(out, FW_TEST_FORMATS, 4);
        for (size_t i = 0; i < FW_TEST_FORMATS; i++)
            put_block(out, fw_test_formats[i], 8);
    } else {
        static const char *const texts[] = {"", "", "0x10 : \"%s %d\\n\"\n", "500 game\n"};
        put_block(out, texts[part - 2], part == PARTS - 1 ? 8 : 4);
    }
}

static void put_option(fw_buffer *out, unsigned id, const char *text) {
    fw_put_fixed(out, id, 2);
    put_block(out, text, 4);
}

static void put_options(fw_buffer *out) {
    put_option(out, 1, "0x10");
    put_option(out, 4, "local [mono]");
    put_option(out, 5, "Linux kit 6.1 x86_64");
    put_option(out, 32, "501 500\n");
}

static void begin(fw_buffer *out, const char *version) {
    out->size = 0;
    fw_put_text(out, FW_DAT_MAGIC);
    put_label(out, version);
    fw_put_fixed(out, 8 << 8, 2);
    fw_put_fixed(out, PAGE_BYTES, 4);
}

static void make_version_6(fw_buffer *out, const fw_buffer *page) {
    begin(out, "6");
    for (unsigned part = 0; part < PARTS; part++)
        put_part(out, part);
    fw_put_fixed(out, 1, 4);
    put_label(out, "options  ");
    put_options(out);
    fw_put_fixed(out, 0, 2);
    put_label(out, "flyrecord");
    fw_put_fixed(out, out->size + 16, 8);
    fw_put_fixed(out, page->size, 8);
    fw_put_bytes(out, page->data, page->size);
}

static size_t begin_section(fw_buffer *out, unsigned id) {
    fw_put_fixed(out, id, 8);
    fw_put_fixed(out, 0, 8);
    return out->size - SECTION_HEADER_BYTES;
}

static void put_place(fw_buffer *out, unsigned id, size_t size, size_t offset) {
    fw_put_fixed(out, id, 2);
    fw_put_fixed(out, size, 4);
    fw_put_fixed(out, offset, 8);
}

static void make_version_7(fw_buffer *out, const fw_buffer *page) {
    begin(out, "7");
    put_label(out, "zstd");
    put_label(out, "");
    size_t link = out->size, places[PARTS];
    fw_put_fixed(out, 0, 8);
    for (unsigned part = 0; part < PARTS; part++) {
        places[part] = begin_section(out, FIRST_PART + part);
        put_part(out, part);
    }
    size_t data = begin_section(out, BUFFER);
    fw_put_bytes(out, page->data, page->size);
    fw_store_le(out->data + link, out->size, 8);
    begin_section(out, 0);
    put_options(out);
    for (unsigned part = 0; part < PARTS; part++)
        put_place(out, FIRST_PART + part, 8, places[part]);
    put_place(out, BUFFER, 38, data);
    fw_put_fixed(out, 0, 2); /* No name, and no clock. */
    fw_put_fixed(out, PAGE_BYTES, 4);
    fw_put_fixed(out, 1, 8); /* One CPU, of number 0. */
    fw_put_fixed(out, data + SECTION_HEADER_BYTES, 8);
    fw_put_fixed(out, page->size, 8);
    put_place(out, 0, 8, 0);
}

int LLVMFuzzerInitialize(FW_FUZZ_ARGUMENTS) {
    fw_buffer page = {0}, file = {0};
    fw_make_sample_page(&page);
    for (int version = 6; version <= 7; version++) {
        (version == 6 ? make_version_6 : make_version_7)(&file, &page);
        FW_REQUIRE(fw_import_quietly(&fw_trace_dat_importer, file.data, file.size));
        fw_fuzz_seed(*argv, file.data, file.size);
    }
    fw_buffer_free(&page);
    fw_buffer_free(&file);
    return 0;
}
