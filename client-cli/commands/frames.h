#pragma once
#include "ask/question.h"

/* Asks a `frames` question and prints its figures, histogram and worst frames. Unless it is NULL,
 * `zoom` gets the `stats` command for the worst hitch, if there is one. */
bool fw_show_frames(const fw_question *question, fw_buffer *zoom, fw_error *err);
