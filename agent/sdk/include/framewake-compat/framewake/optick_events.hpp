/* Optick's descriptions, zones, tags, storages and fibers. */
#pragma once
#include <atomic>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "compat.hpp"
#include "optick_types.hpp"

namespace Optick {

/* A game keeps pointers to descriptions and storages for good, so their lists only grow. */
template <typename Node> inline Node *keep_(std::atomic<Node *> &list, Node *node) {
    node->next_ = list.load();
    while (!list.compare_exchange_weak(node->next_, node))
        continue;
    return node;
}

struct EventDescription {
    enum Flags : uint8_t { IS_CUSTOM_NAME = 1, COPY_NAME_STRING = 2, COPY_FILENAME_STRING = 4 };

    const char *name;
    fw_description_id id_;
    std::string text_;
    EventDescription *next_;

    /* The text is always copied, and equal arguments give the same description. */
    static EventDescription *Create(const char *text, const char *file, unsigned long line,
                                    unsigned long color = 0, unsigned long filter = 0,
                                    uint8_t /*flags*/ = 0) {
        static std::atomic<EventDescription *> lists[1021];
        const char *category = filter_name_(static_cast<uint32_t>(filter));
        fw_description_id id = fw_compat_::describe(
            {text, file, category, static_cast<uint32_t>(line), 0}, static_cast<uint32_t>(color));
        std::atomic<EventDescription *> &list = lists[id % (sizeof lists / sizeof *lists)];
        for (EventDescription *known = list.load(); known; known = known->next_)
            if (known->id_ == id)
                return known;
        auto *made = new EventDescription{nullptr, id, text ? text : "", nullptr};
        made->name = made->text_.c_str();
        return keep_(list, made);
    }

    static EventDescription *CreateShared(const char *text, const char *file = nullptr,
                                          unsigned long line = 0, unsigned long color = 0,
                                          unsigned long filter = 0) {
        return Create(text, file, line, color, filter);
    }
};

inline EventDescription *CreateDescription(const char *function, const char *file, int line,
                                           const char *name = nullptr,
                                           Category::Type category = Category::None,
                                           uint8_t /*flags*/ = 0) {
    return EventDescription::Create(name ? name : function, file, static_cast<unsigned long>(line),
                                    Category::GetColor(category), Category::GetMask(category));
}

inline EventDescription *CreateDescription(const char *function, const char *file, int line,
                                           Category::Type category) {
    return CreateDescription(function, file, line, nullptr, category);
}

/* Lets a macro pass on no arguments at all, in standard C++11. It allocates nothing, so a game's
 * allocator may have zones. */
class place_ {
  public:
    place_(const char *in_function, const char *in_file, uint32_t at_line)
        : function(in_function), file(in_file), line(at_line) {
    }

    fw_description_id describe(const char *name = nullptr, Category::Type category = Category::None,
                               uint8_t /*flags*/ = 0) const {
        return fw_compat_::describe(
            {name ? name : function, file, filter_name_(Category::GetMask(category)), line, 0},
            Category::GetColor(category));
    }
    fw_description_id describe(Category::Type category) const {
        return describe(nullptr, category);
    }

  private:
    const char *function, *file;
    uint32_t line;
};

struct EventStorage {
    fw_track_id track_; /* 0 for a fiber. */
    uint64_t fiber_;
    std::vector<std::pair<fw_description_id, int64_t>> open_;
    EventStorage *next_;
};

inline EventStorage *add_storage_(fw_track_id track, uint64_t fiber) {
    static std::atomic<EventStorage *> all;
    return keep_(all, new EventStorage{track, fiber, {}, nullptr});
}

inline EventStorage *RegisterStorage(const char *name, uint64_t /*thread*/ = 0,
                                     ThreadMask::Type /*mask*/ = ThreadMask::None) {
    return add_storage_(fw_track(name), 0);
}

inline bool RegisterFiber(uint64_t id, EventStorage **slot) {
    *slot = add_storage_(0, id);
    return true;
}

inline bool IsFiberStorage(const EventStorage *storage) {
    return storage && !storage->track_;
}

/* Games swap this as they switch fibers. What counts here is FiberSyncData. */
inline EventStorage **GetEventStorageSlotForCurrentThread() {
    static thread_local EventStorage *current;
    return &current;
}

struct FiberSyncData {
    static void AttachToThread(const EventStorage *storage, uint64_t /*thread*/) {
        if (IsFiberStorage(storage))
            FW_FIBER_ENTER(storage->fiber_, ("Fiber " + std::to_string(storage->fiber_)).c_str());
    }
    static void DetachFromThread(const EventStorage *storage) {
        if (IsFiberStorage(storage))
            FW_FIBER_LEAVE();
    }
};

struct Event : fw_compat_::zone {
    explicit Event(const EventDescription &description) : zone(description.id_, true) {
    }

    static void Push(fw_description_id description) {
        FW_BEGIN_DESCRIBED(description);
    }
    static void Push(const EventDescription &description) {
        Push(description.id_);
    }
    static void Push(const char *name) {
        FW_BEGIN_DESCRIBED(fw_describe(name, nullptr, 0, 0));
    }
    static void Pop() {
        FW_END();
    }

    static void Add(const EventStorage *storage, const EventDescription *description, int64_t begin,
                    int64_t end) {
        FW_SPAN_AT(storage->track_, description->id_, begin, end);
    }
    static void Push(EventStorage *storage, const EventDescription *description, int64_t begin) {
        storage->open_.emplace_back(description->id_, begin);
    }
    static void Pop(EventStorage *storage, int64_t end) {
        if (storage->open_.empty())
            return;
        FW_SPAN_AT(storage->track_, storage->open_.back().first, storage->open_.back().second, end);
        storage->open_.pop_back();
    }
};

struct Tag {
    template <typename... Values>
    static void Attach(const EventDescription &description, Values... values) {
        fw_call_site_ key = fw_compat_::key(description.name);
        attach_(&key, values...);
    }

    template <typename Number,
              typename = typename std::enable_if<std::is_arithmetic<Number>::value ||
                                                 std::is_enum<Number>::value>::type>
    static void attach_(fw_call_site_ *key, Number value) {
        if (std::is_floating_point<Number>::value)
            FW_IF_ACTIVE_(fw_tag_float_(key, static_cast<double>(value)));
        else
            FW_IF_ACTIVE_(fw_tag_int_(key, static_cast<int64_t>(value)));
    }
    static void attach_(fw_call_site_ *key, float x, float y, float z) {
        FW_IF_ACTIVE_(fw_tag_vec3_(key, x, y, z));
    }
    static void attach_(fw_call_site_ *key, const float *xyz) {
        attach_(key, xyz[0], xyz[1], xyz[2]);
    }
    static void attach_(fw_call_site_ *key, const char *text) {
        FW_IF_ACTIVE_(fw_tag_string_(key, text));
    }
    static void attach_(fw_call_site_ *key, const char *text, size_t size) {
        FW_IF_ACTIVE_(fw_tag_string_(key, fw_compat_::terminated(text, size).text()));
    }
};

} // namespace Optick
