#include "sources/source.h"

#include "base/text.h"

bool fw_obstruct(fw_obstacle *obstacle, const char *cause, const char *cure) {
    FW_TEXT_SET(obstacle->cause, cause);
    FW_TEXT_SET(obstacle->cure, cure);
    return false;
}

bool fw_source_works(const fw_source *source, fw_obstacle *obstacle) {
    *obstacle = (fw_obstacle){0};
    return !source->check || source->check(obstacle);
}
