/* A game written for Tracy, which knows nothing of framewake. */
#include <pthread.h>

#include <Tracy.hpp>
#include <string>
#include <tracy/Tracy.hpp>

namespace {

struct Mutex {
    bool is_held;
};

void simulate() {
    ZoneScoped;
    ZoneText("heroine", 4);
    ZoneValue(42);
    ZoneNameF("Step %d", 7);
    ZoneColor(tracy::Color::Gray50);
    {
        ZoneScopedNC("Collide", tracy::Color::DarkOrange2);
        ZoneNamedN(off, "Off", false);
        ZoneTextV(off, "never", 5);
        if (ZoneIsActiveV(off) || !ZoneIsActive || !TracyIsConnected) {
            TracyMessageL("wrong");
        }
    }
}

void *mix(void * /*unused*/) {
    tracy::SetThreadName("Audio");
    for (int block = 0; block < 3; block++) {
        FrameMarkNamed("Blocks");
        FrameMarkStart("Buffer");
        ZoneScopedNS("Mix", 10);
        FrameMarkEnd("Buffer");
    }
    TracyFiberEnter("Job");
    { ZoneScopedN("Decode"); }
    TracyFiberLeave;
    return nullptr;
}

void use_locks_and_memory() {
    static TracyLockable(Mutex, plain);
    static TracySharedLockableN(Mutex, shared, "Shared");
    LockableBase(Mutex) &held = plain;
    LockMark(held);
    LockMark(shared);
    LockableName(plain, "Plain", 5);
    TracyAlloc(&held, sizeof held);
    TracyFree(&held);
    TracySecureAllocNS(&held, sizeof held, 10, "Pool");
    TracySecureFreeNS(&held, 10, "Pool");
}

} // namespace

int main() {
    tracy::SetThreadName("Main");
    TracyAppInfo("build 12345", 8);
    TracyPlotConfig("Even", tracy::PlotFormatType::Memory, false, true, 0);
    for (int frame = 0; frame < 4; frame++) {
        FrameMark;
        simulate();
        const std::string level = "Level " + std::to_string(frame / 2);
        ZoneTransientN(zone, level.c_str(), true);
        TracyPlot(frame % 2 ? "Odd" : "Even", frame * 1.5);
        FrameImage(nullptr, 4, 4, 0, false);
    }
    TracyMessage("saved game", 5);
    TracyMessageLC("quit", tracy::Color::Red);
    use_locks_and_memory();
    pthread_t mixer;
    pthread_create(&mixer, nullptr, mix, nullptr);
    pthread_join(mixer, nullptr);
}
