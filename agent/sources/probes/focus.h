/* Which threads need the breakpoint. It costs a thread some microseconds each time that it sleeps,
 * most of all in a virtual machine, and nearly every game presents from one thread. So once a
 * thread has shown many frames in a row only it keeps the breakpoint, except while a frame is
 * overdue. */
#pragma once
#include <stdint.h>

/* Zeroed to begin with. */
typedef struct {
    uint32_t tid;
    unsigned moves; /* How often frames have left a thread that had the focus. */
    uint64_t streak;
    int64_t last_ns, longest_ns;
} fw_focus;

void fw_focus_note(fw_focus *focus, uint32_t tid, int64_t time_ns);
/* The one thread to watch; 0 for all. */
uint32_t fw_focus_thread(const fw_focus *focus, int64_t now_ns);
