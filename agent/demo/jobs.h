/* A pool of worker threads. Only the main thread gives it work. */
#pragma once

void jobs_start(void);
void jobs_stop(void);

/* Calls `job` with each index below `count`, on the workers, and waits for all of them. */
void jobs_run(void (*job)(int index), int count);
