#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

void fw_error_set(fw_error *err, const char *format, ...) {
    int saved_errno = errno;
    fw_error next; /* An argument may be the old message. */
    va_list args;
    va_start(args, format);
    vsnprintf(next.message, sizeof next.message, format, args);
    va_end(args);
    *err = next;
    errno = saved_errno;
}

void fw_error_prefix(fw_error *err, const char *context) {
    fw_error_set(err, "%s: %s", context, err->message);
}
