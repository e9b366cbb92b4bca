#include "base/memory.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static void *checked(void *memory) {
    if (!memory) {
        fputs("framewake: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *fw_alloc(size_t size) {
    return checked(calloc(1, size ? size : 1));
}

void *fw_resize(void *old, size_t count, size_t item_size) {
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size))
        return checked(NULL);
    return checked(realloc(old, size ? size : 1));
}

char *fw_copy_text(const char *text) {
    return checked(strdup(text ? text : ""));
}

char *fw_format(const char *format, ...) {
    va_list args;
    va_start(args, format);
    char *text;
    int length = vasprintf(&text, format, args);
    va_end(args);
    return checked(length < 0 ? NULL : text);
}

void *fw_grow(void *items, size_t *capacity, size_t needed, size_t item_size) {
    if (items && needed <= *capacity)
        return items;
    *capacity = FW_MAX(FW_MAX(needed, *capacity * 2), 4);
    return fw_resize(items, *capacity, item_size);
}
