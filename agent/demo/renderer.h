/* The render thread, which draws each frame while the main thread simulates the next. */
#pragma once

typedef struct {
    int visible;            /* Objects to draw. */
    const char *new_shader; /* One that has to be compiled first, or NULL. */
} render_packet;

void renderer_start(void);
void renderer_stop(void);
/* Waits until the frame before has been drawn. */
void renderer_submit(render_packet packet);
