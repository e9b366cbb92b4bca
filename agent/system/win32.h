/* Between our UTF-8 and Windows' own text and errors. */
#pragma once
#include <windows.h>

#include "base/error.h"
#include "base/file_windows.h"

/* The caller frees it. `length` is in UTF-16 units; -1 for text that ends in a zero. */
char *fw_from_utf16(const wchar_t *text, int length);

/* The system's words for a code of GetLastError(). */
fw_error fw_win32_error(DWORD code);
