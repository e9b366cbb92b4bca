#include "system/layer.h"

#include <libgen.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

#include "base/memory.h"

#define MANIFEST "vulkan/implicit_layer.d/framewake.json"

static bool has_manifest(const char *directory) {
    char *path = fw_format("%s/" MANIFEST, directory);
    bool found = access(path, R_OK) == 0;
    free(path);
    return found;
}

char *fw_layer_data_directory(fw_error *err) {
    char program[PATH_MAX] = "";
    uv_exepath(program, &(size_t){sizeof program});
    char *directory = fw_format("%s/share", dirname(dirname(program)));
    if (!has_manifest(directory))
        fw_error_set(err, "the Vulkan layer is not installed beside this program: no %s/" MANIFEST,
                     directory);
    else if (strchr(directory, ':'))
        fw_error_set(err, "Vulkan cannot load a layer from a path with a colon: %s", directory);
    else
        return directory;
    free(directory);
    return NULL;
}

const char *fw_layer_search_path(void) {
    const char *path = getenv("XDG_DATA_DIRS");
    return path && *path ? path : "/usr/local/share:/usr/share";
}

bool fw_layer_is_on_search_path(void) {
    const char *home = getenv("HOME"), *data_home = getenv("XDG_DATA_HOME");
    char *path = data_home && *data_home
                     ? fw_format("%s:%s", data_home, fw_layer_search_path())
                     : fw_format("%s/.local/share:%s", home ? home : "", fw_layer_search_path());
    bool found = false;
    for (char *rest = path; rest && !found;)
        found = has_manifest(strsep(&rest, ":"));
    free(path);
    return found;
}
