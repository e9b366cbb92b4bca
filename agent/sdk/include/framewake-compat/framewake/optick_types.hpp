/* The constants that games pass to Optick's macros and functions. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "optick_colors.hpp"

/* Each filter, in the order of its bit, with the colour of the category of that name. */
// clang-format off
#define FW_OPTICK_FILTERS_(each)                                                                   \
    each(AI, Purple) each(Animation, LightSkyBlue) each(Audio, HotPink) each(Debug, Black)         \
    each(Camera, Black) each(Cloth, DarkGreen) each(GameLogic, RoyalBlue) each(Input, Ivory)       \
    each(Navigation, Magenta) each(Network, Olive) each(Physics, LawnGreen)                        \
    each(Rendering, BurlyWood) each(Scene, RoyalBlue) each(Script, Plum) each(Streaming, Gold)     \
    each(UI, PaleTurquoise) each(VFX, SaddleBrown) each(Visibility, Snow) each(Wait, Tomato)       \
    each(IO, Khaki) each(GPU_Cloth, DarkGreen) each(GPU_Lighting, Khaki) each(GPU_PostFX, Maroon)  \
    each(GPU_Reflections, CadetBlue) each(GPU_Scene, RoyalBlue) each(GPU_Shadows, LightSlateGray)  \
    each(GPU_UI, PaleTurquoise) each(GPU_VFX, SaddleBrown) each(GPU_Water, SteelBlue)
// clang-format on
#define FW_OPTICK_FILTER_(name, color) name,
#define FW_OPTICK_FILTER_NAME_(name, color) #name,
#define FW_OPTICK_CATEGORY_(name, color) name = category_bits_(Filter::name, Color::color),

#define OPTICK_MAKE_CATEGORY(filter, color)                                                        \
    static_cast<::Optick::Category::Type>(::Optick::category_bits_(filter, color))

namespace Optick {

constexpr uint64_t category_bits_(uint32_t filter, uint32_t color) {
    return UINT64_C(0x100000000) << filter | color;
}

struct Filter {
    enum Type : uint32_t { None, FW_OPTICK_FILTERS_(FW_OPTICK_FILTER_) };
};

inline const char *filter_name_(uint32_t mask) {
    static const char *const names[] = {"", FW_OPTICK_FILTERS_(FW_OPTICK_FILTER_NAME_)};
    for (size_t bit = 1; bit < sizeof names / sizeof *names; bit++)
        if (mask >> bit & 1)
            return names[bit];
    return "";
}

struct Category {
    enum Type : uint64_t {
        None = category_bits_(Filter::None, Color::Null),
        WaitEmpty = category_bits_(Filter::Wait, Color::White),
        FW_OPTICK_FILTERS_(FW_OPTICK_CATEGORY_)
    };

    static uint32_t GetMask(Type category) {
        return static_cast<uint32_t>(category >> 32);
    }
    static uint32_t GetColor(Type category) {
        return static_cast<uint32_t>(category);
    }
};

struct Mode {
    enum Type {
        OFF = 0,
        INSTRUMENTATION_CATEGORIES = 0x1,
        INSTRUMENTATION_EVENTS = 0x2,
        INSTRUMENTATION = 0x3,
        SAMPLING = 0x4,
        TAGS = 0x8,
        AUTOSAMPLING = 0x10,
        SWITCH_CONTEXT = 0x20,
        IO = 0x40,
        GPU = 0x80,
        END_SCREENSHOT = 0x100,
        HW_COUNTERS = 0x800,
        LIVE = 0x1000,
        SYS_CALLS = 0x10000,
        OTHER_PROCESSES = 0x20000,
        NOGUI = 0x40000,
        TRACER = 0x10030,
        DEFAULT = 0x300fb,
    };
};

struct FrameType {
    enum Type { NONE = -1, CPU, GPU, Render, COUNT };
};

struct ThreadMask {
    enum Type { None = 0, Main = 1, GPU = 2, IO = 4, Idle = 8, Render = 16 };
};

struct State {
    enum Type { START_CAPTURE, STOP_CAPTURE, DUMP_CAPTURE, CANCEL_CAPTURE };
};

struct File {
    enum Type { OPTICK_IMAGE, OPTICK_TEXT, OPTICK_OTHER };
};

enum GPUQueueType {
    GPU_QUEUE_GRAPHICS,
    GPU_QUEUE_COMPUTE,
    GPU_QUEUE_TRANSFER,
    GPU_QUEUE_VSYNC,
    GPU_QUEUE_COUNT,
};

using StateCallback = bool (*)(State::Type);
using CaptureSaveChunkCb = void (*)(const char *, size_t);

} // namespace Optick
