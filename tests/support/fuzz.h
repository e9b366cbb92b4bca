/* What a libFuzzer target defines, and what it may call. */
#pragma once
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
/* Optional: the place to make seeds. Define it as LLVMFuzzerInitialize(FW_FUZZ_ARGUMENTS). */
#define FW_FUZZ_ARGUMENTS int *argc __attribute__((unused)), char ***argv
int LLVMFuzzerInitialize(int *argc, char ***argv);

/* Adds an input to the corpus that the command line names first, if it names one. */
void fw_fuzz_seed(char **argv, const void *data, size_t size);

/* Between these two the working directory is a new one; libFuzzer needs its own back. */
void fw_fuzz_enter_scratch(void);
void fw_fuzz_leave_scratch(void);
/* Makes `folder` too. Does nothing if no file can have that name. */
void fw_fuzz_put_file(const char *folder, const char *name, const void *data, size_t size);

/* Ends the run as a crash does, when a property does not hold. */
#define FW_REQUIRE(condition) ((condition) ? (void)0 : fw_fuzz_fail(#condition, __FILE__, __LINE__))
_Noreturn void fw_fuzz_fail(const char *condition, const char *file, int line);
