/* A file as a run of messages, any of which may be damaged. */
#pragma once
#include "store/far_file.h"
#include "wire/message.h"

typedef struct {
    int fd;
    uint64_t size;
    fw_buffer buffer;      /* Its size is that of what was preloaded, */
    uint64_t preloaded_at; /* from this offset. */
    uint64_t wasted_bytes; /* Read for messages that then failed their checksum. */
    int read_errno;        /* Of the last read that failed. */
    fw_far_file *far_file; /* If it has this, it has no descriptor. */
} fw_message_file;

/* Takes over `fd`, also on failure. */
bool fw_message_file_open(fw_message_file *file, int fd, fw_error *err);
void fw_message_file_close(fw_message_file *file);
/* Its first `size` bytes, with a buffer of their own. Free that buffer, and do not close them. */
static inline fw_message_file fw_message_file_view(const fw_message_file *file, uint64_t size) {
    return (fw_message_file){file->fd, size, .far_file = file->far_file};
}

/* Gives how many it read: fewer only at the file's end, or after a failure. */
size_t fw_message_file_bytes(fw_message_file *file, uint8_t *out, size_t size, uint64_t offset);

/* Messages in this stretch will be read next, so one system call can fetch them all. */
void fw_message_file_preload(fw_message_file *file, uint64_t offset, size_t size);

/* The message is valid until the next call on the file. SHORT means that the file ends in it. */
fw_parse_result fw_message_file_read(fw_message_file *file, uint64_t offset, fw_message *message,
                                     fw_error *err);
/* False unless a whole message of this type is there. */
bool fw_message_file_get(fw_message_file *file, uint64_t offset, uint16_t type,
                         fw_message *message);
/* What a damaged message says that it is; 0 if its envelope is damaged too. */
uint16_t fw_message_file_claimed_type(fw_message_file *file, uint64_t offset);

/* Finds the first whole message at or after `*offset`. */
bool fw_message_file_next(fw_message_file *file, uint64_t *offset, fw_message *message);
/* Finds the last whole message of this type that starts before `*offset`. */
bool fw_message_file_previous(fw_message_file *file, uint64_t *offset, uint16_t type,
                              fw_message *message);
