// A plugin with its own copy of the SDK.
#include "engine.hpp"

namespace {
struct lifetime {
    lifetime() noexcept {
        FW_ZONE("Plugin constructor");
    }
    ~lifetime() {
        FW_ZONE("Plugin destructor");
    }
} plugin_lifetime;
} // namespace

extern "C" void plugin_run(void (*back)()) {
    FW_ZONE("Plugin");
    engine_inline();
    back();
}
