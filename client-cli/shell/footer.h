/* A status line in the terminal's last row, while the rows above it scroll. Unlike fw_status(), it
 * cannot mix with what another program writes to the same terminal. */
#pragma once

/* Does nothing unless standard error is a terminal. */
void fw_footer_show(const char *text);
/* Gives the row back. */
void fw_footer_clear(void);
