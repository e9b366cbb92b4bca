/* Takes a recorder's messages to a capture file on a thread of its own, so that indexing and
 * syncing do not hold the recorder up. A recorder that gets far ahead of the disk waits. */
#pragma once
#include "store/writer.h"
#include "wire/encoder.h"

typedef struct fw_disk_queue fw_disk_queue;

/* Borrows the writer until it is closed. NULL on failure, with `err` set. */
fw_disk_queue *fw_disk_queue_open(fw_writer *writer, fw_error *err);
fw_wire_output fw_disk_queue_output(fw_disk_queue *queue);
/* After a failure it drops whatever comes. */
bool fw_disk_queue_has_failed(fw_disk_queue *queue);
/* Writes what is left, finishes the file, and frees the queue. */
bool fw_disk_queue_close(fw_disk_queue *queue, fw_error *err);
