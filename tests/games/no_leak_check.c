/* The leak check runs in a task of its own at exit, which a recording shows as one more thread. */

/* NOLINTBEGIN(bugprone-reserved-identifier): the sanitizer's own name. */
const char *__asan_default_options(void);

const char *__asan_default_options(void) {
    return "detect_leaks=0";
}
/* NOLINTEND(bugprone-reserved-identifier) */
