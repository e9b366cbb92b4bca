#include "convert/convert.h"

#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "convert/export.h"
#include "convert/merge.h"
#include "store/cut.h"
#include "store/dump.h"

/* Takes over `fd`. */
static fw_capture *open_if(bool was_written, int fd, fw_error *err) {
    if (was_written)
        return fw_capture_adopt(fd, err);
    if (fd >= 0)
        close(fd);
    return NULL;
}

static fw_capture *merge(fw_capture *const *captures, size_t count, const fw_conversion *conversion,
                         const fw_output *output, fw_error *err) {
    int fd = fw_open_scratch_file(conversion->scratch_directory, err);
    return open_if(fd >= 0 && fw_merge_captures(captures, count, conversion->align,
                                                fw_duplicate(fd), output, err),
                   fd, err);
}

static fw_capture *cut(fw_capture *capture, const fw_conversion *conversion,
                       const fw_output *output, fw_error *err) {
    fw_overview overview;
    fw_capture_overview(capture, &overview);
    if (conversion->from_ns > overview.duration_ns) {
        fw_error_set(err, "the range is past the end of the capture, which is %s long",
                     fw_show_time(overview.duration_ns).text);
        return NULL;
    }
    fw_cut range = {conversion->from_ns,
                    conversion->to_ns > overview.duration_ns ? INT64_MAX : conversion->to_ns, true};
    int fd = fw_open_scratch_file(conversion->scratch_directory, err);
    return open_if(fd >= 0 && fw_cut_capture(capture, &range, fw_duplicate(fd), output, err), fd,
                   err);
}

bool fw_convert(fw_capture *const *captures, size_t count, const fw_conversion *conversion,
                const fw_output *output, fw_error *err) {
    fw_capture *capture = captures[0], *merged = NULL, *shortened = NULL;
    if (count > 1)
        capture = merged = merge(captures, count, conversion, output, err);
    if (capture && (conversion->from_ns != INT64_MIN || conversion->to_ns != INT64_MAX))
        capture = shortened = cut(capture, conversion, output, err);
    const char *scratch = conversion->scratch_directory;
    bool ok = capture && (conversion->exporter ? fw_export_capture(capture, conversion->exporter,
                                                                   scratch, output, err)
                                               : fw_dump(capture, 0, false, scratch, output, err));
    fw_capture_close(merged);
    fw_capture_close(shortened);
    return ok;
}
