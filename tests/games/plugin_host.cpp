// Loads the plugin given, runs it on two threads and unloads it, three times over. The second
// thread exits only after the unloading.
#include <cstdio>
#include <dlfcn.h>
#include <future>
#include <thread>

#include "engine.hpp"

namespace {
struct lifetime {
    lifetime() noexcept {
        FW_ZONE("Host constructor");
    }
    ~lifetime() {
        FW_ZONE("Host destructor");
    }
} host_lifetime;

void callback() {
    FW_ZONE("Callback");
    engine_inline();
}

bool use_plugin(const char *path) {
    void *plugin = dlopen(path, RTLD_NOW);
    if (!plugin)
        return false;
    auto run = reinterpret_cast<void (*)(void (*)())>(dlsym(plugin, "plugin_run"));
    std::promise<void> ran, unloaded;
    std::thread worker([&] {
        run(callback);
        ran.set_value();
        unloaded.get_future().wait();
    });
    {
        FW_ZONE("Host");
        run(callback);
    }
    ran.get_future().wait();
    dlclose(plugin);
    unloaded.set_value();
    worker.join();
    return !dlopen(path, RTLD_NOW | RTLD_NOLOAD);
}
} // namespace

int main(int argc, char **argv) {
    FW_THREAD("Main");
    for (int round = 0; round < 3; round++) {
        if (argc != 2 || !use_plugin(argv[1])) {
            std::fputs("the plugin did not load and unload\n", stderr);
            return 1;
        }
    }
    return 0;
}
