/* Finds what a mistyped word was meant to be. */
#pragma once
#include <stddef.h>

typedef struct {
    const char *typed;
    const char *best; /* NULL until a candidate is near enough. */
    size_t distance;
} fw_suggestion;

void fw_suggest(fw_suggestion *suggestion, const char *candidate);
