#include "formats/ftrace/format_text.h"

#include <regex.h>

#define WORD "_{0,2}[A-Za-z]([A-Za-z0-9_]*[A-Za-z0-9])?"
#define NUMBER "(0|[1-9][0-9]*)"

static const char id_line[] = "^ID: " NUMBER "$";
static const char field_line[] =
    "^\tfield: ?(" WORD " )*" WORD "(\\[])? " WORD "(\\[(" WORD "|" NUMBER ")])?;"
    "\toffset:" NUMBER ";\tsize:" NUMBER ";(\tsigned:[01];)?$";

/* Returns whether there were any. */
static bool put_lines(fw_buffer *out, const char *text, const char *pattern, size_t most) {
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE) != 0)
        return false;
    size_t lines = 0;
    for (regmatch_t line; lines < most && regexec(&compiled, text, 1, &line, 0) == 0; lines++) {
        fw_put_bytes(out, text + line.rm_so, (size_t)(line.rm_eo - line.rm_so));
        fw_put_u8(out, '\n');
        text += line.rm_eo;
    }
    regfree(&compiled);
    return lines != 0;
}

void fw_ftrace_put_fields(fw_buffer *out, const char *text) {
    enum { MAX_FIELDS = 256 };
    put_lines(out, text, field_line, MAX_FIELDS);
}

bool fw_ftrace_put_format(fw_buffer *out, const char *text) {
    fw_put_text(out, "name: event\n");
    if (!put_lines(out, text, id_line, 1))
        return false;
    fw_put_text(out, "format:\n\n"); /* The common fields go with the others. */
    fw_ftrace_put_fields(out, text);
    fw_put_text(out, "\nprint fmt: \"\"\n");
    return true;
}
