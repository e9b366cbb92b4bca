#include "sources/etw/logger.h"

#include <windows.h>

#include <evntcons.h>
#include <evntrace.h>

/* What mingw-w64 10 lacks. */
#define FILTER_BY_EVENT_ID 0x80000200U
enum { ITEM_SCHEMA = 11, ITEM_TRAITS = 12, MAX_FILTER_IDS = 64 };

typedef struct {
    uint8_t include, reserved;
    uint16_t count, ids[MAX_FILTER_IDS];
} id_filter;

/* ETW writes both names back, and each may have 1,024 characters. */
typedef struct {
    EVENT_TRACE_PROPERTIES head;
    WCHAR name[1025], file[1025];
} properties;

typedef struct {
    WCHAR text[32];
} wide_name;

static wide_name name_of(const fw_etw_logger *logger) {
    wide_name name = {0};
    MultiByteToWideChar(CP_UTF8, 0, logger->name, -1, name.text, FW_COUNT(name.text));
    return name;
}

uint32_t fw_etw_logger_called(const fw_etw_logger *logger, const char *call, uint32_t result) {
    if (logger->journal)
        fw_put_format(logger->journal, "%s: %s gave %u\n", logger->name, call, result);
    return result;
}

/* Each call overwrites the block, so each gets a new one. */
static void blank(properties *block) {
    *block = (properties){
        .head = {.Wnode = {.BufferSize = sizeof *block, .Flags = WNODE_FLAG_TRACED_GUID},
                 .LoggerNameOffset = offsetof(properties, name)}};
}

/* By its name, if it has no handle. */
static ULONG control(fw_etw_logger *logger, ULONG code, const char *call) {
    properties block;
    blank(&block);
    block.head.LogFileNameOffset = offsetof(properties, file);
    wide_name name = name_of(logger);
    ULONG result =
        ControlTraceW(logger->handle, logger->handle ? NULL : name.text, &block.head, code);
    fw_etw_logger_called(logger, call, result);
    if (result != ERROR_SUCCESS && result != ERROR_MORE_DATA)
        return result;
    if (logger->handle && code != EVENT_TRACE_CONTROL_FLUSH)
        logger->losses = (fw_etw_losses){block.head.EventsLost, block.head.LogBuffersLost +
                                                                    block.head.RealTimeBuffersLost};
    return ERROR_SUCCESS;
}

bool fw_etw_logger_remove(fw_etw_logger *logger) {
    bool was_there = control(logger, EVENT_TRACE_CONTROL_STOP, "ControlTrace(STOP)") == 0;
    logger->handle = 0;
    return was_there;
}

static ULONG start(fw_etw_logger *logger) {
    properties block;
    blank(&block);
    EVENT_TRACE_PROPERTIES *head = &block.head;
    head->Wnode.ClientContext = 1; /* QueryPerformanceCounter, as the SDK's zones have. */
    head->LogFileMode = EVENT_TRACE_REAL_TIME_MODE;
    head->FlushTimer = 1;
    head->BufferSize = 64;
    head->MinimumBuffers = 256;
    head->MaximumBuffers = 1024;
    if (logger->kernel_flags) {
        /* Our own, so that we do not take "NT Kernel Logger" from another profiler. */
        head->LogFileMode |= EVENT_TRACE_SYSTEM_LOGGER_MODE;
        head->EnableFlags = logger->kernel_flags;
        head->BufferSize = 1024;
        head->MinimumBuffers = 4 * GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
        head->MaximumBuffers = 6 * GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
    }
    TRACEHANDLE handle = 0;
    ULONG result = StartTraceW(&handle, name_of(logger).text, head);
    logger->handle = result == ERROR_SUCCESS ? handle : 0;
    return fw_etw_logger_called(logger, "StartTrace", result);
}

static fw_reader extended_item(const EVENT_RECORD *event, USHORT type) {
    for (USHORT i = 0; i < event->ExtendedDataCount; i++) {
        const EVENT_HEADER_EXTENDED_DATA_ITEM *item = &event->ExtendedData[i];
        if (item->ExtType == type) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            return fw_reader_of((const void *)(uintptr_t)item->DataPtr, item->DataSize);
    }
    return (fw_reader){0};
}

static void WINAPI on_event(EVENT_RECORD *event) {
    fw_etw_logger *logger = event->UserContext;
    const EVENT_HEADER *header = &event->EventHeader;
    const EVENT_DESCRIPTOR *kind = &header->EventDescriptor;
    fw_etw_record record = {.id = kind->Id,
                            .task = kind->Task,
                            .version = kind->Version,
                            .opcode = kind->Opcode,
                            .level = kind->Level,
                            .keywords = kind->Keyword,
                            .pointer_bytes =
                                header->Flags & EVENT_HEADER_FLAG_32_BIT_HEADER ? 4 : 8,
                            .is_classic = header->Flags & EVENT_HEADER_FLAG_CLASSIC_HEADER,
                            .is_text = header->Flags & EVENT_HEADER_FLAG_STRING_ONLY,
                            .cpu = (uint16_t)GetEventProcessorIndex(event),
                            .pid = header->ProcessId,
                            .tid = header->ThreadId,
                            .ticks = header->TimeStamp.QuadPart,
                            .payload = fw_reader_of(event->UserData, event->UserDataLength),
                            .schema = extended_item(event, ITEM_SCHEMA),
                            .traits = extended_item(event, ITEM_TRAITS)};
    memcpy(&record.provider, &header->ProviderId, sizeof record.provider);
    memcpy(&record.activity, &header->ActivityId, sizeof record.activity);
    fw_etw_queue_push(&logger->queue, &record);
}

static ULONG connect_consumer(fw_etw_logger *logger) {
    wide_name name = name_of(logger);
    EVENT_TRACE_LOGFILEW log = {.LoggerName = name.text, .Context = logger};
    /* Without raw times, a header's time would not be on the clock of the times in payloads. */
    log.ProcessTraceMode = PROCESS_TRACE_MODE_REAL_TIME | PROCESS_TRACE_MODE_EVENT_RECORD |
                           PROCESS_TRACE_MODE_RAW_TIMESTAMP;
    log.EventRecordCallback = on_event;
    logger->consumer = OpenTraceW(&log);
    if (logger->consumer == INVALID_PROCESSTRACE_HANDLE)
        return fw_etw_logger_called(logger, "OpenTrace", GetLastError());
    LARGE_INTEGER rate = log.LogfileHeader.PerfFreq;
    if (rate.QuadPart <= 0)
        QueryPerformanceFrequency(&rate);
    logger->ticks_per_second = rate.QuadPart;
    fw_etw_queue_init(&logger->queue);
    logger->is_open = true;
    return fw_etw_logger_called(logger, "OpenTrace", ERROR_SUCCESS);
}

uint32_t fw_etw_logger_open(fw_etw_logger *logger) {
    ULONG result = start(logger);
    if (result == ERROR_ALREADY_EXISTS) {
        fw_etw_logger_remove(logger);
        result = start(logger);
    }
    if (result != ERROR_SUCCESS)
        return result;
    result = connect_consumer(logger);
    logger->was_unreadable = !logger->is_open;
    if (logger->was_unreadable)
        fw_etw_logger_remove(logger);
    return result;
}

static ULONG command_provider(const fw_etw_logger *logger, const fw_etw_provider *provider,
                              ULONG code, ENABLE_TRACE_PARAMETERS *parameters) {
    static const char *const codes[] = {"DISABLE", "ENABLE", "CAPTURE_STATE"};
    GUID guid;
    memcpy(&guid, &provider->guid, sizeof guid);
    char *call = fw_format("EnableTraceEx2(%s, %s)", provider->name, codes[code]);
    ULONG result = EnableTraceEx2(logger->handle, &guid, code, TRACE_LEVEL_INFORMATION,
                                  provider->keywords, 0, 0, parameters);
    fw_etw_logger_called(logger, call, result);
    free(call);
    return result;
}

uint32_t fw_etw_logger_enable(fw_etw_logger *logger, const fw_etw_provider *provider) {
    size_t id_bytes = provider->id_count * sizeof *provider->ids;
    id_filter filter = {.include = 1, .count = (uint16_t)provider->id_count};
    EVENT_FILTER_DESCRIPTOR descriptor = {
        (uintptr_t)&filter, (ULONG)(offsetof(id_filter, ids) + id_bytes), FILTER_BY_EVENT_ID};
    ENABLE_TRACE_PARAMETERS parameters = {.Version = ENABLE_TRACE_PARAMETERS_VERSION_2};
    if (id_bytes && id_bytes <= sizeof filter.ids) {
        memcpy(filter.ids, provider->ids, id_bytes);
        parameters.EnableFilterDesc = &descriptor;
        parameters.FilterDescCount = 1;
    }
    ULONG result =
        command_provider(logger, provider, EVENT_CONTROL_CODE_ENABLE_PROVIDER, &parameters);
    if (result != ERROR_SUCCESS)
        return result;
    FW_PUSH(logger->providers, provider);
    if (provider->needs_rundown)
        command_provider(logger, provider, EVENT_CONTROL_CODE_CAPTURE_STATE, &parameters);
    return ERROR_SUCCESS;
}

static void consume(void *context) {
    fw_etw_logger *logger = context;
    TRACEHANDLE consumer = logger->consumer;
    /* A game that fills every core must not starve the reader. */
    SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_HIGHEST);
    logger->reader_result = ProcessTrace(&consumer, 1, NULL, NULL);
}

bool fw_etw_logger_read(fw_etw_logger *logger) {
    logger->has_thread = uv_thread_create(&logger->thread, consume, logger) == 0;
    return logger->has_thread;
}

uint32_t fw_etw_logger_flush(fw_etw_logger *logger) {
    ULONG result = control(logger, EVENT_TRACE_CONTROL_FLUSH, "ControlTrace(FLUSH)");
    if (result != ERROR_WMI_INSTANCE_NOT_FOUND)
        result = control(logger, EVENT_TRACE_CONTROL_QUERY, "ControlTrace(QUERY)");
    /* Somebody has stopped it, and its handle may soon be another logger's. */
    if (result == ERROR_WMI_INSTANCE_NOT_FOUND)
        logger->handle = 0;
    return result;
}

static void disconnect_consumer(fw_etw_logger *logger) {
    if (logger->is_open && logger->consumer != INVALID_PROCESSTRACE_HANDLE)
        fw_etw_logger_called(logger, "CloseTrace", CloseTrace(logger->consumer));
    logger->consumer = INVALID_PROCESSTRACE_HANDLE;
}

void fw_etw_logger_stop(fw_etw_logger *logger) {
    if (logger->handle) {
        for (size_t i = 0; i < logger->providers.count; i++)
            command_provider(logger, logger->providers.items[i],
                             EVENT_CONTROL_CODE_DISABLE_PROVIDER, NULL);
        /* The reader of a logger that will not stop returns only when it is cut off. */
        if (!fw_etw_logger_remove(logger))
            disconnect_consumer(logger);
    }
    if (logger->has_thread)
        uv_thread_join(&logger->thread);
    logger->has_thread = false;
    disconnect_consumer(logger);
}

void fw_etw_logger_close(fw_etw_logger *logger) {
    fw_etw_logger_stop(logger);
    if (logger->is_open)
        fw_etw_queue_free(&logger->queue);
    free(logger->providers.items);
    *logger = (fw_etw_logger){0};
}
