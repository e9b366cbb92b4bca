/* Errors name the cause and, if it is known, the cure. */
#pragma once
#include <stdbool.h>

#include "base/memory.h"

typedef struct {
    char message[512];
} fw_error;

void fw_error_set(fw_error *err, const char *format, ...) FW_PRINTF(2, 3);
/* Puts "CONTEXT: " before the message. */
void fw_error_prefix(fw_error *err, const char *context);

static inline bool fw_false(void) {
    return false;
}

/* Fills `err` and gives false. A macro, so that static analysis sees the false. */
#define fw_fail(err, ...) (fw_error_set(err, __VA_ARGS__), fw_false())
