/* The same bytes as a perf record, and as an unwinder's answers. */
#include "sources/sampling/messages.h"
#include "sources/sampling/sample.h"
#include "support/fuzz.h"
#include "support/receiver.h"

static void read_as_record(const uint8_t *data, size_t size) {
    fw_perf_record record;
    fw_sample sample;
    fw_stack_copy stack;
    fw_area area, again;
    if (!fw_perf_parse(data, size, &record))
        return;
    if (fw_sample_parse(record.body, &sample) && fw_sample_stack(sample.state, &stack))
        FW_REQUIRE(stack.bytes >= data && stack.bytes + stack.size <= data + size);
    if (!fw_mapping_of_record(record.body, &area))
        return;
    FW_REQUIRE(fw_mapping_path_length(&area) <= strlen(area.path));
    fw_buffer message = {0};
    fw_put_mapping(&message, FW_UNWIND_MAP, &area);
    fw_reader in = fw_reader_of(message.data, message.size), body;
    fw_unwind_kind kind;
    FW_REQUIRE(fw_unwind_next(&in, &kind, &body) && fw_read_mapping(body, &again));
    FW_REQUIRE(again.end == area.end && strncmp(again.path, area.path, FW_MAX_TEXT_BYTES) == 0);
    fw_buffer_free(&message);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_as_record(data, size);
    fw_receiver *receiver = fw_receiver_new();
    fw_board board = {receiver->sink};
    fw_unwind_answers answers = {&board};
    fw_reader in = fw_reader_of(data, size);
    for (fw_event event = {FW_EVENT_SAMPLE}; fw_unwind_next_stack(&answers, &in, &event);)
        for (size_t i = 0; i < event.stack_depth; i++)
            FW_REQUIRE(event.stack[i] >= 1 && event.stack[i] <= board.symbols.count);
    receiver->sink->ops->finish(receiver->sink, 0, "");
    free(answers.symbols.items);
    fw_board_free(&board);
    fw_receiver_free(receiver);
    return 0;
}

int LLVMFuzzerInitialize(FW_FUZZ_ARGUMENTS) {
    fw_buffer seed = {0};
    fw_put_unwound_symbol(&seed, &(fw_symbol_def){0, "main", "/opt/game", "b1d", 0x1040});
    size_t begun = fw_unwind_begin(&seed, FW_UNWIND_STACK);
    fw_put_fixed(&seed, 1, 3);
    fw_unwind_end(&seed, begun);
    fw_fuzz_seed(*argv, seed.data, seed.size);
    seed.size = 0;
    fw_put_fixed(&seed, PERF_RECORD_SAMPLE, 8);
    for (int i = 0; i < 48; i++)
        fw_put_fixed(&seed, 8, 8);
    fw_fuzz_seed(*argv, seed.data, seed.size);
    fw_buffer_free(&seed);
    return 0;
}
