/* A program without the SDK.
 *
 *   plain spin        names its thread, works for 300 ms of CPU, prints "spun", and waits for input
 *   plain start LINE  starts that command line, and exits at once
 *   plain crash       exits as an access violation would
 *   plain ARGUMENT... prints each in brackets, then FRAMEWAKE_SERVER, and exits with 3 */
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>
#include <windows.h>

WINBASEAPI HRESULT WINAPI SetThreadDescription(HANDLE thread, PCWSTR description);
int wmain(int argc, wchar_t **argv);

static int spin(void) {
    SetThreadDescription(GetCurrentThread(), L"Sp\u00efnner");
    for (FILETIME unused, kernel = {0}, user = {0};
         kernel.dwLowDateTime + user.dwLowDateTime < 300 * 10000;)
        GetThreadTimes(GetCurrentThread(), &unused, &unused, &kernel, &user);
    puts("spun");
    fflush(stdout);
    return getchar() == EOF;
}

int wmain(int argc, wchar_t **argv) {
    if (argc == 2 && wcscmp(argv[1], L"spin") == 0)
        return spin();
    if (argc == 2 && wcscmp(argv[1], L"crash") == 0)
        return (int)EXCEPTION_ACCESS_VIOLATION;
    if (argc == 3 && wcscmp(argv[1], L"start") == 0)
        return !CreateProcessW(NULL, argv[2], NULL, NULL, TRUE, 0, NULL, NULL,
                               &(STARTUPINFOW){.cb = sizeof(STARTUPINFOW)},
                               &(PROCESS_INFORMATION){0});
    for (int i = 1; i < argc; i++) {
        char text[256] = "";
        WideCharToMultiByte(CP_UTF8, 0, argv[i], -1, text, sizeof text, NULL, NULL);
        printf("[%s]\n", text);
    }
    printf("server: %s\n", getenv("FRAMEWAKE_SERVER") ? "set" : "unset");
    return 3;
}
