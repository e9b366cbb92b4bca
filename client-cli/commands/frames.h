#pragma once
#include "ask/question.h"

/* Asks a `frames` question and prints its figures, histogram and worst frames. Sets `*has_frames`
 * if it has any that were seen whole. */
bool fw_show_frames(const fw_question *question, bool *has_frames, fw_error *err);
