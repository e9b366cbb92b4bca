/* A query put to a capture, here or on a server: the same bytes come back from both. The commands
 * that ask one are named after it, and take their options from it. */
#pragma once
#include "ask/place.h"
#include "base/json.h"
#include "query/query.h"

enum { FW_MAX_SETTINGS = 32 };

/* A plain value: copy it to vary it. Text is borrowed. */
typedef struct {
    fw_place place;
    const fw_query *query;
    fw_query_options options;
    fw_given settings[FW_MAX_SETTINGS]; /* The options again, as a server is told them. */
    size_t setting_count;
    bool quiet;            /* Its warnings have been shown already. */
    fw_capture *capture;   /* Optional: one that is open, in place of `place`. */
    bool (*goes_on)(void); /* Optional: called in place of showing progress. False ends it. */
} fw_question;

fw_question fw_question_of(fw_place place, const char *query);
bool fw_question_set(fw_question *question, const char *name, const char *value, fw_error *err);
/* What a query command was asked. A failure is wrong usage. */
bool fw_question_read(fw_question *question, const fw_arguments *args, fw_error *err);

/* The caller releases the result. NULL on failure, with `err` set. */
fw_json_value *fw_ask(const fw_question *question, fw_error *err);
/* Hands over each line as it comes, without its end. Stops once standard output has failed. */
typedef bool fw_line_taker(void *context, const char *line, fw_error *err);
bool fw_ask_lines(const fw_question *question, fw_line_taker *take, void *context, fw_error *err);
/* Copies the answer to standard output. */
bool fw_ask_plainly(const fw_question *question, fw_error *err);

/* For a command's `add_options`: its query's parameters, then --json, --csv and --server. */
void fw_add_query_options(const fw_command *command, fw_option_list *list);
/* The last three alone. */
void fw_add_listing_options(const fw_command *command, fw_option_list *list);

/* Runs a query command. `show` is called unless --json or --csv was given. */
typedef bool fw_answer_shower(fw_question *question, const fw_arguments *args, fw_error *err);
fw_outcome fw_run_query(const fw_arguments *args, fw_answer_shower *show, fw_error *err);
