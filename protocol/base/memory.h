/* Allocation and growable arrays. Sizes from input are checked against a stated limit before they
 * get here, so running out of memory is not recoverable: it ends the process with a message. */
#pragma once
#include <stddef.h>
#include <stdlib.h>

#define FW_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define FW_MIN(a, b) ((a) < (b) ? (a) : (b))
#define FW_MAX(a, b) ((a) > (b) ? (a) : (b))
#if defined(_WIN32) && !defined(__clang__)
#define FW_PRINTF(text, first) __attribute__((format(gnu_printf, text, first)))
#else
#define FW_PRINTF(text, first) __attribute__((format(printf, text, first)))
#endif

/* Zeroed; never NULL. */
__attribute__((returns_nonnull)) void *fw_alloc(size_t size);
__attribute__((returns_nonnull)) void *fw_resize(void *old, size_t count, size_t item_size);
/* NULL copies as the empty string. */
__attribute__((returns_nonnull)) char *fw_copy_text(const char *text);
__attribute__((returns_nonnull)) char *fw_format(const char *format, ...) FW_PRINTF(1, 2);

/* A zeroed array is empty and ready. Pushing may move `items`. */
#define FW_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* Makes room for `needed` items; returns the array's storage. */
__attribute__((returns_nonnull)) void *fw_grow(void *items, size_t *capacity, size_t needed,
                                               size_t item_size);

#define FW_RESERVE(array, needed)                                                                  \
    ((array).items = fw_grow((array).items, &(array).capacity, needed, sizeof *(array).items))
#define FW_PUSH(array, ...)                                                                        \
    do {                                                                                           \
        if (!(array).items || (array).count == (array).capacity)                                   \
            FW_RESERVE(array, (array).count + 1);                                                  \
        (array).items[(array).count] = (__VA_ARGS__);                                              \
        (array).count++;                                                                           \
    } while (0)
#define FW_SORT(array, compare)                                                                    \
    ((array).count > 1 ? qsort((array).items, (array).count, sizeof *(array).items, compare)       \
                       : (void)0)
/* -1, 0 or 1, for comparison functions. */
#define FW_ORDER(a, b) (((a) > (b)) - ((a) < (b)))
/* Takes out the items that equal `unwanted`; the others keep their order. */
#define FW_REMOVE(array, unwanted)                                                                 \
    do {                                                                                           \
        size_t fw_kept = 0;                                                                        \
        for (size_t fw_at = 0; fw_at < (array).count; fw_at++)                                     \
            if ((array).items[fw_at] != (unwanted))                                                \
                (array).items[fw_kept++] = (array).items[fw_at];                                   \
        (array).count = fw_kept;                                                                   \
    } while (0)
