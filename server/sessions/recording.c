#include "sessions/recording.h"

#include "base/log.h"
#include "link/channel.h"
#include "sessions/ingest.h"
#include "wire/control.pb-c.h"

enum { MAX_SPARE_BYTES = 256 << 10, CATCH_UP_TIMES_SYNC = 3, MAX_CATCH_UP_MS = 4000 };

typedef struct {
    uint64_t id;
    fw_uploader *uploader; /* NULL while it has no connection. */
    unsigned opens_queued;
    bool answered; /* Its latest OPEN has had its OPENED. */
    bool warned;   /* Its agent knows of the present problem. */
    uint64_t acknowledged;
} stream_state;

struct fw_recording {
    uv_work_t work;
    const fw_recording_owner *owner;
    fw_session session;
    FW_ARRAY(stream_state) streams;
    fw_buffer inbox;
    bool working, tick_due, has_file;
    uint64_t queued_ms, catch_up_until_ms;
    fw_ingest ingest; /* The worker's while `working`. */
};

void fw_send_refusal(fw_link *link, uint64_t stream, const char *reason, bool final) {
    Fw__Refusal refusal = FW__REFUSAL__INIT;
    refusal.reason = (char *)reason;
    refusal.final = final;
    fw_channel_send(link, FW_MESSAGE_REFUSAL, stream, &refusal.base);
}

static void send_position(const stream_state *stream, uint16_t type, uint64_t sequence) {
    Fw__Position position = FW__POSITION__INIT;
    position.sequence = sequence;
    fw_channel_send(stream->uploader->link, type, stream->id, &position.base);
}

bool fw_uploader_must_wait(const fw_uploader *uploader) {
    FW_MAP_EACH(slot, &uploader->streams) {
        const fw_recording *recording = slot->pointer;
        if (recording->inbox.size >= recording->owner->inbox_bytes)
            return true;
    }
    return false;
}

static void pace(const fw_uploader *uploader) {
    fw_link_pause(uploader->link, fw_uploader_must_wait(uploader));
}

static stream_state *find_stream(const fw_recording *recording, uint64_t id) {
    for (size_t i = 0; i < recording->streams.count; i++)
        if (recording->streams.items[i].id == id)
            return &recording->streams.items[i];
    return NULL;
}

static void detach(stream_state *stream) {
    if (!stream->uploader)
        return;
    fw_map_remove(&stream->uploader->streams, stream->id);
    pace(stream->uploader);
    stream->uploader = NULL;
}

static bool has_agent(const fw_recording *recording) {
    for (size_t i = 0; i < recording->streams.count; i++)
        if (recording->streams.items[i].uploader)
            return true;
    return false;
}

static fw_id_text id_of(const fw_recording *recording) {
    return fw_recording_id_show(recording->session.entry.overview.recording);
}

static void report_progress(stream_state *stream, const fw_ingest_stream *result) {
    if (!stream->answered)
        send_position(stream, FW_MESSAGE_OPENED, result->stored);
    stream->answered = true;
    if (result->synced > stream->acknowledged)
        send_position(stream, FW_MESSAGE_ACK, stream->acknowledged = result->synced);
    if (result->ended)
        detach(stream);
}

static void report(fw_recording *recording, fw_ingest_stream *result) {
    stream_state *stream = find_stream(recording, result->id);
    stream->opens_queued -= result->opens;
    result->opens = 0;
    if (!stream->uploader || stream->opens_queued)
        return;
    if (!result->refusal) {
        report_progress(stream, result);
        return;
    }
    fw_log("refused recording %s: %s", id_of(recording).text, result->refusal);
    fw_send_refusal(stream->uploader->link, stream->id, result->refusal, true);
    recording->session.entry.resumable = false;
    detach(stream);
}

static void report_problem(fw_recording *recording) {
    const char *was = recording->session.problem.message, *now = recording->ingest.problem.message;
    if (*now && !*was)
        fw_log("warning: recording %s waits in its agent's spool: %s", id_of(recording).text, now);
    else if (*was && !*now && has_agent(recording))
        fw_log("recording %s is being stored again", id_of(recording).text);
    recording->session.problem = recording->ingest.problem;
    for (size_t i = 0; i < recording->streams.count; i++) {
        stream_state *stream = &recording->streams.items[i];
        if (*now && stream->uploader && !stream->warned)
            fw_send_refusal(stream->uploader->link, stream->id, now, false);
        stream->warned = *now && stream->uploader;
    }
}

/* None of it was acknowledged, so the agent still has it all. */
static void drop_unstored(fw_recording *recording) {
    recording->inbox.size = recording->ingest.batch.size = 0;
    for (size_t i = 0; i < recording->streams.count; i++)
        recording->streams.items[i].opens_queued = 0;
}

static void on_work(uv_work_t *work) {
    fw_ingest_run(&((fw_recording *)work->data)->ingest);
}

static void after_work(uv_work_t *work, int status);

/* On a slow disk, many recordings could keep all workers in syncs, each for one inbox, and never
 * catch up. So after a sync that was long in coming, one that is behind only writes for a while. */
static void allow_catching_up(fw_recording *recording) {
    uint64_t now_ms = uv_now(recording->owner->loop), took_ms = now_ms - recording->queued_ms;
    recording->catch_up_until_ms = now_ms + FW_MIN(CATCH_UP_TIMES_SYNC * took_ms, MAX_CATCH_UP_MS);
}

static bool is_catching_up(const fw_recording *recording) {
    return recording->ingest.batch.size >= recording->owner->inbox_bytes &&
           !*recording->ingest.problem.message &&
           recording->queued_ms < recording->catch_up_until_ms;
}

static void start_work(fw_recording *recording, bool closing) {
    fw_ingest *ingest = &recording->ingest;
    if (!ingest->batch.size) {
        /* Growing a new inbox for each batch would cost copies and page faults. */
        fw_buffer spare = ingest->batch;
        if (spare.capacity > MAX_SPARE_BYTES)
            fw_buffer_free(&spare);
        ingest->batch = recording->inbox;
        recording->inbox = spare;
    }
    recording->queued_ms = uv_now(recording->owner->loop);
    ingest->sync_wanted = recording->tick_due && !is_catching_up(recording);
    ingest->finish_wanted = closing && !recording->inbox.size;
    recording->tick_due &= !ingest->sync_wanted;
    recording->working = true;
    uv_queue_work(recording->owner->loop, &recording->work, on_work, after_work);
    for (size_t i = 0; i < recording->streams.count; i++)
        if (recording->streams.items[i].uploader)
            pace(recording->streams.items[i].uploader);
}

static void come_to_rest(fw_recording *recording) {
    fw_catalogue_entry *entry = &recording->session.entry;
    bool finished = entry->overview.complete && !recording->ingest.unsynced;
    entry->state = finished ? FW_FINISHED : FW_INTERRUPTED;
    entry->resumable &= !finished;
    *recording->session.problem.message = 0;
}

static void advance(fw_recording *recording) {
    if (recording->working)
        return;
    const fw_ingest *ingest = &recording->ingest;
    bool stalled = *ingest->problem.message;
    if (has_agent(recording)) {
        if (stalled ? recording->tick_due
                    : recording->inbox.size || (recording->tick_due && ingest->unsynced))
            start_work(recording, false);
        return;
    }
    if (stalled)
        drop_unstored(recording);
    if (recording->inbox.size || ingest->unfinished || (ingest->unsynced && !stalled))
        start_work(recording, true);
    else
        come_to_rest(recording);
}

static void changed(fw_recording *recording) {
    advance(recording);
    recording->owner->on_change(recording->owner->context, recording);
}

static void after_work(uv_work_t *work, int status) {
    (void)status;
    fw_recording *recording = work->data;
    fw_ingest *ingest = &recording->ingest;
    recording->working = false;
    if (ingest->sync_wanted)
        allow_catching_up(recording);
    recording->has_file = ingest->has_file;
    recording->session.entry.overview = ingest->overview;
    for (size_t i = 0; i < ingest->streams.count; i++)
        report(recording, &ingest->streams.items[i]);
    report_problem(recording);
    changed(recording);
}

fw_recording *fw_recording_new(const fw_recording_owner *owner, const char *path,
                               const fw_catalogue_entry *entry) {
    fw_recording *recording = fw_alloc(sizeof *recording);
    recording->work.data = recording;
    recording->owner = owner;
    recording->session.entry = *entry;
    recording->has_file = entry->overview.bytes != 0;
    recording->ingest = (fw_ingest){fw_copy_text(path), fw_copy_text(owner->directory),
                                    .overview = entry->overview, .shared = fw_shared_writer_new()};
    fw_captures_set_writer(owner->captures, entry->overview.recording, recording->ingest.shared);
    return recording;
}

void fw_recording_free(fw_recording *recording) {
    fw_captures_set_writer(recording->owner->captures, recording->session.entry.overview.recording,
                           NULL);
    fw_ingest_free(&recording->ingest);
    fw_buffer_free(&recording->inbox);
    free(recording->streams.items);
    free(recording);
}

const fw_session *fw_recording_session(const fw_recording *recording) {
    return &recording->session;
}

bool fw_recording_is_busy(const fw_recording *recording) {
    return recording->working || has_agent(recording);
}

bool fw_recording_has_file(const fw_recording *recording) {
    return recording->has_file;
}

void fw_recording_open(fw_recording *recording, fw_uploader *uploader, const fw_message *open) {
    fw_catalogue_entry *entry = &recording->session.entry;
    stream_state *stream = find_stream(recording, open->stream);
    if (!stream && recording->streams.count >= FW_MAX_RECORDING_STREAMS) {
        fw_send_refusal(uploader->link, open->stream, "the recording has too many streams", true);
        return;
    }
    if (!stream) {
        FW_PUSH(recording->streams, (stream_state){open->stream});
        stream = &recording->streams.items[recording->streams.count - 1];
    }
    detach(stream);
    *stream = (stream_state){open->stream, uploader, stream->opens_queued + 1};
    fw_map_set_pointer(&uploader->streams, stream->id, recording);
    fw_put_bytes(&recording->inbox, open->bytes, open->size);
    /* An agent that missed its last ACK opens a recording that has finished. */
    if (entry->state != FW_FINISHED) {
        entry->state = FW_RECORDING;
        entry->resumable = true;
    }
    if (entry->stop_wanted)
        fw_channel_send(uploader->link, FW_MESSAGE_STOP, stream->id, NULL);
    changed(recording);
}

void fw_recording_take(fw_recording *recording, const fw_message *message) {
    fw_put_bytes(&recording->inbox, message->bytes, message->size);
    advance(recording);
}

void fw_recording_leave(fw_recording *recording, uint64_t stream_id, bool for_good) {
    stream_state *stream = find_stream(recording, stream_id);
    if (stream)
        detach(stream);
    if (for_good && !has_agent(recording))
        recording->session.entry.resumable = false;
    changed(recording);
}

void fw_uploader_leave(fw_uploader *uploader) {
    for (const fw_map_slot *slot; (slot = fw_map_next(&uploader->streams, NULL));)
        fw_recording_leave(slot->pointer, slot->key, false);
    fw_map_free(&uploader->streams);
}

void fw_recording_stop(fw_recording *recording) {
    recording->session.entry.stop_wanted = true;
    for (size_t i = 0; i < recording->streams.count; i++) {
        const stream_state *stream = &recording->streams.items[i];
        if (stream->uploader)
            fw_channel_send(stream->uploader->link, FW_MESSAGE_STOP, stream->id, NULL);
    }
    changed(recording);
}

void fw_recording_tick(fw_recording *recording) {
    recording->tick_due = true;
    changed(recording);
}
