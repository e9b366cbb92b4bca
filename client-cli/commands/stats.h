#pragma once
#include "ask/question.h"

/* Asks a `stats` question and prints its table. */
bool fw_show_stats(const fw_question *question, fw_error *err);
