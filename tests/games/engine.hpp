// What a game and its plugin both compile. The linker gives them one call site between them.
#pragma once
#include <framewake.h>

__attribute__((always_inline)) inline void engine_inline() {
    FW_ZONE("Inline");
}
