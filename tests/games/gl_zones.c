/* gl-zones gl|es|gl2|es2 SCENE: GPU zones in a real context without a window. The loader puts a few
 * calls of its own in front of the driver's, to fail if the SDK would wait and to act out other
 * drivers.
 */
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "framewake_gl.h"

#define GL(type, name) ((type)eglGetProcAddress(name))
enum { GL_GPU_DISJOINT = 0x8FBB };

static bool is_es, is_old, is_busy, is_disturbed, lacks_counter;
static uint64_t clock_offset;
static unsigned lookups_of_results;

static void require(bool condition, const char *problem) {
    if (!condition) {
        fprintf(stderr, "gl-zones: %s\n", problem);
        _Exit(1);
    }
}

static void get_availability(GLuint query, GLenum what, GLuint *value) {
    lookups_of_results++;
    GL(PFNGLGETQUERYOBJECTUIVPROC, is_es ? "glGetQueryObjectuivEXT" : "glGetQueryObjectuiv")
    (query, what, value);
    if (is_busy)
        *value = 0;
}

static void get_result(GLuint query, GLenum what, GLuint64 *value) {
    GLuint available = 0;
    get_availability(query, GL_QUERY_RESULT_AVAILABLE, &available);
    require(available, "the SDK waited for the GPU");
    GL(PFNGLGETQUERYOBJECTUI64VPROC, is_es ? "glGetQueryObjectui64vEXT" : "glGetQueryObjectui64v")
    (query, what, value);
    *value += clock_offset;
}

static void get_time(GLenum what, GLint64 *value) {
    GL(PFNGLGETINTEGER64VPROC, "glGetInteger64v")
    (what, value);
    *value += (GLint64)clock_offset;
}

static void get_integer(GLenum what, GLint *value) {
    GL(PFNGLGETINTEGERVPROC, "glGetIntegerv")(what, value);
    if (what == GL_GPU_DISJOINT) {
        *value = is_disturbed;
        is_disturbed = false;
    }
}

static void get_no_bits(GLenum target, GLenum what, GLint *value) {
    (void)target, (void)what;
    *value = 0;
}

static fw_gl_function load(const char *name) {
    if (strstr(name, "glGetQueryObjectuiv"))
        return (fw_gl_function)get_availability;
    if (strstr(name, "glGetQueryObjectui64v"))
        return (fw_gl_function)get_result;
    if (strstr(name, "glGetInteger64v"))
        return (fw_gl_function)get_time;
    if (strstr(name, "glGetIntegerv"))
        return (fw_gl_function)get_integer;
    if (strstr(name, "glGetQueryiv") && lacks_counter)
        return (fw_gl_function)get_no_bits;
    return eglGetProcAddress(name);
}

static void open_context(void) {
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    require(eglInitialize(display, NULL, NULL), "no EGL display");
    eglBindAPI(is_es ? EGL_OPENGL_ES_API : EGL_OPENGL_API);
    const EGLint wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE,
                             is_es ? EGL_OPENGL_ES2_BIT : EGL_OPENGL_BIT, EGL_NONE};
    const EGLint size[] = {EGL_WIDTH, 256, EGL_HEIGHT, 256, EGL_NONE};
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, is_old ? 2 : 3, EGL_CONTEXT_MINOR_VERSION,
                              is_es || is_old ? 0 : 3, EGL_NONE};
    EGLConfig config;
    EGLint count = 0;
    require(eglChooseConfig(display, wanted, &config, 1, &count) && count, "no EGL configuration");
    EGLSurface surface = eglCreatePbufferSurface(display, config, size);
    require(
        eglMakeCurrent(display, surface, surface, eglCreateContext(display, config, NULL, version)),
        "no context");
}

static void finish(void) {
    FW_ZONE("Finish");
    GL(PFNGLFINISHPROC, "glFinish")();
}

static void pass(fw_gl *gl, const char *name) {
    FW_BEGIN_DYNAMIC(name);
    fw_gl_begin(gl, name);
    GL(PFNGLCLEARPROC, "glClear")(GL_COLOR_BUFFER_BIT);
    fw_gl_end(gl);
    FW_END();
}

static void frames(fw_gl *gl, int count, bool waits) {
    for (int i = 0; i < count; i++) {
        FW_BEGIN("Render");
        fw_gl_begin(gl, "Scene");
        pass(gl, "Shadows");
        pass(gl, "Lighting");
        fw_gl_end(gl);
        FW_END();
        if (waits)
            finish();
        fw_gl_collect(gl);
        FW_FRAME();
    }
}

/* Room for 10 zones, and a GPU that is 5 frames behind; then one that never finishes. */
static void starve(fw_gl *gl) {
    is_busy = true;
    frames(gl, 5, true);
    is_busy = false;
    fw_gl_collect(gl);
    frames(gl, 20, true);
    is_busy = true;
    frames(gl, 1, true);
}

static void misuse(fw_gl *gl) {
    fw_gl_end(gl);
    for (int i = 0; i < 70; i++)
        fw_gl_begin(gl, "Deep");
    fw_gl_collect(gl);
    for (int i = 0; i < 75; i++)
        fw_gl_end(gl);
    char name[201] = "";
    for (size_t i = 0; i < 200; i++)
        name[i] = "é"[i % 2];
    pass(gl, name);
}

static void frames_with_query_buffer(fw_gl *gl) {
    GLuint buffer = 0;
    GLint bound = 0;
    GL(PFNGLGENBUFFERSPROC, "glGenBuffers")(1, &buffer);
    GL(PFNGLBINDBUFFERPROC, "glBindBuffer")(GL_QUERY_BUFFER, buffer);
    frames(gl, 3, true);
    get_integer(GL_QUERY_BUFFER_BINDING, &bound);
    require((GLuint)bound == buffer, "the query buffer was not put back");
}

int main(int argc, char **argv) {
    require(argc == 3, "usage: gl-zones gl|es|gl2|es2 SCENE");
    const char *scene = argv[2];
    is_es = argv[1][0] == 'e';
    is_old = strchr(argv[1], '2') != NULL;
    lacks_counter = strcmp(scene, "no-counter") == 0;
    clock_offset = strcmp(scene, "offset") == 0 ? UINT64_C(1) << 50 : 0;
    open_context();
    fw_gl *gl = fw_gl_create("Context", load, strcmp(scene, "starve") == 0 ? 10 : 0);
    if (strcmp(scene, "starve") == 0) {
        starve(gl);
    } else if (strcmp(scene, "misuse") == 0) {
        misuse(gl);
    } else if (strcmp(scene, "query-buffer") == 0) {
        frames_with_query_buffer(gl);
    } else if (strcmp(scene, "disturb") == 0) {
        frames(gl, 2, true);
        is_disturbed = true;
        frames(gl, 3, true);
    } else {
        frames(gl, 50, false);
    }
    finish();
    fw_gl_destroy(gl);
    require(GL(PFNGLGETERRORPROC, "glGetError")() == GL_NO_ERROR, "an OpenGL error was raised");
    puts(lookups_of_results ? "timed" : "idle");
    eglMakeCurrent(eglGetCurrentDisplay(), NULL, NULL, NULL);
    return 0;
}
