/* An .etl file, through every part of the decoder to a stream that must be valid. */
#include "formats/etw/import.h"
#include "formats/etw/providers.h"
#include "support/etl_files.h"
#include "support/fuzz.h"
#include "support/imported.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fw_import_quietly(&fw_etl_importer, data, size);
    return 0;
}

/* Every id, count and key in it is 0 or 1, so the events of a seed refer to each other. */
static fw_reader ones(size_t size, size_t stride) {
    static uint8_t bytes[112];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = i % stride == 0;
    return fw_reader_of(bytes, size);
}

static void make_room(fw_test_etl *etl, unsigned flags) {
    if (etl->records.size > FW_TEST_ETL_BUFFER_BYTES - 300)
        fw_test_etl_flush(etl, 1, flags);
}

static void add_kernel(fw_test_etl *etl, size_t stride, unsigned flags) {
    static const struct {
        uint8_t group, opcode, version, size;
    } events[] = {
        {3, 3, 4, 80},     {5, 3, 3, 80},     {5, 72, 2, 16},   {3, 10, 3, 64},  {5, 50, 2, 8},
        {5, 36, 2, 24},    {5, 37, 2, 104},   {15, 73, 3, 12},  {15, 46, 2, 16}, {0x18, 32, 2, 32},
        {0x18, 38, 2, 24}, {0x18, 35, 2, 24}, {0x14, 2, 3, 64}, {5, 2, 3, 72},   {3, 2, 4, 80},
    };
    for (size_t i = 0; i < FW_COUNT(events); i++) {
        fw_test_etl_kernel(etl, (int64_t)i, events[i].group, events[i].opcode, events[i].version,
                           ones(events[i].size, stride));
        make_room(etl, flags);
    }
}

static void add_graphics(fw_test_etl *etl, size_t stride, unsigned flags) {
    fw_etw_record event = {.version = 1, .pid = 1, .tid = 1};
    for (size_t p = 0; p < FW_ETW_GRAPHICS_PROVIDERS; p++) {
        const fw_etw_provider *provider = &fw_etw_graphics_providers[p];
        event.provider = provider->guid;
        for (size_t i = 0; i < FW_MAX(provider->id_count, 1); i++, event.ticks++) {
            event.id = provider->id_count ? provider->ids[i] : 0;
            event.payload = provider->id_count ? ones(64, stride)
                                               : FW_BYTES("[Compositor] Before wait query\0");
            fw_test_etl_event(etl, &event);
            make_room(etl, flags);
        }
    }
}

static void add_tracelogging(fw_test_etl *etl, size_t stride, unsigned flags) {
    for (uint8_t opcode = 0; opcode < 3; opcode++) {
        fw_test_etl_event(etl,
                          &(fw_etw_record){
                              .opcode = opcode,
                              .pid = 1,
                              .tid = 1,
                              .ticks = opcode,
                              .payload = ones(64, stride),
                              .schema = FW_BYTES("\0E\0s\0\xd8\2t\0\1n\0\x27\2\0f\0\x11i\0\x13"),
                              .traits = FW_BYTES("P\0"),
                          });
        make_room(etl, flags);
    }
}

int LLVMFuzzerInitialize(FW_FUZZ_ARGUMENTS) {
    void (*const makers[])(fw_test_etl *, size_t, unsigned) = {add_kernel, add_graphics,
                                                               add_tracelogging};
    for (size_t i = 0; i < 3 * FW_COUNT(makers); i++) {
        unsigned flags = i % 3 == 2 ? FW_TEST_ETL_COMPRESSED : 0;
        fw_test_etl etl = fw_test_etl_new();
        makers[i / 3](&etl, i % 3 ? 4 : 8, flags);
        fw_test_etl_flush(&etl, 2, flags);
        FW_REQUIRE(fw_import_quietly(&fw_etl_importer, etl.file.data, etl.file.size));
        fw_fuzz_seed(*argv, etl.file.data, etl.file.size);
        fw_test_etl_free(&etl);
    }
    return 0;
}
