/* The game: a player walks round a harbour full of bouncing crates. Every 300 frames it has four
 * hitches, each with another cause:
 *
 *     frame  70   the script collector runs to the end     the main thread works
 *     frame 130   a sound is loaded when it is first used  the main thread sleeps on the disk
 *     frame 190   a shader is not in the cache             frame 191 waits for the render thread
 *     frame 250   a path has no end, so the search is long the main thread waits for a worker
 */
#pragma once
#include <stdint.h>

#include "renderer.h"

void world_start(void);
void world_stop(void);
/* Simulates one frame, and says what to draw. */
render_packet world_update(uint64_t frame);
