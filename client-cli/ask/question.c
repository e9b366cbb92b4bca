#include "ask/question.h"

#include <string.h>

#include "base/log.h"
#include "remote/client.h"
#include "remote/response.h"
#include "shell/print.h"
#include "shell/progress.h"

typedef struct {
    const fw_question *question;
    fw_progress progress;
    bool is_printing; /* A status line would now be in the way. */
    fw_buffer text;
    fw_line_taker *take;
    void *context;
    fw_error failure;
} answer;

fw_question fw_question_of(fw_place place, const char *query) {
    return (fw_question){place, fw_query_find(query)};
}

bool fw_question_set(fw_question *question, const char *name, const char *value, fw_error *err) {
    if (question->setting_count == FW_MAX_SETTINGS)
        return fw_fail(err, "more than %d options", FW_MAX_SETTINGS);
    question->settings[question->setting_count++] = (fw_given){name, *value ? value : "1"};
    return fw_query_set(question->query, &question->options, name, value, err);
}

static bool ask_server(const fw_question *question, const fw_output *output, fw_error *err) {
    fw_buffer query = {0};
    if (question->options.form == FW_AS_CSV)
        fw_put_text(&query, "format=csv");
    for (size_t i = 0; i < question->setting_count; i++) {
        fw_put_format(&query, "%s%s=", query.size ? "&" : "", question->settings[i].name);
        fw_put_url_part(&query, question->settings[i].value);
    }
    fw_request request = {.server = question->place.server,
                          .collection = "sessions",
                          .item = question->place.capture,
                          .action = question->query->name,
                          .query = fw_buffer_text(&query),
                          .may_be_slow = true};
    bool ok = fw_request_send(&request, output, err);
    fw_buffer_free(&query);
    return ok;
}

static bool ask_file(const fw_question *question, const fw_output *output, fw_error *err) {
    if (question->capture)
        return fw_query_run(question->query, question->capture, &question->options, output, err);
    fw_capture *capture = fw_place_open(&question->place, NULL, output, err);
    bool ok = capture && fw_query_run(question->query, capture, &question->options, output, err);
    fw_capture_close(capture);
    return ok;
}

static bool on_progress(void *context, uint64_t done, uint64_t total) {
    answer *reply = context;
    if (reply->question->goes_on)
        return reply->question->goes_on();
    if (!reply->is_printing)
        fw_progress_show(&reply->progress, done, total);
    return true;
}

static void on_warning(void *context, const char *text) {
    if (!((answer *)context)->question->quiet)
        fw_log("warning: %s", text);
}

static bool fetch(answer *reply, bool (*write)(void *, const void *, size_t), fw_error *err) {
    fw_output output = {write, on_progress, on_warning, reply};
    reply->progress = fw_progress_start("Reading the capture");
    bool ok = fw_place_is_served(&reply->question->place)
                  ? ask_server(reply->question, &output, err)
                  : ask_file(reply->question, &output, err);
    fw_status_clear();
    if (*reply->failure.message)
        *err = reply->failure;
    return ok;
}

static bool collect(void *context, const void *bytes, size_t size) {
    fw_put_bytes(&((answer *)context)->text, bytes, size);
    return true;
}

fw_json_value *fw_ask(const fw_question *question, fw_error *err) {
    answer reply = {question};
    fw_json_value *value =
        fetch(&reply, collect, err) ? fw_json_parse(fw_buffer_text(&reply.text), err) : NULL;
    fw_buffer_free(&reply.text);
    return value;
}

static bool split_lines(void *context, const void *bytes, size_t size) {
    answer *reply = context;
    fw_buffer *text = &reply->text;
    reply->is_printing = true;
    fw_put_bytes(text, bytes, size);
    size_t used = 0;
    for (uint8_t *end;
         used < text->size && (end = memchr(text->data + used, '\n', text->size - used));) {
        *end = 0;
        if (!reply->take(reply->context, (const char *)text->data + used, &reply->failure))
            return false;
        used = (size_t)(end - text->data) + 1;
    }
    fw_buffer_consume(text, used);
    return fw_print_flush();
}

bool fw_ask_lines(const fw_question *question, fw_line_taker *take, void *context, fw_error *err) {
    answer reply = {question, .take = take, .context = context};
    bool ok = fetch(&reply, split_lines, err);
    fw_buffer_free(&reply.text);
    return ok;
}

static bool pass_on(void *context, const void *bytes, size_t size) {
    ((answer *)context)->is_printing = true;
    return fw_print_bytes(bytes, size);
}

bool fw_ask_plainly(const fw_question *question, fw_error *err) {
    return fetch(&(answer){question}, pass_on, err);
}

void fw_add_listing_options(const fw_command *command, fw_option_list *list) {
    (void)command;
    FW_PUSH(*list, (fw_option){"json", NULL, "Print JSON, for scripts"});
    FW_PUSH(*list, (fw_option){"csv", NULL, "Print CSV, for spreadsheets"});
    FW_PUSH(*list, (fw_option)FW_SERVER_OPTION);
}

void fw_add_query_options(const fw_command *command, fw_option_list *list) {
    for (const fw_query_parameter *const *p = fw_query_find(command->name)->parameters; *p; p++)
        FW_PUSH(*list, (fw_option){(*p)->name, (*p)->value, (*p)->help});
    fw_add_listing_options(command, list);
}

bool fw_question_read(fw_question *question, const fw_arguments *args, fw_error *err) {
    *question = fw_question_of(fw_place_of(args), args->command->name);
    for (const fw_query_parameter *const *p = question->query->parameters; *p; p++) {
        const char *value = fw_argument(args, (*p)->name);
        if (value && !fw_question_set(question, (*p)->name, value, err))
            return false;
    }
    return true;
}

fw_outcome fw_run_query(const fw_arguments *args, fw_answer_shower *show, fw_error *err) {
    fw_question question;
    if (!fw_arguments_apart(args, "json", "csv", err) || !fw_question_read(&question, args, err))
        return FW_MISUSED;
    if (fw_argument(args, "csv"))
        question.options.form = FW_AS_CSV;
    bool for_script = fw_argument(args, "csv") || fw_argument(args, "json");
    return fw_outcome_of(for_script ? fw_ask_plainly(&question, err) : show(&question, args, err));
}
