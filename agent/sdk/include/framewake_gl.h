/* GPU zones for OpenGL 3.3, or an older one with GL_ARB_timer_query, and for OpenGL ES 3 with
 * GL_EXT_disjoint_timer_query. It needs no OpenGL header or library, and never waits for the GPU.
 *
 *     fw_gl *gl = fw_gl_create("OpenGL", eglGetProcAddress, 0);
 *     while (playing) {
 *         fw_gl_begin(gl, "Shadows");
 *         draw_shadows();
 *         fw_gl_end(gl);
 *         eglSwapBuffers(display, surface);
 *         fw_gl_collect(gl);
 *     }
 *     fw_gl_destroy(gl);
 *
 * Make one for each context, and use it only while that context is current. While nothing records,
 * beginning, ending and collecting make no OpenGL call. FRAMEWAKE_DISABLE compiles it all away. */
#ifndef FRAMEWAKE_GL_H
#define FRAMEWAKE_GL_H

#include "framewake.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct fw_gl fw_gl;
typedef void (*fw_gl_function)(void);
/* Such as eglGetProcAddress or glfwGetProcAddress. It must find glGetString too. */
typedef fw_gl_function (*fw_gl_loader)(const char *name);

#ifndef FRAMEWAKE_DISABLE

/* `name` is the track's. `max_zones` is how many may await their results: 0 means 4,096, and the
 * most is 65,536. Zones past it are counted as lost. The result is NULL, which the functions below
 * accept, if the context has no timestamps; the capture then says so. */
FW_API_ fw_gl *fw_gl_create(const char *name, fw_gl_loader load, unsigned max_zones);
/* Zones nest, 64 deep, and each is linked to the CPU zone in which it begins. The name is copied,
 * up to 127 bytes. */
FW_API_ void fw_gl_begin(fw_gl *gl, const char *name);
FW_API_ void fw_gl_end(fw_gl *gl);
/* Hands in the results that are ready. Call it once a frame, after the swap. */
FW_API_ void fw_gl_collect(fw_gl *gl);
/* Results that are not ready are counted as lost: to keep them, call glFinish() first. */
FW_API_ void fw_gl_destroy(fw_gl *gl);

#else

static inline fw_gl *fw_gl_create(const char *name, fw_gl_loader load, unsigned max_zones) {
    (void)name, (void)load, (void)max_zones;
    return NULL;
}
static inline void fw_gl_begin(fw_gl *gl, const char *name) {
    (void)gl, (void)name;
}
static inline void fw_gl_end(fw_gl *gl) {
    (void)gl;
}
static inline void fw_gl_collect(fw_gl *gl) {
    (void)gl;
}
static inline void fw_gl_destroy(fw_gl *gl) {
    (void)gl;
}

#endif /* FRAMEWAKE_DISABLE */

#ifdef __cplusplus
}
#endif
#endif /* FRAMEWAKE_GL_H */
