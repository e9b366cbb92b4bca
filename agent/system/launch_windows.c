/* The command starts suspended, in a job that only serves to tell its descendants from others. */
#include "system/launch.h"

#include <inttypes.h>
#include <string.h>

#include "base/buffer.h"
#include "base/system.h"
#include "base/text.h"
#include "base/units.h"
#include "system/win32.h"

#define PATIENCE_NS (3 * FW_SECOND)
#define CRASH_CODES 0xC0000000
enum { NEEDS_ELEVATION = 740, HIGH_RESOLUTION_TIMER = 2, NS_PER_TICK = 100 };

/* As a C runtime takes it apart again: backslashes are special only before a quote. */
static void put_argument(fw_buffer *line, const char *argument, const char *special) {
    bool quoted = !*argument || strpbrk(argument, special);
    fw_put_format(line, "%s%s", line->size ? " " : "", quoted ? "\"" : "");
    for (size_t slashes; *argument; argument += slashes + (argument[slashes] != 0)) {
        slashes = strspn(argument, "\\");
        char next = argument[slashes];
        fw_put_bytes(line, argument, slashes);
        if (next == '"' || (quoted && !next))
            fw_put_bytes(line, argument, slashes);
        fw_put_format(line, "%s%.1s", next == '"' ? "\\" : "", argument + slashes);
    }
    fw_put_format(line, "%s", quoted ? "\"" : "");
}

/* Windows drops the dots and spaces at the end of a file's name. */
static bool is_batch_file(const char *program) {
    size_t length = strlen(program);
    while (length && strchr(". ", program[length - 1]))
        length--;
    return length > 4 && (_strnicmp(program + length - 4, ".bat", 4) == 0 ||
                          _strnicmp(program + length - 4, ".cmd", 4) == 0);
}

/* A batch file's line is read by cmd.exe, for which some characters have no quoting at all. */
static bool put_command(fw_buffer *line, char *const *command, fw_error *err) {
    bool batch = is_batch_file(command[0]);
    const char *special = batch ? " \t&|<>^(),;=" : " \t\n\"";
    for (char *const *argument = command; batch && *argument; argument++)
        if (strpbrk(*argument, "\"%\r\n"))
            return fw_fail(
                err, "cannot run %s: a batch file cannot be given a quote, a %% or a line break",
                command[0]);
    char *program = fw_copy_text(command[0]);
    for (char *slash = program; (slash = strchr(slash, '/'));)
        *slash = '\\';
    put_argument(line, program, special);
    free(program);
    while (*++command)
        put_argument(line, *command, special);
    return true;
}

static bool is_variable(const wchar_t *entry, const wchar_t *name_and_sign) {
    return _wcsnicmp(entry, name_and_sign, wcslen(name_and_sign)) == 0;
}

static void put_variable(fw_buffer *block, const wchar_t *entry) {
    fw_put_bytes(block, entry, (wcslen(entry) + 1) * sizeof *entry);
}

static void put_environment(fw_buffer *block, const fw_record_options *options) {
    wchar_t *ours = GetEnvironmentStringsW();
    for (const wchar_t *entry = ours; entry && *entry; entry += wcslen(entry) + 1)
        if (!is_variable(entry, L"FRAMEWAKE_SERVER=") && /* It holds a token. */
            !is_variable(entry, L"FRAMEWAKE_WAIT=") &&
            !(options->buffer_bytes && is_variable(entry, L"FRAMEWAKE_BUFFER=")))
            put_variable(block, entry);
    FreeEnvironmentStringsW(ours);
    if (options->buffer_bytes) {
        char *entry = fw_format("FRAMEWAKE_BUFFER=%" PRIu64 "K", options->buffer_bytes / 1024);
        wchar_t *wide = fw_to_utf16(entry);
        put_variable(block, wide);
        free(wide);
        free(entry);
    }
    put_variable(block, L"FRAMEWAKE_WAIT=1");
    put_variable(block, L"");
}

static bool create(fw_launch *launch, const char *line, const fw_record_options *options,
                   fw_error *err) {
    fw_buffer environment = {0};
    put_environment(&environment, options);
    wchar_t *wide_line = fw_to_utf16(line);
    STARTUPINFOW start = {.cb = sizeof start,
                          .dwFlags = STARTF_USESTDHANDLES,
                          .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
                          .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
                          .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
    PROCESS_INFORMATION child;
    bool ok = CreateProcessW(NULL, wide_line, NULL, NULL, TRUE,
                             CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT, environment.data, NULL,
                             &start, &child);
    DWORD cause = GetLastError();
    free(wide_line);
    fw_buffer_free(&environment);
    if (!ok)
        return fw_fail(err, "cannot run %s: %s", options->command[0],
                       cause == NEEDS_ELEVATION
                           ? "it needs an elevated prompt (Run as administrator)"
                           : fw_win32_error(cause).message);
    *launch = (fw_launch){child.dwProcessId, child.hProcess, .waiting_thread = child.hThread};
    return true;
}

/* Without it, descendants are still known by their parents. */
static void make_job(fw_launch *launch) {
    /* Starting a program outside the job would fail otherwise. */
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       JOB_OBJECT_LIMIT_BREAKAWAY_OK};
    launch->job = CreateJobObjectW(NULL, NULL);
    if (launch->job && SetInformationJobObject(launch->job, JobObjectExtendedLimitInformation,
                                               &limits, sizeof limits))
        AssignProcessToJobObject(launch->job, launch->process);
}

bool fw_launch_prepare(fw_launch *launch, const fw_record_options *options, fw_error *err) {
    *launch = FW_NO_LAUNCH;
    fw_buffer line = {0};
    bool ok = put_command(&line, options->command, err) &&
              create(launch, fw_buffer_text(&line), options, err);
    fw_buffer_free(&line);
    if (ok)
        make_job(launch);
    return ok;
}

static void close_handle(HANDLE *handle) {
    if (*handle)
        CloseHandle(*handle);
    *handle = NULL;
}

bool fw_launch_go(fw_launch *launch, const char *program, fw_error *err) {
    if (ResumeThread(launch->waiting_thread) == (DWORD)-1)
        return fw_fail(err, "cannot run %s: %s", program, fw_win32_error(GetLastError()).message);
    close_handle(&launch->waiting_thread);
    return true;
}

void fw_launch_close(fw_launch *launch) {
    if (launch->waiting_thread)
        TerminateProcess(launch->process, 127);
    close_handle(&launch->waiting_thread);
    close_handle(&launch->process);
    close_handle(&launch->job);
}

bool fw_launch_started(const fw_launch *launch, uint32_t pid) {
    HANDLE process =
        launch->job ? OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid) : NULL;
    BOOL inside = FALSE;
    if (process)
        IsProcessInJob(process, launch->job, &inside);
    close_handle(&process);
    return inside;
}

typedef struct {
    DWORD pid;
    bool asked;
} closing;

static BOOL CALLBACK ask_to_close(HWND window, LPARAM context) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): Windows passes a context as a number.
    closing *wanted = (closing *)context;
    DWORD owner = 0;
    GetWindowThreadProcessId(window, &owner);
    if (owner == wanted->pid && IsWindowVisible(window) && PostMessageW(window, WM_CLOSE, 0, 0))
        wanted->asked = true;
    return TRUE;
}

/* Only a process with a window can be asked. */
void fw_launch_end(const fw_launch *launch, const fw_hold *holds, size_t count) {
    (void)launch;
    closing wanted = {0};
    for (size_t i = 0; i < count; i++) {
        wanted.pid = GetProcessId(holds[i]);
        EnumWindows(ask_to_close, (LPARAM)&wanted);
    }
    int64_t deadline_ns = wanted.asked ? fw_host_ns() + PATIENCE_NS : 0;
    for (size_t i = 0; i < count; i++) {
        if (fw_hold_exits_by(holds[i], deadline_ns))
            continue;
        HANDLE process = OpenProcess(PROCESS_TERMINATE, FALSE, GetProcessId(holds[i]));
        if (process && TerminateProcess(process, 1))
            fw_hold_exits_by(holds[i], fw_host_ns() + PATIENCE_NS);
        close_handle(&process);
    }
}

/* A plain timeout is rounded up to the system's tick, which is 15.6 ms as a rule. A waiting SDK is
 * found by the next scan. */
fw_launch_news fw_launch_wait(const fw_launch *launch, fw_hold leader, int64_t ns) {
    (void)launch;
    HANDLE handles[2];
    DWORD count = 0, timeout_ms = (DWORD)((ns + FW_MS - 1) / FW_MS);
    if (leader != FW_NO_HOLD)
        handles[count++] = leader;
    HANDLE timer = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION_TIMER, TIMER_ALL_ACCESS);
    if (timer && SetWaitableTimer(timer, &(LARGE_INTEGER){.QuadPart = -(ns / NS_PER_TICK)}, 0, NULL,
                                  NULL, FALSE))
        handles[count++] = timer;
    DWORD woken = WAIT_TIMEOUT;
    if (count)
        woken = WaitForMultipleObjects(count, handles, FALSE, timeout_ms);
    else
        Sleep(timeout_ms);
    close_handle(&timer);
    return (fw_launch_news){.exited = leader != FW_NO_HOLD && woken == WAIT_OBJECT_0};
}

void fw_launch_tell_end(const fw_launch *launch, fw_error *how) {
    DWORD code = 0;
    GetExitCodeProcess(launch->process, &code);
    if ((code & 0xF0000000) == CRASH_CODES)
        fw_error_set(how, "the game was ended by exception 0x%08lX", code);
    else if (code)
        fw_error_set(how, "the game exited with status %ld", (long)code);
    else
        fw_error_set(how, "the game exited");
}
