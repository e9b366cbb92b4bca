/* An answer that is an array, as a table. */
#pragma once
#include "ask/question.h"
#include "shell/table.h"

/* With no rows it says `if_empty`, or that the options matched nothing. */
bool fw_show_rows(const fw_question *question, const fw_column *columns, const char *if_empty,
                  fw_error *err);
/* The same, for an answer that the caller has. */
void fw_print_rows(const fw_question *question, const fw_column *columns, const char *if_empty,
                   const fw_json_value *rows);
/* A description's file and line. */
fw_cell_writer fw_cell_source;
