#include "gl_api.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* `member` is the address of a function pointer. */
static bool find(fw_gl_loader load, const char *name, const char *suffix, void *member) {
    char full_name[64];
    snprintf(full_name, sizeof full_name, "gl%s%s", name, suffix);
    fw_gl_function function = load(full_name);
    memcpy(member, &function, sizeof function);
    return function != NULL;
}

#define FIND(name, suffix) find(load, #name, suffix, &api->name)

/* 33 for "3.3.0 Vendor" and for "OpenGL ES 3.3". */
static long version_number(const char *text) {
    char *rest;
    long major = strtol(text + strcspn(text, "0123456789"), &rest, 10);
    return major * 10 + (*rest == '.' ? strtol(rest + 1, NULL, 10) : 0);
}

static bool has_word(const char *words, const char *word) {
    const char *found = words ? strstr(words, word) : NULL;
    return found && (found[strlen(word)] == ' ' || found[strlen(word)] == '\0');
}

static bool has_extension(const fw_gl_api *api, const char *name) {
    if (!api->GetStringi)
        return has_word(api->GetString(GL_EXTENSIONS), name);
    int count = 0;
    api->GetIntegerv(GL_NUM_EXTENSIONS, &count);
    for (int i = 0; i < count; i++)
        if (has_word(api->GetStringi(GL_EXTENSIONS, (unsigned)i), name))
            return true;
    return false;
}

const char *fw_gl_api_load(fw_gl_api *api, fw_gl_loader load) {
    static const char incomplete[] = "the loader did not find a function that it should have";
    *api = (fw_gl_api){0};
    if (!load || !FIND(GetString, "") || !FIND(GetIntegerv, ""))
        return incomplete;
    const char *version_text = api->GetString(GL_VERSION);
    if (!version_text)
        return "no context was current";
    long version = version_number(version_text);
    api->is_es = strstr(version_text, "OpenGL ES") == version_text;
    if (api->is_es && version < 30) /* Mesa's refuses to read the counter, extension or not. */
        return "it is older than OpenGL ES 3";
    if (version >= 30 && !FIND(GetStringi, ""))
        return incomplete;

    /* Loaders return an address for any name at all, so only the context can say what it has. */
    if (api->is_es && !has_extension(api, "GL_EXT_disjoint_timer_query"))
        return "it lacks GL_EXT_disjoint_timer_query";
    if (!api->is_es && version < 33 && !has_extension(api, "GL_ARB_timer_query"))
        return "it lacks GL_ARB_timer_query";
    api->has_query_buffers =
        !api->is_es && (version >= 44 || has_extension(api, "GL_ARB_query_buffer_object"));

    const char *suffix = api->is_es ? "EXT" : "";
    if (!FIND(GetInteger64v, "") || !FIND(BindBuffer, "") || !FIND(GenQueries, suffix) ||
        !FIND(DeleteQueries, suffix) || !FIND(QueryCounter, suffix) || !FIND(GetQueryiv, suffix) ||
        !FIND(GetQueryObjectuiv, suffix) || !FIND(GetQueryObjectui64v, suffix))
        return incomplete;
    api->GetQueryiv(GL_TIMESTAMP, GL_QUERY_COUNTER_BITS, &api->counter_bits);
    return api->counter_bits > 0 ? NULL : "its counter has no bits";
}
