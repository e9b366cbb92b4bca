#include "shell/footer.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "shell/os.h"

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define DOWN_AND_UP "\033D\033M" /* Scrolls if the cursor is in the last row. */
#define SCROLL_ONLY_TO "\033[1;%ur"
#define SCROLL_ALL "\033[r"
#define ERASE_ROW "\033[%u;1H\033[K"

static unsigned row; /* 0 while there is no footer. */

static void send_to_terminal(fw_buffer *out) {
    fw_write_all(2, out->data, out->size);
    fw_buffer_free(out);
}

void fw_footer_show(const char *text) {
    fw_terminal terminal = fw_os_terminal(2);
    if (terminal.rows != row)
        fw_footer_clear();
    if (terminal.rows < 3 || !terminal.is_ours)
        return;
    fw_buffer out = {0};
    if (!row)
        fw_put_format(&out, DOWN_AND_UP SAVE_CURSOR SCROLL_ONLY_TO RESTORE_CURSOR,
                      terminal.rows - 1);
    row = terminal.rows;
    fw_put_format(&out, SAVE_CURSOR ERASE_ROW, row);
    size_t start = out.size;
    fw_put_clean(&out, text, strlen(text), FW_TEXT_TERMINAL);
    out.size = start + fw_text_fit(fw_buffer_text(&out) + start, terminal.columns - 1);
    fw_put_text(&out, RESTORE_CURSOR);
    send_to_terminal(&out);
}

void fw_footer_clear(void) {
    if (!row)
        return;
    fw_buffer out = {0};
    fw_put_text(&out, SAVE_CURSOR SCROLL_ALL);
    /* After a resize, that row may hold something else. */
    if (fw_os_terminal(2).rows == row)
        fw_put_format(&out, ERASE_ROW, row);
    fw_put_text(&out, RESTORE_CURSOR);
    send_to_terminal(&out);
    row = 0;
}
