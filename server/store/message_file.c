#include "store/message_file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

enum { WINDOW_BYTES = 32 << 10, AT_TYPE = 8, WASTE_FACTOR = 8, GUESSED_BYTES = 1024 };

bool fw_message_file_open(fw_message_file *file, int fd, fw_error *err) {
    *file = (fw_message_file){.fd = fd};
    struct stat status;
    if (fstat(fd, &status) != 0)
        return fw_fail(err, "%s", strerror(errno));
    if (!S_ISREG(status.st_mode))
        return fw_fail(err, "it is %s, not a capture file",
                       S_ISDIR(status.st_mode) ? "a directory" : "a pipe or a device");
    file->size = (uint64_t)status.st_size;
    return true;
}

void fw_message_file_close(fw_message_file *file) {
    if (file->fd >= 0)
        close(file->fd);
    if (file->far_file)
        file->far_file->close(file->far_file);
    fw_buffer_free(&file->buffer);
    file->fd = -1;
    file->far_file = NULL;
}

size_t fw_message_file_bytes(fw_message_file *file, uint8_t *out, size_t size, uint64_t offset) {
    if (offset >= file->size)
        return 0;
    size = (size_t)FW_MIN(size, file->size - offset);
    if (file->far_file)
        return file->far_file->read(file->far_file, out, size, offset) ? size : 0;
    ssize_t got = fw_read_at(file->fd, out, size, offset);
    if (got < 0)
        file->read_errno = errno;
    return got < 0 ? 0 : (size_t)got;
}

void fw_message_file_preload(fw_message_file *file, uint64_t offset, size_t size) {
    if (file->far_file) /* It has a cache of its own. */
        return;
    file->buffer.size = 0;
    file->buffer.size =
        fw_message_file_bytes(file, fw_buffer_room(&file->buffer, size), size, offset);
    file->preloaded_at = offset;
}

fw_parse_result fw_message_file_read(fw_message_file *file, uint64_t offset, fw_message *message,
                                     fw_error *err) {
    uint64_t at = offset - file->preloaded_at;
    if (at < file->buffer.size &&
        fw_message_parse(file->buffer.data + at, file->buffer.size - (size_t)at, message, err) ==
            FW_PARSED)
        return FW_PARSED;
    file->buffer.size = 0;
    /* One read is enough for the small blocks of sparse threads. */
    uint8_t *bytes = fw_buffer_room(&file->buffer, GUESSED_BYTES);
    size_t got = fw_message_file_bytes(file, bytes, GUESSED_BYTES, offset);
    fw_parse_result result = fw_message_parse(bytes, FW_MIN(got, FW_ENVELOPE_BYTES), message, err);
    size_t size = message->size;
    message->bytes = NULL;
    if (result != FW_PARSE_SHORT || got < FW_ENVELOPE_BYTES || size > file->size - offset)
        return result;
    if (got < size) {
        bytes = fw_buffer_room(&file->buffer, size);
        got = fw_message_file_bytes(file, bytes, size, offset);
    }
    result = fw_message_parse(bytes, FW_MIN(got, size), message, err);
    if (result != FW_PARSED)
        file->wasted_bytes += size;
    return result;
}

bool fw_message_file_get(fw_message_file *file, uint64_t offset, uint16_t type,
                         fw_message *message) {
    fw_error ignored;
    return fw_message_file_read(file, offset, message, &ignored) == FW_PARSED &&
           message->type == type;
}

uint16_t fw_message_file_claimed_type(fw_message_file *file, uint64_t offset) {
    uint8_t envelope[FW_ENVELOPE_BYTES] = {0};
    fw_message_file_bytes(file, envelope, sizeof envelope, offset);
    return fw_envelope_plausible(envelope) ? (uint16_t)fw_load_le(envelope + AT_TYPE, 2) : 0;
}

/* A file full of false envelopes would otherwise take time by the square of its size. */
static bool is_worth_searching(const fw_message_file *file) {
    return file->wasted_bytes / WASTE_FACTOR <= file->size;
}

bool fw_message_file_next(fw_message_file *file, uint64_t *offset, fw_message *message) {
    fw_error ignored;
    if (fw_message_file_read(file, *offset, message, &ignored) == FW_PARSED)
        return true;
    uint8_t window[WINDOW_BYTES + FW_ENVELOPE_BYTES - 1];
    for (uint64_t base = *offset + 1; base < file->size; base += WINDOW_BYTES) {
        size_t got = fw_message_file_bytes(file, window, sizeof window, base);
        for (size_t i = 0; i + FW_ENVELOPE_BYTES <= got; i++) {
            if (!fw_envelope_plausible(window + i))
                continue;
            if (!is_worth_searching(file))
                return false;
            if (fw_message_file_read(file, base + i, message, &ignored) == FW_PARSED) {
                *offset = base + i;
                return true;
            }
        }
    }
    return false;
}

bool fw_message_file_previous(fw_message_file *file, uint64_t *offset, uint16_t type,
                              fw_message *message) {
    uint8_t window[WINDOW_BYTES + FW_ENVELOPE_BYTES - 1];
    for (uint64_t end = *offset; end;) {
        size_t span = (size_t)FW_MIN(end, WINDOW_BYTES);
        end -= span;
        size_t got = fw_message_file_bytes(file, window, span + FW_ENVELOPE_BYTES - 1, end);
        for (size_t i = got < FW_ENVELOPE_BYTES ? 0 : got - FW_ENVELOPE_BYTES + 1; i-- > 0;) {
            if (fw_load_le(window + i + AT_TYPE, 2) != type || !fw_envelope_plausible(window + i))
                continue;
            if (!is_worth_searching(file))
                return false;
            if (fw_message_file_get(file, end + i, type, message)) {
                *offset = end + i;
                return true;
            }
        }
    }
    return false;
}
