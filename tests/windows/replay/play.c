/* Gives a logger's reader the events that it asked for, as Windows would: late, and in bursts. */
#include "replay.h"

#include <stdatomic.h>
#include <unistd.h>

#include "base/file.h"
#include "base/system.h"
#include "base/units.h"
#include "formats/etw/file.h"

enum { FLUSH_TIMER_MS = 1000, MAX_PAYLOAD = 65535, FLOOD_PAYLOAD = 60000 };
/* Only a stop hands over the tape's end, so a reader that does not drain misses it. */
#define HELD_BACK_NS (20 * FW_MS)

static replay_tape tape;

static fw_reader copy_of(fw_reader part) {
    size_t size = fw_reader_left(&part);
    return fw_reader_of(size ? memcpy(fw_alloc(size), part.data + part.pos, size) : NULL, size);
}

void replay_append(replay_tape *to, const fw_etw_record *record) {
    fw_etw_record copy = *record;
    copy.payload = copy_of(record->payload);
    copy.schema = copy_of(record->schema);
    copy.traits = copy_of(record->traits);
    FW_PUSH(to->records, copy);
}

static void add(const fw_etw_record *record, size_t offset, size_t width, int64_t amount) {
    uint8_t *field = (uint8_t *)record->payload.data + offset;
    if (offset + width <= record->payload.size && fw_load_le(field, width))
        fw_store_le(field, fw_load_le(field, width) + amount, width);
}

/* Bit N says that the four bytes at 4 * N are the id of a process or a thread. */
static unsigned ids_in_payload(const fw_etw_record *r) {
    unsigned pointer = r->pointer_bytes / 4;
    switch (r->provider.a) {
    case CLASS_PROCESS:
        return r->opcode == 11 ? 1 : 3U << pointer;
    case CLASS_THREAD:
        return r->opcode == 50 ? 1 : 3;
    case CLASS_IMAGE:
        return 1U << 2 * pointer;
    case CLASS_PERFINFO:
        return r->opcode == 46 ? 1U << pointer : 0;
    case CLASS_STACK:
        return r->opcode == 35 || r->opcode == 36 ? 0 : 3 << 2;
    case PROVIDER_DXGKRNL:
        return r->id >= 27 && r->id <= 29;
    default:
        return 0;
    }
}

static void shift_ids(fw_etw_record *record) {
    for (unsigned ids = ids_in_payload(record), i = 0; ids >> i; i++)
        if (ids >> i & 1)
            add(record, 4 * (size_t)i, 4, REPLAY_ID_SHIFT);
    record->pid += record->pid && record->pid != FW_ETW_NO_ID ? REPLAY_ID_SHIFT : 0;
    record->tid += record->tid && record->tid != FW_ETW_NO_ID ? REPLAY_ID_SHIFT : 0;
}

static void load_file(const char *path) {
    fw_error err;
    int fd = fw_open_file(path, O_RDONLY);
    fw_input *input = fw_input_unwrap(fw_input_of_file(fd, &(fw_input_options){0}));
    fw_etl_file *file = fw_etl_open(input, &err);
    if (!file) {
        replay_log("violation: %s", err.message);
        abort();
    }
    tape.first_ticks = fw_etl_header_of(file)->clock.origin_ticks;
    tape.ticks_per_second = (int64_t)fw_etl_header_of(file)->clock.ticks_per_second;
    for (const fw_etw_record *record; (record = fw_etl_next(file));) {
        replay_append(&tape, record);
        shift_ids(&tape.records.items[tape.records.count - 1]);
    }
    fw_etl_close(file);
    fw_input_free(input);
    close(fd);
}

const replay_tape *replay_get_tape(void) {
    const char *path = getenv("REPLAY_FILE");
    if (!tape.ticks_per_second && path)
        load_file(path);
    else if (!tape.ticks_per_second)
        replay_make_scene(&tape);
    return &tape;
}

static ULONG kernel_flag_of(const fw_etw_record *record) {
    switch (record->provider.a) {
    case CLASS_PROCESS:
        return EVENT_TRACE_FLAG_PROCESS;
    case CLASS_THREAD:
        if (record->opcode == 50)
            return EVENT_TRACE_FLAG_DISPATCHER;
        return record->opcode == 36 ? EVENT_TRACE_FLAG_CSWITCH : EVENT_TRACE_FLAG_THREAD;
    case CLASS_IMAGE:
        return EVENT_TRACE_FLAG_IMAGE_LOAD;
    case CLASS_PERFINFO:
    case CLASS_STACK:
        return EVENT_TRACE_FLAG_PROFILE;
    default:
        return 0;
    }
}

static bool passes(const replay_provider *provider, const fw_etw_record *record) {
    bool has_id = !provider->id_count;
    for (size_t i = 0; i < provider->id_count; i++)
        has_id |= provider->ids[i] == record->id;
    uint64_t keywords = record->keywords;
    bool has_keywords = !keywords || ((!provider->any || keywords & provider->any) &&
                                      (keywords & provider->all) == provider->all);
    bool is_state = record->provider.a == PROVIDER_DXGKRNL &&
                    (record->id == 29 || record->id == 32 || record->id == 424);
    return has_id && has_keywords && (!provider->level || record->level <= provider->level) &&
           (!is_state || provider->wants_state);
}

static bool is_wanted(const replay_logger *logger, const fw_etw_record *record) {
    if (record->is_classic)
        return logger->flags & kernel_flag_of(record) &&
               (record->provider.a != CLASS_STACK || logger->has_stacks);
    for (size_t i = 0; i < logger->provider_count; i++)
        if (memcmp(&logger->providers[i].guid, &record->provider, sizeof(GUID)) == 0)
            return passes(&logger->providers[i], record);
    return false;
}

static void deliver(const replay_logger *logger, fw_etw_record record, int64_t shift_ticks) {
    uint8_t payload[MAX_PAYLOAD];
    size_t size = record.payload.size;
    record.payload.data = memcpy(payload, record.payload.data, size);
    if (record.provider.a == CLASS_STACK && record.opcode != 35 && record.opcode != 36)
        add(&record, 0, 8, shift_ticks);
    if (record.provider.a == PROVIDER_DXGKRNL && record.id == 17)
        add(&record, 20 + record.pointer_bytes, 8, shift_ticks);

    EVENT_RECORD event = {
        .UserDataLength = (USHORT)size, .UserData = payload, .UserContext = logger->context};
    EVENT_HEADER *header = &event.EventHeader;
    header->Size = (USHORT)(sizeof *header + size);
    header->Flags = (USHORT)(EVENT_HEADER_FLAG_PROCESSOR_INDEX |
                             (record.pointer_bytes == 4 ? EVENT_HEADER_FLAG_32_BIT_HEADER
                                                        : EVENT_HEADER_FLAG_64_BIT_HEADER) |
                             (record.is_classic ? EVENT_HEADER_FLAG_CLASSIC_HEADER : 0) |
                             (record.is_text ? EVENT_HEADER_FLAG_STRING_ONLY : 0));
    header->ProcessId = record.pid;
    header->ThreadId = record.tid;
    header->TimeStamp.QuadPart = record.ticks + shift_ticks;
    if (!(logger->mode & PROCESS_TRACE_MODE_RAW_TIMESTAMP))
        GetSystemTimeAsFileTime((FILETIME *)&header->TimeStamp);
    header->EventDescriptor = (EVENT_DESCRIPTOR){
        record.id, record.version, 0, record.level, record.opcode, record.task, record.keywords};
    memcpy(&header->ProviderId, &record.provider, sizeof(GUID));
    memcpy(&header->ActivityId, &record.activity, sizeof(GUID));
    event.BufferContext.ProcessorIndex = record.cpu;
    logger->callback(&event);
    SecureZeroMemory(payload, size);
    SecureZeroMemory(&event, sizeof event);
}

static void flood(const replay_logger *logger, int64_t ticks) {
    static const uint8_t filling[FLOOD_PAYLOAD];
    fw_etw_record record = {.ticks = ticks, .payload = fw_reader_of(filling, sizeof filling)};
    for (ULONG left = logger->is_kernel ? replay_fault("flood") : 0; left; left--)
        deliver(logger, record, 0);
}

/* When the tape begins: soon, and where a tick is a whole nanosecond, so that its times round as
 * those of an imported file do. */
static int64_t choose_beginning(void) {
    static _Atomic int64_t chosen;
    int64_t divisor = FW_SECOND;
    for (int64_t rest = tape.ticks_per_second, next; rest; divisor = rest, rest = next)
        next = divisor % rest;
    int64_t step_ns = FW_SECOND / divisor, none = 0;
    int64_t ns = ((fw_host_ns() + 10 * FW_MS) / step_ns + 1) * step_ns;
    if (atomic_compare_exchange_strong(&chosen, &none, ns))
        replay_log("begins %lld", (long long)ns);
    return chosen;
}

static int64_t ticks_in(int64_t ns) {
    return ns / FW_SECOND * tape.ticks_per_second +
           ns % FW_SECOND * tape.ticks_per_second / FW_SECOND;
}

void replay_play(replay_logger *logger) {
    int64_t shift_ticks = ticks_in(choose_beginning()) - tape.first_ticks;
    int64_t last_ticks = tape.records.items[tape.records.count - 1].ticks;
    size_t next = 0, given = 0;
    for (bool is_running = true; is_running && !logger->is_closed;) {
        WaitForSingleObject(logger->wake, FLUSH_TIMER_MS);
        is_running = logger->is_running;
        int64_t now_ticks = ticks_in(fw_host_ns()) - shift_ticks;
        int64_t until =
            is_running ? FW_MIN(now_ticks, last_ticks - ticks_in(HELD_BACK_NS)) : now_ticks;
        for (; next < tape.records.count && tape.records.items[next].ticks <= until; next++) {
            if (logger->is_closed || !is_wanted(logger, &tape.records.items[next]))
                continue;
            deliver(logger, tape.records.items[next], shift_ticks);
            given++;
        }
        if (now_ticks > last_ticks && !atomic_exchange(&logger->has_played, true))
            replay_log("played %s", logger->name);
    }
    flood(logger, ticks_in(fw_host_ns()));
    replay_log("gave %s %u of %u", logger->name, (unsigned)given, (unsigned)tape.records.count);
}
