#include "shell/dates.h"

#include <stdlib.h>
#include <time.h>

#ifdef _WIN32
#define timegm _mkgmtime
#endif

static fw_shown show_local(time_t seconds, bool as_stamp) {
    fw_shown shown = {{0}};
    struct tm parts;
    if (localtime_r(&seconds, &parts))
        strftime(shown.text, sizeof shown.text, as_stamp ? "%Y%m%d-%H%M%S" : "%Y-%m-%d %H:%M:%S",
                 &parts);
    return shown;
}

fw_shown fw_local_date(const char *utc) {
    struct tm parts = {0};
    int *fields[] = {&parts.tm_year, &parts.tm_mon, &parts.tm_mday,
                     &parts.tm_hour, &parts.tm_min, &parts.tm_sec};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        char *end;
        *fields[i] = (uint16_t)strtol(utc, &end, 10);
        if (end == utc || *end != "--T::Z"[i])
            return (fw_shown){{0}};
        utc = end + 1;
    }
    parts.tm_year -= 1900;
    parts.tm_mon--;
    return show_local(timegm(&parts), false);
}

fw_shown fw_local_stamp(void) {
    return show_local(time(NULL), true);
}
