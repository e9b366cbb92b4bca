/* A game written for Optick, which knows nothing of framewake. Its argument is a file to attach. */
#include <optick.h>
#include <pthread.h>

#include <string>

namespace {

void simulate() {
    OPTICK_EVENT();
    OPTICK_TAG("int", -5);
    OPTICK_TAG("unsigned", 0x80000000U);
    OPTICK_TAG("wide", UINT64_C(1) << 40);
    OPTICK_TAG("float", 1.5F);
    OPTICK_TAG("vector", 1.0F, 2.0F, 3.0F);
    OPTICK_TAG("text", std::string("hero").c_str());
    OPTICK_TAG("part", "heroine", 3);
    OPTICK_CATEGORY("Collide", Optick::Category::Physics)
    OPTICK_CATEGORY("Mix", OPTICK_MAKE_CATEGORY(Optick::Filter::Audio, Optick::Color::GoldenRod));
}

void *render(void * /*unused*/) {
    OPTICK_THREAD(L"Renderer");
    for (int frame = 0; frame < 3; frame++) {
        OPTICK_FRAME_EVENT(Optick::FrameType::Render);
        OPTICK_GPU_CONTEXT(nullptr, Optick::GPU_QUEUE_COMPUTE);
        OPTICK_GPU_EVENT("Draw");
        OPTICK_GPU_FLIP(nullptr);
        OPTICK_FRAME_FLIP(Optick::FrameType::GPU);
    }
    OPTICK_STOP_THREAD();
    return nullptr;
}

#if USE_OPTICK
bool on_state(Optick::State::Type state) {
    static int calls;
    if (state == Optick::State::START_CAPTURE)
        Optick::AttachSummary("starts", std::to_string(++calls).c_str());
    return calls >= 2;
}

void use_functions(const char *path) {
    Optick::AttachSummary("Map", "Atlantis");
    Optick::AttachFile(Optick::File::OPTICK_TEXT, "settings", path);
    Optick::EventDescription *read = Optick::EventDescription::CreateShared("Read");
    Optick::EventStorage *disk = OPTICK_STORAGE_REGISTER("Disk");
    const int64_t now = Optick::GetHighPrecisionTime();
    OPTICK_STORAGE_EVENT(disk, read, now, now + Optick::GetHighPrecisionFrequency() / 1000000);
    OPTICK_STORAGE_PUSH(disk, read, now + 2000);
    OPTICK_STORAGE_POP(disk, now + 2500);

    Optick::EventStorage *fiber = nullptr;
    Optick::RegisterFiber(7, &fiber);
    *Optick::GetEventStorageSlotForCurrentThread() = fiber;
    Optick::FiberSyncData::AttachToThread(fiber, 0);
    {
        OPTICK_CUSTOM_EVENT(Optick::EventDescription::CreateShared("Script", "ai.lua", 12));
        Optick::Tag::Attach(*read, 9);
    }
    Optick::FiberSyncData::DetachFromThread(fiber);
}
#endif

} // namespace

int main(int argc, char **argv) {
    OPTICK_SET_MEMORY_ALLOCATOR([](size_t size) { return operator new(size); },
                                [](void *memory) { operator delete(memory); }, nullptr);
    OPTICK_APP("Game");
    OPTICK_GPU_INIT_D3D12(nullptr, nullptr, 0);
    OPTICK_GPU_INIT_VULKAN(nullptr, nullptr, nullptr, nullptr, 0, nullptr);
    OPTICK_SET_STATE_CHANGED_CALLBACK(on_state);
    OPTICK_START_CAPTURE();
    for (int frame = 0; frame < 4; frame++) {
        OPTICK_FRAME("MainThread");
        simulate();
        OPTICK_PUSH("Pushed");
        OPTICK_PUSH_DYNAMIC(frame % 2 ? "Odd" : "Even");
        OPTICK_POP();
        OPTICK_POP();
        OPTICK_EVENT_DYNAMIC(("Level " + std::to_string(frame / 2)).c_str());
        OPTICK_UPDATE();
    }
    pthread_t renderer;
    pthread_create(&renderer, nullptr, render, nullptr);
    pthread_join(renderer, nullptr);
    const std::string path = argv[argc - 1];
#if USE_OPTICK
    use_functions(path.c_str());
#endif
    OPTICK_STOP_CAPTURE();
    OPTICK_SAVE_CAPTURE("game.opt");
    OPTICK_SHUTDOWN();
}
