/* Tracy's macros, recorded by framewake. C++11. MIT licence. docs/switching.md has the differences.
 * As with Tracy, they do nothing unless TRACY_ENABLE is defined. */
#pragma once
#include <stdarg.h>
#include <stdio.h>

#include <atomic>

#include "../framewake/compat.hpp"
#include "../framewake/tracy_colors.hpp"
#include "../framewake/tracy_locks.hpp"

#if defined(TRACY_ENABLE) && !defined(FRAMEWAKE_DISABLE)
#define FW_TRACY_(...) __VA_ARGS__
#define FW_TRACY_TEST_(condition) (condition)
#else
#define FW_TRACY_(...)
#define FW_TRACY_TEST_(condition) false
#endif

namespace tracy {

enum class PlotFormatType : uint8_t { Number, Memory, Percentage, Watt };

inline void SetThreadName(const char *name) {
    (void)name;
    FW_TRACY_(FW_THREAD(name));
}

inline void SetThreadNameWithHint(const char *name, int32_t /*group*/) {
    SetThreadName(name);
}

class ScopedZone : public fw_compat_::zone {
  public:
    using zone::zone;

    void Text(const char *text, size_t size) const {
        if (IsActive())
            FW_TAG_STRING("text", fw_compat_::terminated(text, size).text());
    }
    void Name(const char *text, size_t size) const {
        if (IsActive())
            FW_TAG_STRING("name", fw_compat_::terminated(text, size).text());
    }
    void Value(uint64_t value) const {
        if (IsActive())
            FW_TAG_INT("value", value);
    }
    void Color(uint32_t /*color*/) const {
    }
    /* NOLINTNEXTLINE(cert-dcl50-cpp): it takes what printf() does. */
    void format_(void (ScopedZone::*set)(const char *, size_t) const, const char *format,
                 ...) const {
        if (!IsActive())
            return;
        char text[fw_compat_::terminated::BYTES] = "";
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(text, sizeof text, format, arguments);
        va_end(arguments);
        (this->*set)(text, strlen(text));
    }
};

/* Tracy's plots and frame sets may be named at run time, so these look their names up each time. */
inline void frame_(const char *name) {
    fw_call_site_ set = fw_compat_::key(name ? name : "Main");
    FW_IF_ACTIVE_(fw_frame_(&set));
}

inline uint64_t span_id_(const char *name) {
    return UINT64_C(0xf7ac) << 48 | fw_track(name);
}

inline void frame_start_(const char *name) {
    fw_call_site_ site = fw_compat_::key(name);
    FW_IF_ACTIVE_(fw_async_begin_(&site, span_id_(name)));
}

inline void frame_end_(const char *name) {
    FW_ASYNC_END(span_id_(name));
}

template <typename Number> inline void plot_(const char *name, Number value) {
    fw_call_site_ counter = fw_compat_::key(name);
    FW_IF_ACTIVE_(fw_counter_(&counter, static_cast<double>(value)));
}

inline void message_(const char *text, size_t size) {
    FW_MESSAGE(fw_compat_::terminated(text, size).text());
}

inline void message_(const char *text) {
    FW_MESSAGE(text);
}

inline void app_info_(const char *text, size_t size) {
    static std::atomic<unsigned> count(0);
    char key[32];
    snprintf(key, sizeof key, "App info %u", ++count);
    FW_META(key, fw_compat_::terminated(text, size).text());
}

/* Memory outside any named pool has a site of its own, which saves looking its name up. */
inline void note_memory_(const char *pool, bool frees, const void *address, size_t size) {
    static fw_call_site_ unnamed = {"Default allocator", "", "", 0, 0};
    fw_call_site_ named = fw_compat_::key(pool), *site = pool ? &named : &unnamed;
    if (frees)
        FW_IF_ACTIVE_(fw_freed_(site, reinterpret_cast<uintptr_t>(address), size, fw_gate_now_));
    else
        FW_IF_ACTIVE_(fw_allocated_(site, size, fw_gate_now_));
}

inline void enter_fiber_(const char *name) {
    FW_FIBER_ENTER(reinterpret_cast<uintptr_t>(name), name);
}

inline void leave_fiber_() {
    FW_FIBER_LEAVE();
}

} // namespace tracy

#ifndef TracyFunction
#define TracyFunction __func__
#endif
#ifndef TracyFile
#define TracyFile __FILE__
#endif
#ifndef TracyLine
#define TracyLine __LINE__
#endif
#define TracyConcat(a, b) FW_JOIN_(a, b)

#define FW_TRACY_IGNORE_(...) FW_TRACY_(::fw_compat_::ignore(__VA_ARGS__))
#define FW_TRACY_DESCRIBE_(name, color)                                                            \
    ::fw_compat_::describe({name, TracyFile, "", TracyLine, 0}, color)

/* ZONES. Those that end in S ask for a call stack of some depth, which is ignored. */

#define ZoneNamedNC(zone, name, color, active)                                                     \
    FW_TRACY_(static const fw_description_id FW_JOIN_(fw_description_##zone, __LINE__) =           \
                  FW_TRACY_DESCRIBE_(name, color);                                                 \
              ::tracy::ScopedZone zone(FW_JOIN_(fw_description_##zone, __LINE__), active))
#define ZoneNamed(zone, active) ZoneNamedNC(zone, TracyFunction, 0, active)
#define ZoneNamedN(zone, name, active) ZoneNamedNC(zone, name, 0, active)
#define ZoneNamedC(zone, color, active) ZoneNamedNC(zone, TracyFunction, color, active)
#define ZoneNamedS(zone, depth, active) ZoneNamed(zone, active)
#define ZoneNamedNS(zone, name, depth, active) ZoneNamedN(zone, name, active)
#define ZoneNamedCS(zone, color, depth, active) ZoneNamedC(zone, color, active)
#define ZoneNamedNCS(zone, name, color, depth, active) ZoneNamedNC(zone, name, color, active)

#define ZoneTransientNC(zone, name, color, active)                                                 \
    FW_TRACY_(const bool FW_JOIN_(fw_wanted_##zone, __LINE__) = (active) && FW_ACTIVE();           \
              ::tracy::ScopedZone zone(                                                            \
                  FW_JOIN_(fw_wanted_##zone, __LINE__) ? FW_TRACY_DESCRIBE_(name, color) : 0,      \
                  FW_JOIN_(fw_wanted_##zone, __LINE__)))
#define ZoneTransient(zone, active) ZoneTransientNC(zone, TracyFunction, 0, active)
#define ZoneTransientN(zone, name, active) ZoneTransientNC(zone, name, 0, active)
#define ZoneTransientS(zone, depth, active) ZoneTransient(zone, active)
#define ZoneTransientNS(zone, name, depth, active) ZoneTransientN(zone, name, active)

/* The variable has the name that Tracy gives it, which some games use. An inner one hides it. */
#if defined(__GNUC__)
#define ZoneScopedNC(name, color)                                                                  \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wshadow\"")                  \
        ZoneNamedNC(___tracy_scoped_zone, name, color, true);                                      \
    _Pragma("GCC diagnostic pop")
#else
#define ZoneScopedNC(name, color)                                                                  \
    __pragma(warning(suppress : 4456)) ZoneNamedNC(___tracy_scoped_zone, name, color, true)
#endif
#define ZoneScoped ZoneScopedNC(TracyFunction, 0)
#define ZoneScopedN(name) ZoneScopedNC(name, 0)
#define ZoneScopedC(color) ZoneScopedNC(TracyFunction, color)
#define ZoneScopedS(depth) ZoneScoped
#define ZoneScopedNS(name, depth) ZoneScopedN(name)
#define ZoneScopedCS(color, depth) ZoneScopedC(color)
#define ZoneScopedNCS(name, color, depth) ZoneScopedNC(name, color)

#define ZoneTextV(zone, text, size) FW_TRACY_((zone).Text(text, size))
#define ZoneTextVF(zone, ...) FW_TRACY_((zone).format_(&::tracy::ScopedZone::Text, __VA_ARGS__))
#define ZoneNameV(zone, text, size) FW_TRACY_((zone).Name(text, size))
#define ZoneNameVF(zone, ...) FW_TRACY_((zone).format_(&::tracy::ScopedZone::Name, __VA_ARGS__))
#define ZoneValueV(zone, value) FW_TRACY_((zone).Value(value))
#define ZoneColorV(zone, color) FW_TRACY_((zone).Color(color))
#define ZoneIsActiveV(zone) FW_TRACY_TEST_((zone).IsActive())
#define ZoneText(text, size) ZoneTextV(___tracy_scoped_zone, text, size)
#define ZoneTextF(...) ZoneTextVF(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneName(text, size) ZoneNameV(___tracy_scoped_zone, text, size)
#define ZoneNameF(...) ZoneNameVF(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneValue(value) ZoneValueV(___tracy_scoped_zone, value)
#define ZoneColor(color) ZoneColorV(___tracy_scoped_zone, color)
#define ZoneIsActive ZoneIsActiveV(___tracy_scoped_zone)

/* FRAMES, PLOTS, MESSAGES AND FIBERS */

#define FrameMark FrameMarkNamed(nullptr)
#define FrameMarkNamed(name) FW_TRACY_(::tracy::frame_(name))
#define FrameMarkStart(name) FW_TRACY_(::tracy::frame_start_(name))
#define FrameMarkEnd(name) FW_TRACY_(::tracy::frame_end_(name))

#define TracyPlot(name, value) FW_TRACY_(::tracy::plot_(name, value))

#define TracyMessage(text, size) FW_TRACY_(::tracy::message_(text, size))
#define TracyMessageL(text) FW_TRACY_(::tracy::message_(text))
#define TracyMessageC(text, size, color) FW_TRACY_(((void)(color), TracyMessage(text, size)))
#define TracyMessageLC(text, color) FW_TRACY_(((void)(color), TracyMessageL(text)))
#define TracyMessageS(text, size, depth) TracyMessage(text, size)
#define TracyMessageLS(text, depth) TracyMessageL(text)
#define TracyMessageCS(text, size, color, depth) TracyMessageC(text, size, color)
#define TracyMessageLCS(text, color, depth) TracyMessageLC(text, color)
#define TracyAppInfo(text, size) FW_TRACY_(::tracy::app_info_(text, size))

#define TracyFiberEnter(name) FW_TRACY_(::tracy::enter_fiber_(name))
#define TracyFiberEnterHint(name, group) FW_TRACY_(((void)(group), TracyFiberEnter(name)))
#define TracyFiberLeave FW_TRACY_(::tracy::leave_fiber_())

#define TracyIsConnected FW_TRACY_TEST_(FW_ACTIVE())
#define TracyIsStarted FW_TRACY_TEST_(true)

/* LOCKS */

#if defined(TRACY_ENABLE) && !defined(FRAMEWAKE_DISABLE)
#define LockableBase(type) ::tracy::Lockable<type>
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares the variable. */
#define TracyLockableN(type, variable, description)                                                \
    LockableBase(type) variable {                                                                  \
        description                                                                                \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#else
#define LockableBase(type) type
#define TracyLockableN(type, variable, description) type variable
#endif
#define SharedLockableBase(type) LockableBase(type)
#define TracyLockable(type, variable) TracyLockableN(type, variable, #type " " #variable)
#define TracySharedLockable(type, variable) TracyLockable(type, variable)
#define TracySharedLockableN(type, variable, description)                                          \
    TracyLockableN(type, variable, description)
#define LockMark(variable) (void)(variable)
#define LockableName(variable, text, size) FW_TRACY_((variable).CustomName(text, size))

/* MEMORY. Tracy's frees have no size, so they are only counted. */

#define TracyAllocN(ptr, size, name) FW_TRACY_(::tracy::note_memory_(name, false, ptr, size))
#define TracyFreeN(ptr, name) FW_TRACY_(::tracy::note_memory_(name, true, ptr, 0))
#define TracyAlloc(ptr, size) TracyAllocN(ptr, size, nullptr)
#define TracyFree(ptr) TracyFreeN(ptr, nullptr)
#define TracyAllocS(ptr, size, depth) TracyAlloc(ptr, size)
#define TracyAllocNS(ptr, size, depth, name) TracyAllocN(ptr, size, name)
#define TracyFreeS(ptr, depth) TracyFree(ptr)
#define TracyFreeNS(ptr, depth, name) TracyFreeN(ptr, name)
#define TracySecureAlloc TracyAlloc
#define TracySecureAllocN TracyAllocN
#define TracySecureAllocS TracyAllocS
#define TracySecureAllocNS TracyAllocNS
#define TracySecureFree TracyFree
#define TracySecureFreeN TracyFreeN
#define TracySecureFreeS TracyFreeS
#define TracySecureFreeNS TracyFreeNS

/* THE REST has no meaning here. */

#define TracyNoop FW_TRACY_IGNORE_()
#define TracyMemoryDiscard(...) FW_TRACY_IGNORE_(__VA_ARGS__)
#define TracyMemoryDiscardS(...) FW_TRACY_IGNORE_(__VA_ARGS__)
#define TracySecureMemoryDiscard(...) FW_TRACY_IGNORE_(__VA_ARGS__)
#define TracySecureMemoryDiscardS(...) FW_TRACY_IGNORE_(__VA_ARGS__)
#define FrameImage(...) FW_TRACY_IGNORE_(__VA_ARGS__)
#define TracyPlotConfig(...) FW_TRACY_IGNORE_(__VA_ARGS__)
#define TracyParameterRegister(...) FW_TRACY_IGNORE_(__VA_ARGS__)
#define TracyParameterSetup(...) FW_TRACY_IGNORE_(__VA_ARGS__)
#define TracySourceCallbackRegister(...) FW_TRACY_IGNORE_(__VA_ARGS__)
#define TracySetProgramName(...) FW_TRACY_IGNORE_(__VA_ARGS__)
