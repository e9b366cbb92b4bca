#include "ask/place.h"
#include "base/buffer.h"
#include "base/log.h"
#include "base/units.h"
#include "record/record.h"
#include "shell/footer.h"
#include "shell/os.h"

fw_tally fw_tally_of(const fw_recorder_status *status) {
    return (fw_tally){status->name,         status->elapsed_ns,  status->frames,
                      status->totals.zones, status->totals.lost, status->totals.bytes};
}

static void put_counts(fw_buffer *out, const fw_tally *tally) {
    fw_put_format(out, "%s frame%s, %s zone%s, %s", fw_show_count(tally->frames).text,
                  tally->frames == 1 ? "" : "s", fw_show_count(tally->zones).text,
                  tally->zones == 1 ? "" : "s", fw_show_size(tally->bytes).text);
}

void fw_tally_show(const fw_record_plan *plan, const fw_tally *tally, const char *doing) {
    fw_buffer line = {0};
    int seconds = (int)(tally->duration_ns / FW_SECOND);
    fw_put_format(&line, "%s %s  %d:%02d  ", doing, tally->process, seconds / 60, seconds % 60);
    if (tally->lost)
        fw_put_format(&line, "%s LOST, ", fw_show_count(tally->lost).text);
    put_counts(&line, tally);
    if (plan->options.command && !plan->game_is_silent) {
        fw_status_clear();
        fw_footer_show(fw_buffer_text(&line));
    } else {
        fw_status("%s", fw_buffer_text(&line));
    }
    fw_buffer_free(&line);
}

void fw_tally_hide(void) {
    fw_footer_clear();
    if (fw_os_interrupts())
        fw_status("Saving..."); /* Over the terminal's echo of Ctrl-C. */
    fw_status_clear();
}

void fw_tally_report(const fw_tally *tally, const char *destination) {
    fw_buffer counts = {0};
    put_counts(&counts, tally);
    fw_log("recorded %s of %s %s: %s", fw_show_time(tally->duration_ns).text, tally->process,
           destination, fw_buffer_text(&counts));
    fw_buffer_free(&counts);
    if (tally->lost)
        fw_log("warning: %s events were lost: `events --kind gap` says why. For zones, "
               "a larger --buffer or --lossless can keep them",
               fw_show_count(tally->lost).text);
}

const char *fw_tally_best_query(const fw_tally *tally) {
    return tally->frames ? "frames" : tally->zones ? "stats" : "threads";
}

void fw_report_session(const fw_record_plan *plan, const fw_tally *tally, const char *id,
                       const char *server) {
    if (plan->options.ring.keep_ns) {
        fw_log("flight recorder %s has ended after %s; 'framewake ls' lists its saves", id,
               fw_show_time(tally->duration_ns).text);
        return;
    }
    char *destination = fw_format("as session %s", id);
    fw_tally_report(tally, destination);
    free(destination);
    if (!plan->shows_results)
        fw_place_hint(&(fw_place){id, server}, "next:", fw_tally_best_query(tally));
}

void fw_part_with_game(const fw_record_plan *plan, const fw_recorder_status *status) {
    if (status->game_exited) {
        fw_log("%s", status->reason.message);
    } else if (plan->options.command && !plan->options.kill && !fw_os_interrupts()) {
        /* Ctrl-C would have reached the game too. */
        fw_log("%s is still running, as pid %u; --kill ends it with the recording", status->name,
               status->pid);
    }
}
