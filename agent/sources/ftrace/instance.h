/* A tracefs instance of our own: its own buffers, clock and events. The machine's main trace and
 * its mounts are never touched. */
#pragma once
#include "base/buffer.h"
#include "base/error.h"

typedef struct {
    int root_fd, fd;
    int lifeline_fd; /* If we are killed, its closing frees the buffers. */
    char name[80];
} fw_tracefs_instance;

/* A descriptor of tracefs, mounted privately if it is not mounted. -1 with the cause in errno. */
int fw_tracefs_open(void);

/* First removes the instances that dead agents left. On failure the cause is in errno too. */
bool fw_tracefs_create(fw_tracefs_instance *instance, fw_error *err);
/* Its other descriptors must be closed first. Accepts one that failed to be created. */
void fw_tracefs_destroy(fw_tracefs_instance *instance);

/* Appends to a control file. */
bool fw_tracefs_set(const fw_tracefs_instance *instance, const char *path, const char *value,
                    fw_error *err);
bool fw_tracefs_get(const fw_tracefs_instance *instance, const char *path, fw_buffer *out,
                    fw_error *err);
