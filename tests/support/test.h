/* cmocka, with the headers that it wants before it, and the assertions that it lacks. */
#pragma once
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

/* Starts a test that needs no fixture: FW_TEST(short_header_says_where_it_ends) { ... } */
#define FW_TEST(name) static void name(void **state __attribute__((unused)))

#define assert_contains(text, part) fw_assert_contains(text, part, __FILE__, __LINE__)

static inline void fw_assert_contains(const char *text, const char *part, const char *file,
                                      int line) {
    if (strstr(text, part))
        return;
    print_error("\"%s\" does not contain \"%s\"\n", text, part);
    _fail(file, line);
}

/* A failed assertion does not return, but cmocka does not tell the static analyser so. */
#ifdef __clang_analyzer__
#undef assert_true
#undef assert_false
#undef assert_non_null
#undef assert_null
#undef assert_int_equal
#undef fail
#undef skip
#define assert_true(condition) ((condition) ? (void)0 : __builtin_trap())
#define assert_false(condition) assert_true(!(condition))
#define assert_non_null(pointer) assert_true((pointer) != NULL)
#define assert_null(pointer) assert_true((pointer) == NULL)
#define assert_int_equal(a, b) assert_true((uintmax_t)(a) == (uintmax_t)(b))
#define fail() __builtin_trap()
#define skip() __builtin_trap()
#endif
