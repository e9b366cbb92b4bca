#pragma once
#include <stddef.h>

int snprintf(char *out, size_t capacity, const char *format, ...);
