/* A comparison for people: on a terminal, or as Markdown for a pull request. */
#pragma once
#include "base/json.h"

void fw_print_comparison(const fw_json_value *comparison, bool as_markdown);
