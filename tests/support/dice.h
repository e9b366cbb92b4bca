/* Seeded random numbers for property tests: the same on every run and every machine. */
#pragma once
#include <stdint.h>

typedef struct {
    uint64_t state; /* The seed, at first. */
} fw_dice;

uint64_t fw_dice_bits(fw_dice *dice);
/* From 0 to `bound` - 1. */
uint32_t fw_dice_below(fw_dice *dice, uint32_t bound);
/* Of up to `max_bits` bits, each length as likely as another, so that small values are common. */
uint64_t fw_dice_sized(fw_dice *dice, unsigned max_bits);
