/* Loads assets from a slow disk, on a thread of its own. Only the main thread calls these. */
#pragma once

void assets_start(void);
void assets_stop(void);

/* Starts a load in the background, as a game should. `name` is a constant. */
void assets_request(const char *name);
/* Loads on the calling thread, as a game should not. */
void assets_load_now(const char *name);
