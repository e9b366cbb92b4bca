#include <string.h>

#include "base/log.h"
#include "base/system.h"
#include "record/record.h"
#include "remote/client.h"
#include "shell/os.h"
#include "shell/print.h"
#include "wire/message.h"

#define POLL_NS (250 * FW_MS)
#define PATIENCE_NS (120 * FW_SECOND)

typedef struct {
    const fw_record_plan *plan;
    fw_id_text id;
    fw_json_value *row; /* The latest. */
    bool stop_was_taken;
    int64_t trouble_since_ns; /* 0 while all is well. */
} follower;

static fw_json_value *give_order(const fw_record_plan *plan, fw_error *err) {
    const fw_record_options *options = &plan->options;
    fw_buffer body = {0};
    fw_json *json = fw_json_new(&body);
    fw_json_object(json, NULL);
    fw_json_text(json, "agent", plan->agent);
    if (options->pid)
        fw_json_count(json, "pid", options->pid);
    if (options->process_name)
        fw_json_text(json, "process", options->process_name);
    if (options->optick.address)
        fw_json_text(json, "optick", options->optick.address);
    if (options->optick.is_brofiler)
        fw_json_bool(json, "brofiler", true);
    if (options->system)
        fw_json_bool(json, "system", true);
    if (options->sample_hz)
        fw_json_count(json, "sample_hz", options->sample_hz);
    if (options->duration_ns)
        fw_json_int(json, "duration_ns", options->duration_ns);
    if (options->frames)
        fw_json_count(json, "frames", options->frames);
    if (options->ring.keep_ns) {
        fw_json_int(json, "ring_ns", options->ring.keep_ns);
        fw_json_int(json, "hitch_ns", options->ring.hitch_ns);
        fw_json_int(json, "after_ns", options->ring.after_ns);
        fw_json_count(json, "ring_memory_bytes", options->ring.memory_bytes);
        fw_json_count(json, "ring_disk_bytes", options->ring.disk_bytes);
    }
    fw_json_bool(json, "lossless", options->lossless);
    fw_json_bool(json, "no_kernel", options->no_kernel);
    fw_json_end(json);
    fw_json_free(json);
    fw_request request = {plan->server, "POST", "sessions", .body = fw_buffer_text(&body),
                          .interrupts_to_quit = 2};
    fw_json_value *row = fw_request_json(&request, err);
    fw_buffer_free(&body);
    return row;
}

static fw_tally tally_of(const fw_json_value *row) {
    return (fw_tally){fw_json_get_text(row, "process"),
                      fw_json_get_int(row, "duration_ns"),
                      (uint64_t)fw_json_get_int(row, "frames"),
                      (uint64_t)fw_json_get_int(row, "zones"),
                      (uint64_t)fw_json_get_int(row, "lost_events"),
                      (uint64_t)fw_json_get_int(row, "bytes")};
}

static bool state_is(const follower *self, const char *state) {
    return strcmp(fw_json_get_text(self->row, "state"), state) == 0;
}

static bool wait_out(follower *self, const char *trouble, fw_error *err) {
    if (!self->trouble_since_ns) {
        self->trouble_since_ns = fw_host_ns();
        fw_log("%s; waiting for it to return", trouble);
    }
    return fw_host_ns() - self->trouble_since_ns < PATIENCE_NS ||
           fw_fail(err, "gave up waiting: %s. Session %s keeps what has arrived, and may go on",
                   trouble, self->id.text);
}

static bool refresh(follower *self, fw_error *err) {
    bool stopping = fw_os_interrupts() && !self->stop_was_taken;
    fw_request request = {self->plan->server, .collection = "sessions", .item = self->id.text,
                          .interrupts_to_quit = 2};
    if (stopping) {
        request.method = "POST";
        request.action = "stop";
        fw_status("Stopping...");
    }
    fw_error cause;
    fw_json_value *row = fw_request_json(&request, &cause);
    if (!row && request.status)
        return fw_fail(err, "%s", cause.message);
    if (!row)
        return fw_os_interrupts() > 1 || wait_out(self, cause.message, err);
    fw_json_release(self->row);
    self->row = row;
    self->stop_was_taken |= stopping;
    if (state_is(self, "interrupted"))
        return wait_out(self, "the server has lost the agent", err);
    self->trouble_since_ns = 0;
    return true;
}

static bool follow(follower *self, fw_error *err) {
    fw_log("recording %s on %s as session %s; Ctrl-C stops and saves",
           fw_json_get_text(self->row, "process"), self->plan->agent, self->id.text);
    while (!state_is(self, "finished")) {
        if (fw_os_interrupts() > 1)
            return fw_fail(err, "left before session %s had ended; 'framewake stop %s' ends it",
                           self->id.text, self->id.text);
        fw_tally tally = tally_of(self->row);
        if (state_is(self, "armed") && !self->trouble_since_ns)
            fw_status("The ring of %s is armed; 'framewake ls' lists its saves", tally.process);
        else
            fw_tally_show(self->plan, &tally, self->trouble_since_ns ? "Waiting for" : "Recording");
        fw_sleep_ns(POLL_NS);
        if (!refresh(self, err))
            return false;
    }
    fw_tally tally = tally_of(self->row);
    fw_report_session(self->plan, &tally, self->id.text, self->plan->server);
    return true;
}

bool fw_record_on_agent(const fw_record_plan *plan, uint64_t *recording, fw_error *err) {
    follower self = {plan, .row = give_order(plan, err)};
    if (!self.row)
        return false;
    *recording = fw_recording_id_parse(fw_json_get_text(self.row, "id"));
    self.id = fw_recording_id_show(*recording);
    if (plan->detach || fw_print_columns() == SIZE_MAX) {
        fw_print("%s\n", self.id.text);
        fw_print_flush();
    }
    bool ok = plan->detach || follow(&self, err);
    fw_json_release(self.row);
    return ok;
}
