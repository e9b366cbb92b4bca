/* The inside of fw_sessions, which sessions.c changes and listing.c reads. */
#pragma once
#include "sessions/loan.h"
#include "sessions/pins.h"
#include "sessions/sessions.h"
#include "sessions/trash.h"

typedef struct {
    fw_recording *recording;
    fw_catalogue_entry known; /* As it was last logged and given to the catalogue. */
} fw_live_session;

struct fw_sessions {
    fw_recording_owner owner;
    uv_async_t *changed;
    char *directory;
    fw_catalogue *catalogue;
    /* Those being written, and those at rest that the catalogue has had no room for yet. */
    fw_map live;
    fw_loan loan;
    fw_pins pins;
    fw_trash trash;
    fw_session_watcher watcher;
    fw_captures *captures;
    fw_trends *trends;
};

/* `slot` is one of `live`. */
static inline fw_recording *fw_recording_in(const fw_map_slot *slot) {
    return ((const fw_live_session *)slot->pointer)->recording;
}
