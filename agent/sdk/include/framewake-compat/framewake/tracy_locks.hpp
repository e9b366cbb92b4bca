/* The types behind TracyLockable and TracySharedLockable. Include Tracy.hpp, not this. */
#pragma once
#include "compat.hpp"

namespace tracy {

template <typename Mutex> class Lockable {
  public:
    constexpr explicit Lockable(const char *name) noexcept : site{name, "", "", 0, 0} {
    }
    Lockable(const Lockable &) = delete;
    Lockable &operator=(const Lockable &) = delete;

    void lock() {
        note_wait();
        mutex.lock();
        note_acquired(true);
    }
    bool try_lock() {
        return note_acquired(mutex.try_lock());
    }
    void unlock() {
        FW_LOCK_RELEASED(id());
        mutex.unlock();
    }
    void lock_shared() {
        note_wait();
        mutex.lock_shared();
        note_acquired(true);
    }
    bool try_lock_shared() {
        return note_acquired(mutex.try_lock_shared());
    }
    void unlock_shared() {
        FW_LOCK_RELEASED(id());
        mutex.unlock_shared();
    }

    /* Call it before other threads use the lock. */
    void CustomName(const char *text, size_t size) {
        size = size < sizeof own_name ? size : sizeof own_name - 1;
        memcpy(own_name, text, size);
        own_name[size] = 0;
        site = fw_compat_::key(own_name);
    }

  private:
    uintptr_t id() const {
        return reinterpret_cast<uintptr_t>(this);
    }
    void note_wait() {
        FW_IF_ACTIVE_(fw_lock_wait_(&site, id(), fw_gate_now_));
    }
    bool note_acquired(bool has_it) const {
        if (has_it)
            FW_LOCK_ACQUIRED(id());
        return has_it;
    }

    Mutex mutex{};
    fw_call_site_ site;
    char own_name[64] = {};
};

template <typename Mutex> using SharedLockable = Lockable<Mutex>;

} // namespace tracy
