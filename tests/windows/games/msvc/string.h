/* With its neighbours: the little of Microsoft's headers that the SDK uses, so that clang in MSVC
 * mode can compile it on a machine without them. */
#pragma once
#include <stddef.h>

void *memcpy(void *to, const void *from, size_t size);
char *strchr(const char *text, int wanted);
int strcmp(const char *a, const char *b);
size_t strcspn(const char *text, const char *stops);
size_t strlen(const char *text);
int strncmp(const char *a, const char *b, size_t limit);
size_t strnlen(const char *text, size_t limit);
char *strstr(const char *text, const char *wanted);
size_t wcsnlen(const wchar_t *text, size_t limit);
