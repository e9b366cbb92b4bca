/* Optick's threads, frames, summary and control of the capture. */
#pragma once
#include <stdio.h>

#include "optick_events.hpp"

namespace Optick {

inline int64_t GetHighPrecisionTime() {
    return fw_now();
}

inline int64_t GetHighPrecisionFrequency() {
    return 1000000000;
}

inline bool IsActive(Mode::Type /*mode*/ = Mode::INSTRUMENTATION_EVENTS) {
    return FW_ACTIVE();
}

inline std::string narrow_(const wchar_t *text) {
    char bytes[4096];
    return snprintf(bytes, sizeof bytes, "%ls", text) < 0 ? "" : bytes;
}

inline bool RegisterThread(const char *name) {
    FW_THREAD(name);
    return true;
}

inline bool RegisterThread(const wchar_t *name) {
    return RegisterThread(narrow_(name).c_str());
}

inline bool UnRegisterThread(bool /*keep*/) {
    return true;
}

struct ThreadScope {
    template <typename Character> explicit ThreadScope(const Character *name) {
        RegisterThread(name);
    }
};

inline std::atomic<StateCallback> &state_callback_() {
    static std::atomic<StateCallback> callback;
    return callback;
}

inline bool SetStateChangedCallback(StateCallback callback) {
    state_callback_() = callback;
    return true;
}

/* Tells the callback that a recording has begun or ended, until it returns true. */
inline void Update() {
    static std::atomic<bool> was_told_active;
    StateCallback callback = state_callback_();
    bool is_active = callback && IsActive();
    if (callback && was_told_active.exchange(is_active) != is_active &&
        !callback(is_active ? State::START_CAPTURE : State::STOP_CAPTURE))
        was_told_active = !is_active;
}

inline size_t frame_index_(FrameType::Type type) {
    return type == FrameType::GPU ? 1 : type == FrameType::Render ? 2 : 0;
}

inline std::atomic<uint32_t> &frame_number_(FrameType::Type type) {
    static std::atomic<uint32_t> numbers[FrameType::COUNT];
    return numbers[frame_index_(type)];
}

inline uint32_t BeginFrame(FrameType::Type type = FrameType::CPU, int64_t /*time*/ = -1,
                           uint64_t /*thread*/ = 0) {
    if (type == FrameType::GPU)
        FW_FRAME_NAMED("GPU");
    else if (type == FrameType::Render)
        FW_FRAME_NAMED("Render");
    else
        FW_FRAME();
    return ++frame_number_(type);
}

/* A frame lasts until the next one begins. */
inline uint32_t EndFrame(FrameType::Type type = FrameType::CPU, int64_t /*time*/ = -1,
                         uint64_t /*thread*/ = 0) {
    return frame_number_(type);
}

inline const EventDescription *GetFrameDescription(FrameType::Type type = FrameType::CPU) {
    static const EventDescription *const all[] = {EventDescription::CreateShared("CPU Frame"),
                                                  EventDescription::CreateShared("GPU Frame"),
                                                  EventDescription::CreateShared("Render Frame")};
    return all[frame_index_(type)];
}

class frame_scope_ {
  public:
    explicit frame_scope_(FrameType::Type type)
        : number(begin(type)), event(*GetFrameDescription(type)) {
        FW_TAG_INT("Frame", number);
    }
    template <typename Character>
    explicit frame_scope_(const Character *thread, FrameType::Type type = FrameType::CPU)
        : frame_scope_((RegisterThread(thread), type)) {
    }

  private:
    static uint32_t begin(FrameType::Type type) {
        if (type == FrameType::CPU)
            Update();
        return BeginFrame(type);
    }

    uint32_t number;
    Event event;
};

inline bool AttachSummary(const char *key, const char *value) {
    FW_META(key, value);
    return true;
}

inline bool AttachFile(File::Type /*type*/, const char *name, const uint8_t *data, uint32_t size) {
    FW_ATTACH(name, data, size);
    return IsActive();
}

inline bool AttachFile(File::Type type, const char *name, const char *path) {
    FILE *file = IsActive() ? fopen(path, "rb") : nullptr;
    if (!file)
        return false;
    /* One byte past the limit is enough for it to be counted as lost. */
    std::vector<uint8_t> bytes((16 << 20) + 1);
    size_t size = fread(bytes.data(), 1, bytes.size(), file);
    bool was_read = !ferror(file);
    fclose(file);
    return was_read && AttachFile(type, name, bytes.data(), static_cast<uint32_t>(size));
}

inline bool AttachFile(File::Type type, const char *name, const wchar_t *path) {
    return AttachFile(type, name, narrow_(path).c_str());
}

/* Only `framewake record` starts, stops and saves a recording, so these report failure. */
template <typename... Arguments> inline bool StartCapture(Arguments... /*arguments*/) {
    return false;
}

template <typename... Arguments> inline bool StopCapture(Arguments... /*arguments*/) {
    return false;
}

template <typename... Arguments> inline bool SaveCapture(Arguments... /*arguments*/) {
    return false;
}

inline void Shutdown() {
}

} // namespace Optick
