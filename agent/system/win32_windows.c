#include "system/win32.h"

#include "base/memory.h"

char *fw_from_utf16(const wchar_t *text, int length) {
    int size = WideCharToMultiByte(CP_UTF8, 0, text, length, NULL, 0, NULL, NULL);
    char *narrow = fw_alloc((size_t)size + 1);
    WideCharToMultiByte(CP_UTF8, 0, text, length, narrow, size, NULL, NULL);
    return narrow;
}

fw_error fw_win32_error(DWORD code) {
    wchar_t wide[200];
    DWORD length = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, NULL,
                                  code, 0, wide, FW_COUNT(wide), NULL);
    while (length && wcschr(L".\r\n ", wide[length - 1]))
        length--;
    char *text = fw_from_utf16(wide, (int)length);
    fw_error error;
    fw_error_set(&error, "%s (error %lu)", length ? text : "Windows gave no reason", code);
    free(text);
    return error;
}
