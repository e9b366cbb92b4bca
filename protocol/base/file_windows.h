/* For code that calls Windows' own file functions. Failures leave the cause in errno. */
#pragma once
#include <stdbool.h>
#include <uv.h>

/* UTF-8 as UTF-16, which the caller frees. */
wchar_t *fw_to_utf16(const char *text);
/* Gives `ok`. If that is false, GetLastError() becomes errno. */
bool fw_windows_ok(bool ok);
/* As fw_open_file(), but a new file is as open to others as its directory is. */
int fw_open_ordinary_file(const char *path, int flags);
