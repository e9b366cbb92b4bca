#include "support/dice.h"

#include "base/map.h"

uint64_t fw_dice_bits(fw_dice *dice) {
    dice->state = fw_hash_number(1, dice->state);
    return dice->state;
}

uint32_t fw_dice_below(fw_dice *dice, uint32_t bound) {
    return (uint32_t)(fw_dice_bits(dice) % bound);
}

uint64_t fw_dice_sized(fw_dice *dice, unsigned max_bits) {
    unsigned bits = fw_dice_below(dice, max_bits + 1);
    return bits ? fw_dice_bits(dice) >> (64 - bits) : 0;
}
