#include "sessions/loan.h"

#include "sessions/recovery.h"

enum { SILENCE_SECONDS = 5 };

uint64_t fw_loan_begin(fw_loan *loan, fw_captures *captures, uv_async_t *changed,
                       fw_capture *capture, const char *name) {
    uint64_t id = fw_recording_id_new();
    *loan = (fw_loan){{fw_entry_of_import(capture, id, name), .is_borrowed = true},
                      captures,
                      changed,
                      {.data = loan}};
    fw_captures_borrow(captures, id, capture);
    return id;
}

const fw_session *fw_loan_session(const fw_loan *loan, uint64_t id) {
    const fw_session *session = &loan->session;
    return session->is_borrowed && session->entry.overview.recording == id ? session : NULL;
}

static void look(uv_work_t *work) {
    fw_loan *loan = work->data;
    uint64_t id = loan->seen.overview.recording;
    fw_error ignored; /* A query will say why. */
    fw_capture *capture = fw_captures_take(loan->captures, id, &ignored);
    if (capture)
        loan->seen = fw_entry_of_import(capture, id, loan->seen.name);
    fw_captures_give_back(loan->captures, capture, &ignored);
}

static void on_looked(uv_work_t *work, int status) {
    (void)status;
    fw_loan *loan = work->data;
    fw_catalogue_entry *entry = &loan->session.entry;
    if (loan->seen.overview.bytes != entry->overview.bytes) {
        *entry = loan->seen;
        loan->seconds_left = SILENCE_SECONDS;
    } else if (loan->seconds_left) {
        loan->seconds_left--;
    }
    if (entry->state != FW_FINISHED)
        entry->state = loan->seconds_left ? FW_RECORDING : FW_INTERRUPTED;
    loan->is_busy = false;
    uv_async_send(loan->changed);
}

void fw_loan_tick(fw_loan *loan) {
    if (!loan->session.is_borrowed || loan->is_busy || loan->session.entry.state == FW_FINISHED)
        return;
    loan->is_busy = true;
    loan->seen = loan->session.entry;
    uv_queue_work(loan->changed->loop, &loan->work, look, on_looked);
}
