/* A new, empty working directory, and its removal: a cmocka set-up and tear-down. */
#pragma once

int fw_scratch_enter(void **state);
int fw_scratch_leave(void **state);
