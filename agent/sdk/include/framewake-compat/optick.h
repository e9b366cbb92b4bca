/* Optick's macros, recorded by framewake. C++11. MIT licence. docs/switching.md has the
 * differences. As with Optick, USE_OPTICK=0 turns them off, and each brings its own semicolon. */
#pragma once

#if !defined(USE_OPTICK) && defined(FRAMEWAKE_DISABLE)
#define USE_OPTICK 0
#elif !defined(USE_OPTICK)
#define USE_OPTICK 1
#endif

#if USE_OPTICK
#include "framewake/optick_session.hpp"
#define FW_OPTICK_(...) __VA_ARGS__;
#else
#define FW_OPTICK_(...)
#endif

#ifdef _MSC_VER
#define OPTICK_FUNC __FUNCSIG__
#else
#define OPTICK_FUNC __PRETTY_FUNCTION__
#endif
#define OPTICK_CONCAT(a, b) FW_JOIN_(a, b)
#define OPTICK_UNUSED(value) (void)(value)

#define FW_OPTICK_LOCAL_(name) FW_JOIN_(fw_optick_##name, __LINE__)
#define FW_OPTICK_PLACE_ (::Optick::place_{OPTICK_FUNC, __FILE__, __LINE__})
#define FW_OPTICK_IGNORE_(...) FW_OPTICK_(::fw_compat_::ignore(__VA_ARGS__))

/* ZONES */

/* Takes a name, a category, both or neither. */
#define OPTICK_EVENT(...)                                                                          \
    FW_OPTICK_(static const fw_description_id FW_OPTICK_LOCAL_(id) =                               \
                   FW_OPTICK_PLACE_.describe(__VA_ARGS__);                                         \
               const ::fw_compat_::zone FW_OPTICK_LOCAL_(zone)(FW_OPTICK_LOCAL_(id), true))
#define OPTICK_CATEGORY(name, category) OPTICK_EVENT(name, category)
#define OPTICK_EVENT_DYNAMIC(name)                                                                 \
    FW_OPTICK_(const bool FW_OPTICK_LOCAL_(wanted) = FW_ACTIVE();                                  \
               const ::fw_compat_::zone FW_OPTICK_LOCAL_(zone)(                                    \
                   FW_OPTICK_LOCAL_(wanted) ? FW_OPTICK_PLACE_.describe(name) : 0,                 \
                   FW_OPTICK_LOCAL_(wanted)))
#define OPTICK_CUSTOM_EVENT(description)                                                           \
    FW_OPTICK_(const ::Optick::Event FW_OPTICK_LOCAL_(zone)(*(description)))

#define OPTICK_PUSH(name)                                                                          \
    FW_OPTICK_(static const fw_description_id FW_OPTICK_LOCAL_(pushed) =                           \
                   FW_OPTICK_PLACE_.describe(name);                                                \
               ::Optick::Event::Push(FW_OPTICK_LOCAL_(pushed)))
#define OPTICK_PUSH_DYNAMIC(name) FW_OPTICK_(::Optick::Event::Push(name))
#define OPTICK_POP() FW_OPTICK_(::Optick::Event::Pop())

#define OPTICK_TAG(name, ...)                                                                      \
    FW_OPTICK_({                                                                                   \
        static fw_call_site_ fw_optick_key = {name, "", "", 0, 0};                                 \
        ::Optick::Tag::attach_(&fw_optick_key, __VA_ARGS__);                                       \
    })

/* FRAMES AND THREADS */

/* Takes the thread's name, and perhaps a FrameType. */
#define OPTICK_FRAME(...)                                                                          \
    FW_OPTICK_(const ::Optick::frame_scope_ FW_OPTICK_LOCAL_(frame){__VA_ARGS__})
#define OPTICK_FRAME_EVENT(...) OPTICK_FRAME(__VA_ARGS__)
#define OPTICK_FRAME_FLIP(...) FW_OPTICK_(::Optick::BeginFrame(__VA_ARGS__))
#define OPTICK_UPDATE() FW_OPTICK_(::Optick::Update())

#define OPTICK_THREAD(name) FW_OPTICK_(::Optick::RegisterThread(name))
#define OPTICK_START_THREAD(name) OPTICK_THREAD(name)
#define OPTICK_APP(name) OPTICK_THREAD(name)
#define OPTICK_SET_STATE_CHANGED_CALLBACK(callback)                                                \
    FW_OPTICK_(::Optick::SetStateChangedCallback(callback))

/* TRACKS WITH THE GAME'S OWN TIMES */

#define OPTICK_STORAGE_REGISTER(name) FW_OPTICK_(::Optick::RegisterStorage(name))
#define OPTICK_STORAGE_EVENT(storage, description, begin, end)                                     \
    FW_OPTICK_(::Optick::Event::Add(storage, description, begin, end))
#define OPTICK_STORAGE_PUSH(storage, description, begin)                                           \
    FW_OPTICK_(::Optick::Event::Push(storage, description, begin))
#define OPTICK_STORAGE_POP(storage, end) FW_OPTICK_(::Optick::Event::Pop(storage, end))

/* Only the CPU's zone of a GPU event is kept, and THE REST has no meaning here. */

#define OPTICK_GPU_EVENT(name) OPTICK_EVENT(name)
#define OPTICK_GPU_INIT_D3D12(...) FW_OPTICK_IGNORE_(__VA_ARGS__)
#define OPTICK_GPU_INIT_VULKAN(...) FW_OPTICK_IGNORE_(__VA_ARGS__)
#define OPTICK_GPU_CONTEXT(...) FW_OPTICK_IGNORE_(__VA_ARGS__)
#define OPTICK_GPU_FLIP(...) FW_OPTICK_IGNORE_(__VA_ARGS__)
#define OPTICK_START_CAPTURE(...) FW_OPTICK_IGNORE_(__VA_ARGS__)
#define OPTICK_STOP_CAPTURE(...) FW_OPTICK_IGNORE_(__VA_ARGS__)
#define OPTICK_SAVE_CAPTURE(...) FW_OPTICK_IGNORE_(__VA_ARGS__)
#define OPTICK_SET_MEMORY_ALLOCATOR(...) FW_OPTICK_IGNORE_(__VA_ARGS__)
#define OPTICK_STOP_THREAD(...) FW_OPTICK_IGNORE_(__VA_ARGS__)
#define OPTICK_SHUTDOWN(...) FW_OPTICK_IGNORE_(__VA_ARGS__)
