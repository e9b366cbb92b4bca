#include "sources/etw/profile.h"

#include <windows.h>

#include <evntrace.h>

enum { INTERVAL_UNITS_A_SECOND = 10000000, SAMPLED_PROFILE = 46 };

uint32_t fw_etw_profile_allow(const fw_etw_logger *logger) {
    HANDLE token = NULL;
    TOKEN_PRIVILEGES wanted = {1, {{.Attributes = SE_PRIVILEGE_ENABLED}}};
    /* The last call succeeds without the privilege too, so the last error is the result. */
    if (LookupPrivilegeValueW(NULL, L"SeSystemProfilePrivilege", &wanted.Privileges[0].Luid) &&
        OpenProcessToken(GetCurrentProcess(), TOKEN_ADJUST_PRIVILEGES, &token)) {
        SetLastError(ERROR_SUCCESS);
        AdjustTokenPrivileges(token, FALSE, &wanted, 0, NULL, NULL);
    }
    DWORD result = GetLastError();
    if (token)
        CloseHandle(token);
    return fw_etw_logger_called(logger, "AdjustTokenPrivileges", result);
}

static ULONG set_interval(const fw_etw_logger *logger, ULONG interval) {
    TRACE_PROFILE_INTERVAL timer = {.Interval = interval};
    return fw_etw_logger_called(
        logger, "TraceSetInformation(interval)",
        TraceSetInformation(0, TraceSampledProfileIntervalInfo, &timer, sizeof timer));
}

uint32_t fw_etw_profile_begin(const fw_etw_logger *logger, uint32_t hz, uint32_t *earlier) {
    CLASSIC_EVENT_ID samples = {
        {0xce1dbfb4, 0x137e, 0x4da6, {0x87, 0xb0, 0x3f, 0x59, 0xaa, 0x10, 0x2c, 0xbc}},
        SAMPLED_PROFILE};
    ULONG result =
        TraceSetInformation(logger->handle, TraceStackTracingInfo, &samples, sizeof samples);
    if (fw_etw_logger_called(logger, "TraceSetInformation(stacks)", result) != ERROR_SUCCESS)
        return result;
    TRACE_PROFILE_INTERVAL timer = {0};
    fw_etw_logger_called(
        logger, "TraceQueryInformation(interval)",
        TraceQueryInformation(0, TraceSampledProfileIntervalInfo, &timer, sizeof timer, NULL));
    ULONG interval = INTERVAL_UNITS_A_SECOND / FW_MIN(hz, FW_ETW_MAX_SAMPLE_HZ);
    if (interval != timer.Interval && (result = set_interval(logger, interval)) == ERROR_SUCCESS)
        *earlier = timer.Interval;
    return result;
}

void fw_etw_profile_end(const fw_etw_logger *logger, uint32_t earlier) {
    if (earlier)
        set_interval(logger, earlier);
}
