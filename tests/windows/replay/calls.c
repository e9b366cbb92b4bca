/* The functions of advapi32 that the library replaces, and the rules of each. */
#include "replay.h"

#include <stdarg.h>
#include <stdio.h>

#define EXPORT __declspec(dllexport)
#define CONSUMER_BIT 0x1000ULL
#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return violation(__func__, #condition);                                                \
    } while (0)

enum { MAX_LOGGERS = 64, DEFAULT_INTERVAL = 10000, FASTEST_INTERVAL = 1221 };

static replay_logger loggers[MAX_LOGGERS];
static _Atomic size_t logger_count;
static ULONG interval = DEFAULT_INTERVAL;

typedef struct {
    char text[MAX_PATH];
} path;

static path path_of(const char *name) {
    path file;
    snprintf(file.text, sizeof file.text, "%s\\%s", getenv("REPLAY_DIRECTORY"), name);
    return file;
}

void replay_log(const char *format, ...) {
    static SRWLOCK lock = SRWLOCK_INIT;
    AcquireSRWLockExclusive(&lock);
    FILE *log = fopen(path_of("log").text, "ab");
    if (!log)
        abort();
    va_list arguments;
    va_start(arguments, format);
    vfprintf(log, format, arguments);
    va_end(arguments);
    fputc('\n', log);
    fclose(log);
    ReleaseSRWLockExclusive(&lock);
}

ULONG replay_fault(const char *name) {
    const char *faults = getenv("REPLAY_FAULTS");
    const char *found = faults ? strstr(faults, name) : NULL;
    return found && found[strlen(name)] == '=' ? strtoul(found + strlen(name) + 1, NULL, 10) : 0;
}

static ULONG violation(const char *call, const char *rule) {
    replay_log("violation: %s needs %s", call, rule);
    return ERROR_INVALID_PARAMETER;
}

static replay_logger *by_handle(TRACEHANDLE handle) {
    return handle && handle <= logger_count ? &loggers[handle - 1] : NULL;
}

static replay_logger *by_name(const WCHAR *wide, char name[64]) {
    snprintf(name, 64, "%ls", wide);
    for (size_t i = 0; i < logger_count; i++)
        if (loggers[i].is_running && _stricmp(loggers[i].name, name) == 0)
            return &loggers[i];
    return NULL;
}

static bool has_room(const EVENT_TRACE_PROPERTIES *p, ULONG offset, size_t characters) {
    return offset >= sizeof *p && offset + (characters + 1) * sizeof(WCHAR) <= p->Wnode.BufferSize;
}

/* As Windows does, so that a block which is used again is refused. */
static void overwrite(EVENT_TRACE_PROPERTIES *p, const char *name) {
    p->Wnode.Flags = 0;
    p->NumberOfBuffers = 1;
    MultiByteToWideChar(CP_UTF8, 0, name, -1, (WCHAR *)((char *)p + p->LoggerNameOffset),
                        (int)strlen(name) + 1);
}

static ULONG check_start(const WCHAR *name, const EVENT_TRACE_PROPERTIES *p) {
    const ULONG allowed_modes = EVENT_TRACE_REAL_TIME_MODE | EVENT_TRACE_SYSTEM_LOGGER_MODE;
    const DWORD system_trace_control = 0x9e814aad;
    REQUIRE(name && *name && _wcsicmp(name, L"NT Kernel Logger") != 0);
    REQUIRE(p && has_room(p, p->LoggerNameOffset, wcslen(name)));
    REQUIRE(p->Wnode.Flags & WNODE_FLAG_TRACED_GUID);
    REQUIRE(p->Wnode.ClientContext == 1);
    REQUIRE(p->Wnode.Guid.Data1 != system_trace_control);
    REQUIRE(p->LogFileMode & EVENT_TRACE_REAL_TIME_MODE && !(p->LogFileMode & ~allowed_modes));
    REQUIRE(!p->LogFileNameOffset && !p->MaximumFileSize && !p->NumberOfBuffers);
    REQUIRE(!p->EnableFlags || p->LogFileMode & EVENT_TRACE_SYSTEM_LOGGER_MODE);
    REQUIRE(p->BufferSize >= 4 && p->BufferSize <= 16384);
    REQUIRE(p->MinimumBuffers >= 2 && p->MaximumBuffers >= p->MinimumBuffers);
    return ERROR_SUCCESS;
}

static bool may_profile(void) {
    HANDLE token;
    PRIVILEGE_SET needed = {1, PRIVILEGE_SET_ALL_NECESSARY};
    BOOL is_enabled = FALSE;
    LookupPrivilegeValueW(NULL, L"SeSystemProfilePrivilege", &needed.Privilege[0].Luid);
    if (OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token)) {
        PrivilegeCheck(token, &needed, &is_enabled);
        CloseHandle(token);
    }
    return is_enabled && !replay_fault("no-privilege");
}

EXPORT ULONG WINAPI StartTraceW(TRACEHANDLE *handle, LPCWSTR wide, EVENT_TRACE_PROPERTIES *p) {
    REQUIRE(handle && logger_count < MAX_LOGGERS);
    *handle = 0;
    if (check_start(wide, p))
        return ERROR_INVALID_PARAMETER;
    char name[64];
    by_name(wide, name);
    overwrite(p, name);
    bool is_kernel = p->LogFileMode & EVENT_TRACE_SYSTEM_LOGGER_MODE;
    ULONG fault = replay_fault(is_kernel ? "start-kernel" : "start-graphics");
    if (fault)
        return fault;
    if (p->EnableFlags & EVENT_TRACE_FLAG_PROFILE && !may_profile())
        return ERROR_PRIVILEGE_NOT_HELD;
    HANDLE file = CreateFileA(path_of(name).text, GENERIC_WRITE, 0, NULL, CREATE_NEW, 0, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return ERROR_ALREADY_EXISTS;
    CloseHandle(file);
    static bool was_taken;
    if (replay_fault("name-taken") && !was_taken) {
        was_taken = true;
        return ERROR_ALREADY_EXISTS;
    }
    *handle = ++logger_count;
    replay_logger *logger = &loggers[*handle - 1];
    memcpy(logger->name, name, sizeof name);
    logger->is_kernel = is_kernel;
    logger->flags = p->EnableFlags;
    logger->wake = CreateEventW(NULL, FALSE, FALSE, NULL);
    logger->is_running = true;
    replay_log("start %s flags %#lx", name, p->EnableFlags);
    return ERROR_SUCCESS;
}

static ULONG stop(replay_logger *logger, const char *name) {
    if (!DeleteFileA(path_of(name).text))
        return ERROR_WMI_INSTANCE_NOT_FOUND;
    replay_log("stop %s", name);
    if (logger) {
        logger->is_running = false;
        SetEvent(logger->wake);
    }
    return replay_fault("stop-result");
}

EXPORT ULONG WINAPI ControlTraceW(TRACEHANDLE handle, LPCWSTR wide, EVENT_TRACE_PROPERTIES *p,
                                  ULONG code) {
    REQUIRE(handle ? by_handle(handle) && by_handle(handle)->is_running : wide != NULL);
    REQUIRE(code == EVENT_TRACE_CONTROL_QUERY || code == EVENT_TRACE_CONTROL_STOP ||
            code == EVENT_TRACE_CONTROL_FLUSH);
    char text[64];
    replay_logger *logger = wide ? by_name(wide, text) : by_handle(handle);
    const char *name = logger ? logger->name : text;
    REQUIRE(p && has_room(p, p->LoggerNameOffset, strlen(name)));
    REQUIRE(!p->LogFileNameOffset || has_room(p, p->LogFileNameOffset, 0));
    REQUIRE(p->Wnode.Flags & WNODE_FLAG_TRACED_GUID && !p->NumberOfBuffers);
    overwrite(p, name);
    if (logger && logger->is_kernel && logger->has_played) {
        p->EventsLost = replay_fault("lost-events");
        p->RealTimeBuffersLost = replay_fault("lost-buffers");
        if (code == EVENT_TRACE_CONTROL_STOP)
            p->EventsLost += replay_fault("lost-at-stop");
    }
    if (code == EVENT_TRACE_CONTROL_STOP)
        return stop(logger, name);
    if (!logger)
        return ERROR_WMI_INSTANCE_NOT_FOUND;
    /* A test removes the file, as `logman stop` would the logger. */
    bool is_gone = GetFileAttributesA(path_of(name).text) == INVALID_FILE_ATTRIBUTES;
    logger->is_running = !is_gone;
    if (is_gone || code == EVENT_TRACE_CONTROL_FLUSH)
        SetEvent(logger->wake);
    return is_gone ? ERROR_WMI_INSTANCE_NOT_FOUND : ERROR_SUCCESS;
}

static ULONG read_filter(const ENABLE_TRACE_PARAMETERS *parameters, replay_provider *provider) {
    REQUIRE(parameters->Version == ENABLE_TRACE_PARAMETERS_VERSION_2);
    REQUIRE(!parameters->ControlFlags && !parameters->EnableProperty);
    const EVENT_FILTER_DESCRIPTOR *filter = parameters->EnableFilterDesc;
    REQUIRE(parameters->FilterDescCount == (filter ? 1 : 0));
    if (!filter)
        return ERROR_SUCCESS;
    REQUIRE(filter->Type == 0x80000200 && filter->Ptr && filter->Size >= 4);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): ETW passes pointers as numbers. */
    const uint8_t *bytes = (const uint8_t *)(uintptr_t)filter->Ptr;
    size_t count = fw_load_le(bytes + 2, 2);
    REQUIRE(bytes[0] == 1 && bytes[1] == 0);
    REQUIRE(count && count <= REPLAY_MAX_IDS && filter->Size == 4 + 2 * count);
    provider->id_count = count;
    memcpy(provider->ids, bytes + 4, 2 * count);
    return ERROR_SUCCESS;
}

EXPORT ULONG WINAPI EnableTraceEx2(TRACEHANDLE handle, LPCGUID guid, ULONG code, UCHAR level,
                                   ULONGLONG any, ULONGLONG all, ULONG timeout,
                                   ENABLE_TRACE_PARAMETERS *parameters) {
    replay_logger *logger = by_handle(handle);
    REQUIRE(logger && logger->is_running && guid && timeout != INFINITE);
    REQUIRE(code <= EVENT_CONTROL_CODE_CAPTURE_STATE);
    size_t i = 0;
    while (i < logger->provider_count && !IsEqualGUID(&logger->providers[i].guid, guid))
        i++;
    REQUIRE(i < FW_COUNT(logger->providers));
    replay_provider *provider = &logger->providers[i];
    if (code != EVENT_CONTROL_CODE_ENABLE_PROVIDER) {
        REQUIRE(provider->is_enabled);
        provider->wants_state |= code == EVENT_CONTROL_CODE_CAPTURE_STATE;
        provider->is_enabled = code == EVENT_CONTROL_CODE_CAPTURE_STATE;
        replay_log("%s %08lx", provider->is_enabled ? "state" : "disable", guid->Data1);
        return ERROR_SUCCESS;
    }
    replay_provider wanted = {*guid, true, false, level, any, all};
    if (parameters && read_filter(parameters, &wanted))
        return ERROR_INVALID_PARAMETER;
    if (guid->Data1 == PROVIDER_DXGKRNL) {
        /* Unfiltered it writes 10 MB a second, and keyword 62 slows some versions of Windows. */
        REQUIRE(any && !(any >> 62 & 1) && wanted.id_count);
        if (replay_fault("enable-dxgkrnl"))
            return replay_fault("enable-dxgkrnl");
    }
    *provider = wanted;
    logger->provider_count = FW_MAX(logger->provider_count, i + 1);
    replay_log("enable %08lx", guid->Data1);
    return ERROR_SUCCESS;
}

EXPORT ULONG WINAPI TraceSetInformation(TRACEHANDLE handle, TRACE_INFO_CLASS what, void *data,
                                        ULONG size) {
    if (what == TraceSampledProfileIntervalInfo) {
        const TRACE_PROFILE_INTERVAL *timer = data;
        REQUIRE(!handle && timer && size == sizeof *timer && may_profile());
        REQUIRE(!timer->Source && timer->Interval >= FASTEST_INTERVAL);
        interval = timer->Interval;
        replay_log("interval %lu", interval);
        return ERROR_SUCCESS;
    }
    replay_logger *logger = by_handle(handle);
    const CLASSIC_EVENT_ID *events = data;
    REQUIRE(what == TraceStackTracingInfo && logger && logger->is_running && logger->is_kernel);
    REQUIRE(size % sizeof *events == 0 && size <= 256 * sizeof *events);
    logger->has_stacks = false;
    for (size_t i = 0; i < size / sizeof *events; i++)
        logger->has_stacks |= events[i].EventGuid.Data1 == CLASS_PERFINFO && events[i].Type == 46;
    return ERROR_SUCCESS;
}

EXPORT ULONG WINAPI TraceQueryInformation(TRACEHANDLE handle, TRACE_INFO_CLASS what, void *data,
                                          ULONG size, ULONG *written) {
    TRACE_PROFILE_INTERVAL *timer = data;
    REQUIRE(!handle && what == TraceSampledProfileIntervalInfo);
    REQUIRE(timer && size == sizeof *timer && !timer->Source);
    timer->Interval = interval;
    if (written)
        *written = size;
    return ERROR_SUCCESS;
}

static ULONG open_trace(EVENT_TRACE_LOGFILEW *log, replay_logger **opened) {
    REQUIRE(log && log->LoggerName && !log->LogFileName && log->EventRecordCallback);
    REQUIRE(log->ProcessTraceMode & PROCESS_TRACE_MODE_REAL_TIME);
    REQUIRE(log->ProcessTraceMode & PROCESS_TRACE_MODE_EVENT_RECORD);
    char name[64];
    replay_logger *logger = by_name(log->LoggerName, name);
    REQUIRE(logger && !logger->callback);
    logger->mode = log->ProcessTraceMode;
    logger->callback = log->EventRecordCallback;
    logger->context = log->Context;
    log->LogfileHeader.PerfFreq.QuadPart = replay_get_tape()->ticks_per_second;
    *opened = logger;
    return ERROR_SUCCESS;
}

EXPORT TRACEHANDLE WINAPI OpenTraceW(EVENT_TRACE_LOGFILEW *log) {
    replay_logger *logger = NULL;
    SetLastError(open_trace(log, &logger));
    return logger ? CONSUMER_BIT | (logger - loggers + 1) : INVALID_PROCESSTRACE_HANDLE;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): Windows declares it so. */
EXPORT ULONG WINAPI ProcessTrace(TRACEHANDLE *handles, ULONG count, FILETIME *from, FILETIME *to) {
    REQUIRE(handles && count == 1 && !from && !to);
    replay_logger *logger = by_handle(*handles ^ CONSUMER_BIT);
    REQUIRE(logger && logger->callback && !logger->is_closed && !logger->is_read);
    if (replay_fault("process-trace"))
        return replay_fault("process-trace");
    logger->is_read = true;
    replay_play(logger);
    logger->is_read = false;
    return logger->is_closed ? ERROR_CANCELLED : ERROR_SUCCESS;
}

EXPORT ULONG WINAPI CloseTrace(TRACEHANDLE handle) {
    replay_logger *logger = by_handle(handle ^ CONSUMER_BIT);
    REQUIRE(logger && logger->callback && !logger->is_closed);
    replay_log("close %s", logger->name);
    logger->is_closed = true;
    SetEvent(logger->wake);
    return logger->is_read ? ERROR_CTX_CLOSE_PENDING : ERROR_SUCCESS;
}
