/* The little of OpenGL that timer queries need, found through the game's loader. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "framewake_gl.h"

#ifdef _WIN32
#define FW_GL_CALL __stdcall
#else
#define FW_GL_CALL
#endif

enum {
    GL_VERSION = 0x1F02,
    GL_EXTENSIONS = 0x1F03,
    GL_NUM_EXTENSIONS = 0x821D,
    GL_QUERY_COUNTER_BITS = 0x8864,
    GL_QUERY_RESULT = 0x8866,
    GL_QUERY_RESULT_AVAILABLE = 0x8867,
    GL_TIMESTAMP = 0x8E28,
    GL_GPU_DISJOINT_EXT = 0x8FBB,
    GL_QUERY_BUFFER = 0x9192,
    GL_QUERY_BUFFER_BINDING = 0x9193,
};

typedef struct {
    const char *(FW_GL_CALL *GetString)(unsigned what);
    const char *(FW_GL_CALL *GetStringi)(unsigned what, unsigned index);
    void(FW_GL_CALL *GetIntegerv)(unsigned what, int *value);
    void(FW_GL_CALL *GetInteger64v)(unsigned what, int64_t *value);
    void(FW_GL_CALL *BindBuffer)(unsigned target, unsigned buffer);
    void(FW_GL_CALL *GenQueries)(int count, unsigned *queries);
    void(FW_GL_CALL *DeleteQueries)(int count, const unsigned *queries);
    void(FW_GL_CALL *QueryCounter)(unsigned query, unsigned target);
    void(FW_GL_CALL *GetQueryiv)(unsigned target, unsigned what, int *value);
    void(FW_GL_CALL *GetQueryObjectuiv)(unsigned query, unsigned what, unsigned *value);
    void(FW_GL_CALL *GetQueryObjectui64v)(unsigned query, unsigned what, uint64_t *value);
    bool is_es, has_query_buffers;
    int counter_bits;
} fw_gl_api;

/* Asks the current context, and raises no OpenGL error. Returns NULL, or why it has no timestamps.
 */
const char *fw_gl_api_load(fw_gl_api *api, fw_gl_loader load);
