/* A raw ftrace page, through the decoder and the encoder to a stream that must be valid. */
#include "formats/ftrace/decoder.h"
#include "support/ftrace_pages.h"
#include "support/fuzz.h"
#include "support/receiver.h"

static fw_ftrace_formats *formats;

static uint32_t process_of(void *table, const fw_ftrace_task *task, int64_t time_ns) {
    return fw_process_set(table, &(fw_process_def){0, task->tid, task->comm, time_ns, true});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fw_receiver *receiver = fw_receiver_new();
    fw_board board = {receiver->sink};
    fw_thread_table table = {&board};
    fw_ftrace_decoder *decoder =
        fw_ftrace_decoder_new(&(fw_ftrace_decoder_options){&table, 0, true, process_of, &table});
    fw_ftrace_page *page = fw_ftrace_page_new(formats, 0);
    int64_t missed;
    if (fw_ftrace_page_load(page, data, size, &missed) && missed > 0)
        fw_ftrace_lost(decoder, &(fw_ftrace_loss){.count = (uint64_t)missed}, 0);
    size_t events = 0;
    for (fw_ftrace_event event; fw_ftrace_page_next(page, &event);) {
        FW_REQUIRE(++events <= size / 8);
        fw_ftrace_decode(decoder, &event);
        fw_threads_forget(&table, event.time_ns);
    }
    receiver->sink->ops->finish(receiver->sink, 0, "");
    fw_ftrace_page_free(page);
    fw_ftrace_decoder_free(decoder);
    fw_threads_free(&table);
    fw_board_free(&board);
    fw_receiver_free(receiver);
    return 0;
}

int LLVMFuzzerInitialize(FW_FUZZ_ARGUMENTS) {
    formats = fw_test_formats_new(fw_test_header_page);
    fw_buffer page = {0};
    fw_make_sample_page(&page);
    fw_fuzz_seed(*argv, page.data, page.size);
    fw_buffer_free(&page);
    return 0;
}
