#include "support/test.h"

#include "base/heap.h"
#include "support/dice.h"

FW_TEST(items_come_by_time_then_rank) {
    fw_dice dice = {1};
    fw_heap heap = {0};
    int64_t times[500];
    for (size_t i = 0; i < FW_COUNT(times); i++) {
        times[i] = (int64_t)fw_dice_below(&dice, 50) - 25;
        fw_heap_push(&heap, times[i], i, &times[i]);
    }
    const int64_t *last = fw_heap_pop(&heap);
    for (size_t i = 1; i < FW_COUNT(times); i++) {
        int64_t promised = fw_heap_next_time(&heap);
        const int64_t *next = fw_heap_pop(&heap);
        assert_int_equal(*next, promised);
        assert_true(*next > *last || (*next == *last && next > last));
        last = next;
    }
    assert_null(fw_heap_pop(&heap));
    assert_int_equal(fw_heap_next_time(&heap), INT64_MAX);
    free(heap.items);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(items_come_by_time_then_rank)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
