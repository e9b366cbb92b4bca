#include "sources/etw/session.h"

#include <stdio.h>
#include <windows.h>

#include <evntrace.h>

#include "sources/etw/profile.h"

#define KERNEL_FLAGS                                                                               \
    (EVENT_TRACE_FLAG_PROCESS | EVENT_TRACE_FLAG_THREAD | EVENT_TRACE_FLAG_CSWITCH |               \
     EVENT_TRACE_FLAG_DISPATCHER | EVENT_TRACE_FLAG_NO_SYSCONFIG)
#define SAMPLING_FLAGS (EVENT_TRACE_FLAG_PROFILE | EVENT_TRACE_FLAG_IMAGE_LOAD)

static const char *const gives[FW_ETW_LOGGERS] = {"context switches", "presents and GPU work"};
static const char everything[] = "context switches, presents and GPU work";
static const char everything_sampled[] = "context switches, stacks, presents and GPU work";

static bool is_wine(void) {
    return GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "wine_get_version") != NULL;
}

uint32_t fw_etw_os_build(void) {
    uv_utsname_t system;
    const char *build = uv_os_uname(&system) == 0 ? strrchr(system.release, '.') : NULL;
    return build ? (uint32_t)strtoul(build + 1, NULL, 10) : 0;
}

static void lack(fw_etw_session *session, const char *what, const char *why) {
    fw_put_format(&session->missing, "%scannot record %s: %s", session->missing.size ? "; " : "",
                  what, why);
}

static bool is_refusal(uint32_t result) {
    return result == ERROR_ACCESS_DENIED || result == ERROR_NO_SUCH_PRIVILEGE ||
           result == ERROR_PRIVILEGE_NOT_HELD || result == ERROR_NOT_ALL_ASSIGNED;
}

static void lack_by(fw_etw_session *session, const char *what, uint32_t result) {
    char why[120];
    if (is_refusal(result))
        snprintf(why, sizeof why, "ETW needs elevation, so run as administrator");
    else if (result == ERROR_NO_SYSTEM_RESOURCES)
        snprintf(why, sizeof why,
                 "other programs use all of the ETW loggers that Windows allows "
                 "(`logman query -ets` lists them)");
    else if (result == ERROR_CALL_NOT_IMPLEMENTED && is_wine())
        snprintf(why, sizeof why, "ETW is unavailable under Wine");
    else
        snprintf(why, sizeof why, "ETW gave Windows error %u", result);
    session->needs_elevation |= is_refusal(result);
    lack(session, what, why);
}

/* A logger outlives a killed agent, but a handle does not. So the names of a slot whose mutex does
 * not exist are free, and loggers that have them are left over. NULL if the slot is in use. */
static HANDLE claim_slot(unsigned slot) {
    char name[40];
    snprintf(name, sizeof name, "Global\\framewake-etw-%u", slot);
    HANDLE mutex = CreateMutexA(NULL, FALSE, name);
    if (!mutex || GetLastError() != ERROR_ALREADY_EXISTS)
        return mutex;
    CloseHandle(mutex);
    return NULL;
}

static fw_etw_logger logger_of(const fw_etw_session *session, unsigned slot, size_t kind) {
    fw_etw_logger logger = {.journal = session->journal};
    snprintf(logger.name, sizeof logger.name, "framewake-%s-%u",
             kind == FW_ETW_KERNEL ? "kernel" : "graphics", slot);
    return logger;
}

/* Clears every free slot, and keeps the first. */
static void choose_slot(fw_etw_session *session) {
    for (unsigned slot = 1; slot <= FW_ETW_MAX_SESSIONS; slot++) {
        HANDLE claim = claim_slot(slot);
        for (size_t kind = 0; claim && kind < FW_ETW_LOGGERS; kind++) {
            fw_etw_logger logger = logger_of(session, slot, kind);
            session->leftovers += fw_etw_logger_remove(&logger);
            if (!session->claim)
                session->loggers[kind] = logger;
        }
        if (!session->claim)
            session->claim = claim;
        else if (claim)
            CloseHandle(claim);
    }
}

/* `sampling` gets why there are no samples, if that is all that is wrong. */
static uint32_t open_kernel(fw_etw_session *session, uint32_t *sampling) {
    fw_etw_logger *logger = &session->loggers[FW_ETW_KERNEL];
    if (session->sample_hz && (*sampling = fw_etw_profile_allow(logger)) == ERROR_SUCCESS) {
        logger->kernel_flags = KERNEL_FLAGS | SAMPLING_FLAGS;
        uint32_t result = fw_etw_logger_open(logger);
        if (result == ERROR_SUCCESS)
            *sampling =
                fw_etw_profile_begin(logger, session->sample_hz, &session->earlier_interval);
        if (!is_refusal(result))
            return result;
        *sampling = result;
    }
    logger->kernel_flags = KERNEL_FLAGS;
    return fw_etw_logger_open(logger);
}

bool fw_etw_session_open(fw_etw_session *session) {
    const char *all = session->sample_hz ? everything_sampled : everything;
    choose_slot(session);
    if (!session->claim) {
        lack(session, all, "four other recordings on this machine use ETW");
        return false;
    }
    uint32_t sampling = ERROR_SUCCESS;
    uint32_t kernel = open_kernel(session, &sampling);
    uint32_t graphics = fw_etw_logger_open(&session->loggers[FW_ETW_GRAPHICS]);
    /* Wine says that every logger has started and stopped, and refuses only their reader. */
    if (session->loggers[FW_ETW_GRAPHICS].was_unreadable && is_wine()) {
        kernel = graphics = ERROR_CALL_NOT_IMPLEMENTED;
        session->leftovers = 0;
    }
    if (kernel && kernel == graphics) {
        lack_by(session, all, kernel);
        return false;
    }
    if (kernel)
        lack_by(session, session->sample_hz ? "context switches and stacks" : gives[FW_ETW_KERNEL],
                kernel);
    else if (sampling)
        lack_by(session, "stacks", sampling);
    if (graphics)
        lack_by(session, gives[FW_ETW_GRAPHICS], graphics);
    return !kernel || !graphics;
}

void fw_etw_session_start(fw_etw_session *session) {
    session->missing.size = 0;
    fw_etw_logger *graphics = &session->loggers[FW_ETW_GRAPHICS];
    for (size_t i = 0; graphics->is_open && i < FW_ETW_GRAPHICS_PROVIDERS; i++) {
        const fw_etw_provider *provider = &fw_etw_graphics_providers[i];
        uint32_t result = fw_etw_logger_enable(graphics, provider);
        char *what = fw_format("%s's events", provider->name);
        if (result != ERROR_SUCCESS && !strstr(fw_buffer_text(&session->missing), what))
            lack_by(session, what, result);
        free(what);
    }
    for (size_t i = 0; i < FW_ETW_LOGGERS; i++)
        if (session->loggers[i].is_open && !fw_etw_logger_read(&session->loggers[i]))
            lack(session, gives[i], "a thread could not be started");
}

bool fw_etw_session_flush(fw_etw_session *session, size_t logger, fw_error *err) {
    fw_etw_logger *its = &session->loggers[logger];
    if (!its->handle)
        return true;
    if (fw_etw_logger_flush(its) == ERROR_WMI_INSTANCE_NOT_FOUND)
        return fw_fail(err, "another program stopped the ETW logger %s", its->name);
    uint32_t result = its->reader_result;
    if (result == ERROR_SUCCESS)
        return true;
    fw_etw_logger_called(its, "ProcessTrace", result);
    fw_etw_logger_stop(its);
    return fw_fail(err, "cannot read the ETW logger %s: Windows error %u", its->name, result);
}

void fw_etw_session_stop(fw_etw_session *session) {
    for (size_t i = 0; i < FW_ETW_LOGGERS; i++)
        fw_etw_logger_stop(&session->loggers[i]);
    fw_etw_profile_end(&session->loggers[FW_ETW_KERNEL], session->earlier_interval);
    session->earlier_interval = 0;
}

void fw_etw_session_close(fw_etw_session *session) {
    fw_etw_session_stop(session);
    for (size_t i = 0; i < FW_ETW_LOGGERS; i++)
        fw_etw_logger_close(&session->loggers[i]);
    if (session->claim)
        CloseHandle(session->claim);
    fw_buffer_free(&session->missing);
}
