#include "system/hold.h"

#include "base/memory.h"
#include "base/system.h"
#include "base/units.h"
#include "system/win32.h"

fw_hold fw_hold_open(uint32_t pid, fw_error *err) {
    HANDLE process = OpenProcess(SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid);
    if (process)
        return process;
    DWORD cause = GetLastError();
    fw_error_set(err, "cannot watch process %u: %s%s", pid, fw_win32_error(cause).message,
                 cause == ERROR_ACCESS_DENIED ? "; try an elevated prompt (Run as administrator)"
                                              : "");
    return FW_NO_HOLD;
}

void fw_hold_close(fw_hold hold) {
    CloseHandle(hold);
}

bool fw_hold_exits_by(fw_hold hold, int64_t deadline_ns) {
    int64_t left_ms = (deadline_ns - fw_host_ns()) / FW_MS;
    return WaitForSingleObject(hold, (DWORD)FW_MAX(left_ms, 0)) == WAIT_OBJECT_0;
}
