/* A capture file opened for reading, finished or still growing. It shows what the file held when
 * it was opened. One thread at a time. */
#pragma once
#include "base/error.h"
#include "store/overview.h"

typedef struct fw_capture fw_capture;

/* The caller closes the result. NULL on failure, with `err` set. */
fw_capture *fw_capture_open(const char *path, fw_error *err);
/* The same for a file that is open already. Takes over `fd`, also on failure. */
fw_capture *fw_capture_adopt(int fd, fw_error *err);
void fw_capture_close(fw_capture *capture);

void fw_capture_overview(const fw_capture *capture, fw_overview *overview);
