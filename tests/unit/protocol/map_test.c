#include "support/test.h"

#include "base/map.h"
#include "support/dice.h"

enum { KEYS = 300 };

static void assert_same(const fw_map *map, const uint64_t *expected, unsigned shift) {
    size_t present = 0, visited = 0;
    for (uint64_t key = 0; key < KEYS; key++) {
        assert_int_equal(fw_map_number(map, key << shift), expected[key]);
        present += expected[key] != 0;
    }
    FW_MAP_EACH(slot, map) {
        assert_int_equal(slot->number, expected[slot->key >> shift]);
        visited++;
    }
    assert_int_equal(map->count, present);
    assert_int_equal(visited, present);
}

FW_TEST(a_map_agrees_with_an_array) {
    fw_dice dice = {3};
    for (unsigned shift = 0; shift <= 54; shift += 18) {
        uint64_t expected[KEYS] = {0};
        fw_map map = {0};
        for (int step = 0; step < 5000; step++) {
            if (step % 50 == 0)
                assert_same(&map, expected, shift);
            uint64_t key = fw_dice_below(&dice, KEYS);
            expected[key] = fw_dice_below(&dice, 3);
            fw_map_set_number(&map, key << shift, expected[key]);
        }
        fw_map_free(&map);
    }
}

FW_TEST(chained_text_keys_keep_their_parts_apart) {
    assert_int_not_equal(fw_hash_text(fw_hash_text(0, "ab"), "c"),
                         fw_hash_text(fw_hash_text(0, "a"), "bc"));
    assert_int_equal(fw_hash_text(5, NULL), fw_hash_text(5, ""));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_agrees_with_an_array),
        cmocka_unit_test(chained_text_keys_keep_their_parts_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
