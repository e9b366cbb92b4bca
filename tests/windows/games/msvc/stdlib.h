#pragma once
#include <stddef.h>

int atexit(void (*handler)(void));
void *calloc(size_t count, size_t size);
void free(void *memory);
char *getenv(const char *name);
long strtol(const char *text, char **rest, int base);
