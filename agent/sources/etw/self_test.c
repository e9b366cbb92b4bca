/* What to send with a report that live ETW misbehaves. It holds no names and no payloads. */
#include "sources/etw/session.h"

#include "base/map.h"
#include "base/system.h"
#include "base/units.h"

#define LISTEN_NS FW_SECOND
enum { SAMPLE_HZ = 1000, MAX_KINDS = 2000 };

/* In the order by which rows are sorted. */
enum { PROVIDER, ID, OPCODE, VERSION, LENGTH, KEY_FIELDS };

typedef struct {
    uint32_t key[KEY_FIELDS];
    uint64_t count;
} kind;

static int compare_kinds(const void *left, const void *right) {
    const kind *a = left, *b = right;
    size_t i = 0;
    while (i < KEY_FIELDS - 1 && a->key[i] == b->key[i])
        i++;
    return FW_ORDER(a->key[i], b->key[i]);
}

static void put_kinds(fw_buffer *report, fw_etw_logger *logger) {
    FW_ARRAY(kind) kinds = {0};
    fw_map rows = {0};
    uint64_t total = 0;
    fw_etw_queue_take(&logger->queue);
    for (fw_etw_record r; fw_etw_queue_next(&logger->queue, &r); total++) {
        kind seen = {
            {r.provider.a, r.id, r.opcode, r.version, (uint32_t)fw_reader_left(&r.payload)}, 1};
        uint64_t key = 0;
        for (size_t i = 0; i < KEY_FIELDS; i++)
            key = fw_hash_number(key, seen.key[i]);
        uint64_t row = fw_map_number(&rows, key);
        if (row && row <= kinds.count) {
            kinds.items[row - 1].count++;
        } else if (kinds.count < MAX_KINDS) {
            FW_PUSH(kinds, seen);
            fw_map_set_number(&rows, key, kinds.count);
        }
    }
    fw_put_format(report, "\n%s: %llu events; lost %llu events and %u buffers\n", logger->name,
                  (unsigned long long)total,
                  (unsigned long long)logger->queue.taken.dropped + logger->losses.events,
                  logger->losses.buffers);
    fw_put_text(report, "Provider     Id  Opcode  Version  Length     Count\n");
    FW_SORT(kinds, compare_kinds);
    for (size_t i = 0; i < kinds.count; i++) {
        const uint32_t *key = kinds.items[i].key;
        fw_put_format(report, "%08x  %5u  %6u  %7u  %6u  %8llu\n", key[PROVIDER], key[ID],
                      key[OPCODE], key[VERSION], key[LENGTH],
                      (unsigned long long)kinds.items[i].count);
    }
    fw_map_free(&rows);
    free(kinds.items);
}

static void put_missing(fw_buffer *report, fw_etw_session *session) {
    if (session->missing.size)
        fw_put_format(report, "%s\n", fw_buffer_text(&session->missing));
}

void fw_etw_self_test(fw_buffer *report) {
    fw_etw_session session = {.sample_hz = SAMPLE_HZ, .journal = report};
    fw_put_format(report, "Windows build %u\n", fw_etw_os_build());
    bool is_open = fw_etw_session_open(&session);
    put_missing(report, &session);
    if (is_open) {
        fw_etw_session_start(&session);
        put_missing(report, &session);
        fw_sleep_ns(LISTEN_NS);
        for (size_t i = 0; i < FW_ETW_LOGGERS; i++)
            fw_etw_session_flush(&session, i, &(fw_error){0}); /* The journal has it. */
        fw_etw_session_stop(&session);
    }
    for (size_t i = 0; i < FW_ETW_LOGGERS; i++)
        if (session.loggers[i].is_open)
            put_kinds(report, &session.loggers[i]);
    fw_etw_session_close(&session);
}
