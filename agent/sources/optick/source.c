#include "sources/optick/source.h"

#include "base/log.h"
#include "base/system.h"
#include "base/units.h"
#include "formats/optick/decoder.h"
#include "formats/optick/wire.h"
#include "sources/optick/game.h"

#define CAPTURE_NS FW_SECOND
#define FIRST_ANSWER_NS (5 * FW_SECOND)
#define LAST_ANSWER_NS (60 * FW_SECOND)
/* Longer than a running game is silent for, once it has been given a command. */
#define QUIET_NS FW_SECOND
enum { TRACING_VERSION = 23, LAST_PORT = FW_OPTICK_PORT + 3, PATIENCES_FOR_A_BURST = 10 };

struct fw_optick_source {
    fw_optick_game *game;
    const fw_optick_news *news;
    fw_import import;
    fw_optick_decoder *decoder;
    fw_record_options options; /* Without its text. */
    fw_optick_progress progress;
    int64_t origin_ns, end_ns;
    int64_t capture_ns;    /* How long one lasts. */
    int64_t asked_ns;      /* When the last Start was sent. */
    int64_t started_ns;    /* When the game was seen to begin this one; 0 until then. */
    int64_t ending_ns;     /* When the recording was to end; 0 until then. */
    int64_t last_parse_ns; /* How long the last burst took. */
    bool stop_was_sent, silence_was_told, is_done;
};

/* A game's version is not known until it has obeyed a Start, so the user says which kind it is. */
static bool check_port(const fw_endpoint *endpoint, bool is_brofiler, fw_error *err) {
    uint16_t port = endpoint->port;
    if (!is_brofiler && port >= FW_OPTICK_OLD_PORT && port < FW_OPTICK_PORT)
        return fw_fail(err,
                       "port %u is that of Brofiler, as Optick was called up to protocol version "
                       "23. That version starts its own kernel tracer whatever it is sent, on "
                       "Linux under sudo; if yours is older, or you accept that, give --brofiler",
                       port);
    if (is_brofiler && port >= FW_OPTICK_PORT && port <= LAST_PORT)
        return fw_fail(err,
                       "port %u is that of Optick, which ignores every command after Brofiler's "
                       "Start: leave out --brofiler",
                       port);
    return true;
}

/* Leaves the game idle, whether or not it has read our Start yet: of the commands that it finds at
 * one frame, only the last counts. */
static void withdraw(fw_optick_game *game) {
    const fw_optick_news *news = fw_optick_game_news(game);
    bool knew_version = news->version != 0;
    fw_optick_game_stop(game);
    int64_t deadline_ns = fw_host_ns() + FIRST_ANSWER_NS;
    for (int64_t now_ns; !news->is_gone && !news->has_burst &&
                         (now_ns = fw_host_ns()) < deadline_ns &&
                         (news->is_capturing || now_ns - news->heard_ns < QUIET_NS);) {
        fw_optick_game_listen(game);
        if (!knew_version && news->version) {
            knew_version = true;
            fw_optick_game_stop(game);
        }
    }
}

static bool await_answer(fw_optick_game *game, const fw_optick_target *target, int64_t wait_ns,
                         fw_error *err) {
    const fw_optick_news *news = fw_optick_game_news(game);
    int64_t deadline_ns = fw_host_ns() + wait_ns;
    /* A game that was capturing already sends no Handshake, but any record shows that it is. */
    while (!news->has_shaken_hands && !news->has_burst) {
        bool is_late = fw_host_ns() >= deadline_ns;
        bool is_interrupted = target->interrupts && target->interrupts();
        if (news->version && (is_late || is_interrupted || news->is_gone || *news->trouble.message))
            return true;
        if (*news->trouble.message)
            return fw_fail(err, "%s", news->trouble.message);
        if (news->is_gone)
            return fw_fail(err, "it closed the connection without an answer");
        if (is_interrupted)
            return fw_fail(err, "interrupted before it answered");
        if (is_late)
            return fw_fail(
                err, "no answer in %s. A game that is paused or loading gives none%s",
                fw_show_time(wait_ns).text,
                target->is_brofiler
                    ? ". Brofiler's Start cannot be taken back, and may end the game when it wakes"
                    : ", and a Brofiler game needs --brofiler");
        fw_optick_game_listen(game);
    }
    return true;
}

static uint32_t frames_left(const fw_record_options *options, uint64_t frames) {
    return options->frames ? (uint32_t)FW_MIN(options->frames - frames, UINT32_MAX) : 0;
}

static void begin_stream(fw_optick_source *source, const fw_board *board, const char *host) {
    const fw_optick_news *news = source->news;
    fw_import *import = &source->import;
    *import = (fw_import){.sink = board->sink,
                          .board = {.sink = board->sink, .on_notice = board->on_notice},
                          .threads = {.board = &import->board},
                          .format = "optick"};
    source->origin_ns = source->end_ns = source->started_ns = fw_host_ns();
    fw_import_begin(import, &(fw_stream_info){*news->host ? news->host : host, news->os,
                                              .subject = "optick", .origin_ns = source->origin_ns,
                                              .started_unix_ns = fw_unix_ns()});
    source->decoder = fw_optick_decoder_new(import, &(fw_optick_options){true, source->origin_ns});
    if (news->version == TRACING_VERSION) {
        fw_board_warn(&import->board, "this game, of protocol version 23, starts its own kernel "
                                      "tracer with each capture");
        /* So take just one, unless its frames have to be counted along the way. */
        if (!source->options.frames)
            source->capture_ns = INT64_MAX;
    }
}

fw_optick_source *fw_optick_source_open(const fw_record_options *options, const fw_board *board,
                                        fw_error *err) {
    const fw_optick_target *target = &options->optick;
    int64_t wait_ns = target->timeout_ns ? target->timeout_ns : FIRST_ANSWER_NS;
    fw_endpoint endpoint;
    if (!fw_endpoint_parse(target->address, &endpoint, err) ||
        !check_port(&endpoint, target->is_brofiler, err))
        return NULL;
    fw_optick_game *game =
        fw_optick_game_connect(&endpoint, target->is_brofiler, fw_host_ns() + wait_ns, err);
    if (!game)
        return NULL;
    fw_optick_game_start(game, frames_left(options, 0));
    if (!await_answer(game, target, wait_ns, err)) {
        fw_error_prefix(err, fw_endpoint_show(&endpoint).text);
        withdraw(game);
        fw_optick_game_close(game);
        return NULL;
    }
    fw_optick_source *source = fw_alloc(sizeof *source);
    *source = (fw_optick_source){game, fw_optick_game_news(game), .options = *options,
                                 .capture_ns = target->every_ns ? target->every_ns : CAPTURE_NS};
    source->options.optick.address = NULL;
    begin_stream(source, board, endpoint.host);
    return source;
}

static void end_because(fw_optick_source *source, const char *reason) {
    if (source->ending_ns)
        return;
    source->ending_ns = fw_host_ns();
    fw_error_set(&source->progress.reason, "%s", reason);
}

static void fail_because(fw_optick_source *source, const char *reason) {
    if (source->progress.failed)
        return;
    end_because(source, reason);
    source->progress.failed = true;
    fw_error_set(&source->progress.reason, "%s", reason);
}

static void start_capture(fw_optick_source *source) {
    source->asked_ns = fw_host_ns();
    source->started_ns = 0;
    source->stop_was_sent = false;
    fw_optick_game_start(source->game, frames_left(&source->options, source->progress.frames));
}

/* Returns whether there was a capture in it. */
static bool parse_burst(fw_optick_source *source, fw_error *err) {
    int64_t begin_ns = fw_host_ns();
    fw_input *input = fw_optick_game_burst(source->game);
    fw_optick_result result = {0};
    bool ok = fw_optick_decode(source->decoder, input, &result, err);
    fw_input_free(input);
    fw_optick_game_drop_burst(source->game);
    source->progress.frames += result.frames;
    source->end_ns = FW_MAX(source->end_ns, FW_MAX(result.last_ns, source->import.end_ns));
    source->import.sink->ops->watermark(source->import.sink, source->end_ns);
    source->last_parse_ns = fw_host_ns() - begin_ns;
    return ok;
}

/* Returns whether the game has been started again. */
static bool take_burst(fw_optick_source *source) {
    const fw_record_options *options = &source->options;
    /* Starting first keeps the pause short. If parsing is slow, it would make each capture longer
     * than the last; and a limit on frames needs their count. */
    bool starts_first = !source->ending_ns && !options->frames && source->capture_ns != INT64_MAX &&
                        source->last_parse_ns < source->capture_ns;
    if (starts_first)
        start_capture(source);
    fw_error err;
    if (!parse_burst(source, &err))
        fail_because(source, err.message);
    if (options->frames && source->progress.frames >= options->frames)
        end_because(source, "it reached its number of frames");
    if (source->capture_ns == INT64_MAX)
        end_because(source, "the game ended its capture");
    if (starts_first || source->ending_ns)
        return starts_first;
    start_capture(source);
    return true;
}

/* The game is gone or out of reach, with a capture that we will never have all of. */
static void lose_capture(fw_optick_source *source) {
    if (!source->news->is_capturing)
        return;
    fw_error ignored; /* Most often no burst had begun. */
    parse_burst(source, &ignored);
    int64_t from_ns = source->end_ns;
    source->end_ns = FW_MAX(from_ns, source->news->heard_ns);
    fw_sink_gap(source->import.sink,
                &(fw_gap){0, from_ns, source->end_ns, 0, "the game never sent its last capture"});
    fw_board_warn(&source->import.board, "the game never sent all of its last capture");
}

static bool is_out_of_patience(fw_optick_source *source, int64_t now_ns) {
    const fw_optick_news *news = source->news;
    int64_t timeout_ns = source->options.optick.timeout_ns;
    int64_t silence_ns = now_ns - news->heard_ns;
    bool is_silent = silence_ns > FIRST_ANSWER_NS;
    if (is_silent && !source->silence_was_told)
        fw_log("the game is silent: it is paused or loading, or another profiler has taken it "
               "over. Waiting, because closing the connection during a capture can kill it");
    source->silence_was_told = is_silent;
    if (!source->ending_ns)
        return false;
    int64_t patience_ns = timeout_ns ? timeout_ns : LAST_ANSWER_NS;
    int64_t waited_ns = now_ns - source->ending_ns;
    /* After trouble, the Null may go unseen, and silence has to do. */
    if (FW_MIN(silence_ns, waited_ns) < (*news->trouble.message ? 2 * QUIET_NS : patience_ns) &&
        waited_ns / PATIENCES_FOR_A_BURST < patience_ns)
        return false;
    fw_error reason;
    fw_error_set(&reason, "the game did not send its capture in %s", fw_show_time(waited_ns).text);
    fail_because(source, reason.message);
    return true;
}

/* Returns whether there is more to do. */
static bool converse(fw_optick_source *source, bool stop_wanted) {
    const fw_optick_news *news = source->news;
    fw_optick_game_listen(source->game);
    int64_t now_ns = fw_host_ns(), duration_ns = source->options.duration_ns;
    source->progress.elapsed_ns = now_ns - source->origin_ns;
    if (*news->trouble.message)
        fail_because(source, news->trouble.message);
    if (duration_ns && source->progress.elapsed_ns >= duration_ns)
        end_because(source, "it reached its duration");
    if (stop_wanted)
        end_because(source, "it was stopped");
    if (news->has_burst)
        return take_burst(source);
    if (news->is_gone) {
        source->progress.game_exited = !source->ending_ns;
        end_because(source, "the game closed the connection");
        lose_capture(source);
        return false;
    }
    /* A Stop that met our Start in one frame would get no answer. A game that has begun a capture
     * by itself sends no Handshake. */
    bool has_begun = news->has_shaken_hands || ((news->is_capturing || *news->trouble.message) &&
                                                now_ns - source->asked_ns > FIRST_ANSWER_NS);
    if (!source->started_ns && has_begun)
        source->started_ns = now_ns;
    if (source->started_ns && !source->stop_was_sent &&
        (source->ending_ns || now_ns - source->started_ns >= source->capture_ns)) {
        source->stop_was_sent = true;
        fw_optick_game_stop(source->game);
    }
    if (!is_out_of_patience(source, now_ns))
        return true;
    if (source->stop_was_sent)
        fw_optick_game_cancel(source->game);
    else
        withdraw(source->game);
    lose_capture(source);
    return false;
}

bool fw_optick_source_step(fw_optick_source *source, bool stop_wanted) {
    if (source->is_done || converse(source, stop_wanted))
        return !source->is_done;
    source->is_done = true;
    fw_optick_game_close(source->game);
    fw_optick_decoder_free(source->decoder);
    fw_sink *sink = source->import.sink;
    sink->ops->finish(sink, source->end_ns, source->progress.reason.message);
    source->progress.elapsed_ns = source->end_ns - source->origin_ns;
    return false;
}

fw_optick_progress fw_optick_source_progress(const fw_optick_source *source) {
    return source->progress;
}

void fw_optick_source_free(fw_optick_source *source) {
    if (!source)
        return;
    while (fw_optick_source_step(source, true)) {
    }
    fw_threads_free(&source->import.threads);
    fw_board_free(&source->import.board);
    free(source);
}
