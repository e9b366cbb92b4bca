/* Finds, lists and adds up sessions, wherever each is kept: live, borrowed or in the catalogue. */
#include "model/limits.h"
#include "sessions/state.h"

bool fw_sessions_is_live(const fw_sessions *sessions, uint64_t id) {
    return fw_map_pointer(&sessions->live, id) != NULL;
}

bool fw_sessions_is_pinned(const fw_sessions *sessions, uint64_t id) {
    return fw_pins_have(&sessions->pins, id);
}

bool fw_sessions_get(const fw_sessions *sessions, uint64_t id, fw_session *session) {
    const fw_live_session *live = fw_map_pointer(&sessions->live, id);
    const fw_session *held =
        live ? fw_recording_session(live->recording) : fw_loan_session(&sessions->loan, id);
    *session = held ? *held : (fw_session){0};
    session->is_pinned = fw_pins_have(&sessions->pins, id);
    return held || fw_catalogue_get(sessions->catalogue, id, &session->entry);
}

static int by_age(const void *left, const void *right) {
    const fw_overview *a = &((const fw_session *)left)->entry.overview;
    const fw_overview *b = &((const fw_session *)right)->entry.overview;
    int order = FW_ORDER(a->started_unix_ns, b->started_unix_ns);
    return order ? order : FW_ORDER(a->recording, b->recording);
}

fw_session_list fw_sessions_list(const fw_sessions *sessions, fw_catalogue_filter filter) {
    fw_session_list list = {0};
    fw_catalogue_entries entries = {0};
    fw_catalogue_list(sessions->catalogue, filter, &entries);
    for (size_t i = 0; i < entries.count; i++)
        if (!fw_map_pointer(&sessions->live, entries.items[i].overview.recording))
            FW_PUSH(list, (fw_session){entries.items[i]});
    free(entries.items);
    FW_MAP_EACH(slot, &sessions->live) {
        FW_PUSH(list, *fw_recording_session(fw_recording_in(slot)));
    }
    if (sessions->loan.session.is_borrowed)
        FW_PUSH(list, sessions->loan.session);
    for (size_t i = 0; i < list.count; i++)
        list.items[i].is_pinned =
            fw_pins_have(&sessions->pins, list.items[i].entry.overview.recording);
    FW_SORT(list, by_age);
    return list;
}

/* With -1, takes it away. */
static void add_to(fw_catalogue_totals *totals, const fw_catalogue_entry *entry, int times) {
    totals->in_state[entry->state] += (uint64_t)times;
    totals->bytes += (uint64_t)times * entry->overview.bytes;
    totals->lost_events += (uint64_t)times * entry->overview.lost_events;
}

fw_catalogue_totals fw_sessions_sum(const fw_sessions *sessions, uint64_t *pinned_bytes) {
    fw_catalogue_totals totals = fw_catalogue_sum(sessions->catalogue);
    fw_session session;
    FW_MAP_EACH(slot, &sessions->live) {
        if (fw_catalogue_get(sessions->catalogue, slot->key, &session.entry))
            add_to(&totals, &session.entry, -1);
        add_to(&totals, &fw_recording_session(fw_recording_in(slot))->entry, 1);
    }
    if (sessions->loan.session.is_borrowed)
        add_to(&totals, &sessions->loan.session.entry, 1);
    *pinned_bytes = 0;
    FW_MAP_EACH(slot, &sessions->pins.ids) {
        if (fw_sessions_get(sessions, slot->key, &session))
            *pinned_bytes += session.entry.overview.bytes;
    }
    return totals;
}

static int by_end(const void *left, const void *right) {
    const fw_overview *a = &((const fw_session *)left)->entry.overview;
    const fw_overview *b = &((const fw_session *)right)->entry.overview;
    return FW_ORDER(fw_time_add(a->started_unix_ns, a->duration_ns),
                    fw_time_add(b->started_unix_ns, b->duration_ns));
}

fw_session_list fw_sessions_saves(const fw_sessions *sessions, uint64_t ring) {
    fw_session_list list = fw_sessions_list(sessions, (fw_catalogue_filter){.ring = ring});
    size_t kept = 0;
    for (size_t i = 0; i < list.count; i++) {
        const fw_catalogue_entry *entry = &list.items[i].entry;
        if (ring && entry->overview.ring == ring && entry->overview.recording != ring &&
            entry->state == FW_FINISHED)
            list.items[kept++] = list.items[i];
    }
    list.count = kept;
    FW_SORT(list, by_end);
    return list;
}
