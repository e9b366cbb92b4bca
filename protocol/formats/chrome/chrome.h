/* Chrome's trace event format. docs/chrome.md lists the keys that an export adds to it. */
#pragma once
#include "formats/common/export.h"
#include "formats/common/import.h"

extern const fw_importer fw_chrome_importer;
extern const fw_exporter fw_chrome_exporter;

/* `fw_value`: where an exported event has its own value. */
enum { FW_CHROME_VALUE_IN_ARGS = 1, FW_CHROME_VALUE_IN_NAME = 2 };
