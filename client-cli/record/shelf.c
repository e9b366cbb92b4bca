#include "record/shelf.h"

#include <string.h>

#include "base/file.h"
#include "base/log.h"

char *fw_shelf_next_path(fw_shelf *shelf) {
    const char *output = shelf->output->path, *name = fw_file_name(output);
    const char *extension = strrchr(name, '.');
    if (!extension || extension == name)
        extension = name + strlen(name);
    for (;;) {
        char *path = fw_format("%.*s-%03u%s", (int)(extension - output), output,
                               ++shelf->last_number, extension);
        if (fw_os_file_kind(shelf->output->place, fw_file_name(path)) == FW_NO_FILE)
            return path;
        free(path);
    }
}

void fw_shelf_make_room(fw_shelf *shelf, uint64_t bytes) {
    while (shelf->saves.count && shelf->bytes + bytes > shelf->max_bytes) {
        fw_shelved *oldest = shelf->saves.items;
        fw_os_remove(shelf->output->place, fw_file_name(oldest->path));
        fw_log("removed %s, to stay within --ring-disk %s", oldest->path,
               fw_show_size(shelf->max_bytes).text);
        shelf->bytes -= oldest->bytes;
        free(oldest->path);
        memmove(oldest, oldest + 1, --shelf->saves.count * sizeof *oldest);
    }
}

void fw_shelf_add(fw_shelf *shelf, const char *path, uint64_t bytes) {
    FW_PUSH(shelf->saves, (fw_shelved){fw_copy_text(path), bytes});
    shelf->bytes += bytes;
}

void fw_shelf_free(fw_shelf *shelf) {
    for (size_t i = 0; i < shelf->saves.count; i++)
        free(shelf->saves.items[i].path);
    free(shelf->saves.items);
}
