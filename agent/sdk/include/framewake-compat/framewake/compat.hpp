/* What optick.h and Tracy.hpp share. None of it is for a game to use. */
#pragma once
#include <string.h>

#include "../../framewake.h"

#define FW_JOIN_(a, b) FW_JOIN_NOW_(a, b)
#define FW_JOIN_NOW_(a, b) a##b

namespace fw_compat_ {

/* Evaluates the arguments of what has no meaning here, so that none becomes an unused variable. */
template <typename... Arguments> inline void ignore(Arguments... /*arguments*/) {
}

inline fw_call_site_ key(const char *name) {
    return fw_call_site_{name, "", "", 0, 0};
}

inline fw_description_id describe(const fw_call_site_ &site, uint32_t color) {
#ifdef FRAMEWAKE_DISABLE
    ignore(site, color);
    return 0;
#else
    return fw_describe_site_(&site, color);
#endif
}

/* Text that came with a length, and may have no NUL. */
class terminated {
  public:
    enum { BYTES = 4097 };

    terminated(const char *bytes, size_t size) {
        size = size < sizeof copy ? size : sizeof copy - 1;
        if (size)
            memcpy(copy, bytes, size);
        copy[size] = 0;
    }
    const char *text() const {
        return copy;
    }

  private:
    char copy[BYTES];
};

class zone {
  public:
    zone(fw_description_id description, bool is_wanted) {
        if (is_wanted)
            FW_IF_ACTIVE_(gate = fw_begin_described_(description));
    }
    ~zone() {
        if (gate)
            FW_ALWAYS_(fw_end_(gate));
    }
    zone(const zone &) = delete;
    zone &operator=(const zone &) = delete;

    bool IsActive() const {
        return gate != 0;
    }

  private:
    uint32_t gate = 0;
};

} // namespace fw_compat_
