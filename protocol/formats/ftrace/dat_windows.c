/* There is no libtraceevent for Windows, so trace.dat is only recognised there. */
#include "formats/ftrace/dat_header.h"
#include "formats/ftrace/importers.h"

static bool refuse(fw_import *import, fw_error *err) {
    (void)import;
    return fw_fail(err, "trace.dat is read with libtraceevent, which Windows lacks. On Linux, "
                        "'framewake convert' or 'trace-cmd report' makes a file that opens here");
}

const fw_importer fw_trace_dat_importer = {"trace-cmd", "trace-cmd's trace.dat (on Linux only)",
                                           fw_dat_probe, refuse};
