/* A game written for Tracy, which knows nothing of framewake. */
#include <pthread.h>
#include <unistd.h>

#include <Tracy.hpp>
#include <atomic>
#include <mutex>
#include <string>
#include <tracy/Tracy.hpp>

namespace {

/* Says when a thread has begun to wait for it. */
std::atomic<bool> is_wanted(false);

class Mutex {
  public:
    void lock() {
        if (pthread_mutex_trylock(&real) == 0) {
            return;
        }
        is_wanted = true;
        pthread_mutex_lock(&real);
    }
    void unlock() {
        pthread_mutex_unlock(&real);
    }

  private:
    pthread_mutex_t real = PTHREAD_MUTEX_INITIALIZER; /* mingw may have no std::mutex. */
};

TracyLockable(Mutex, plain);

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
    const std::lock_guard<LockableBase(Mutex)> guard(plain);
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
    static TracySharedLockableN(Mutex, shared, "Shared");
    LockableBase(Mutex) &held = plain;
    LockMark(held);
    LockMark(shared);
    LockableName(plain, "Plain", 5);
    TracyAlloc(&held, 24);
    TracyFree(&held);
    TracySecureAllocNS(&held, 8, 10, "Pool");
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
    plain.lock();
    pthread_create(&mixer, nullptr, mix, nullptr);
    do {
        usleep(1000);
    } while (!is_wanted);
    usleep(1000);
    plain.unlock();
    pthread_join(mixer, nullptr);
}
