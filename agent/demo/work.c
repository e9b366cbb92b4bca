#include "work.h"

#include "platform.h"

void work_for_us(int us) {
    /* No two calls cost quite the same: up to a quarter more, by the clock's low bits. */
    int64_t start_ns = os_now_ns();
    int64_t end_ns = start_ns + us * (1000 + start_ns % 251);
    volatile float sum = 1;
    while (os_now_ns() < end_ns)
        for (int i = 0; i < 400; i++)
            sum = sum * 0.5F + 1;
}
