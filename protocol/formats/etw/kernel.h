/* What the files that decode the kernel's events share. */
#pragma once
#include "base/units.h"
#include "formats/etw/parts.h"

/* How long what has ended is remembered, for events that come late. */
#define FW_ETW_LINGER_NS (10 * FW_SECOND)

/* Of processes, threads and images alike. */
enum { FW_ETW_STARTED = 1, FW_ETW_ENDED = 2, FW_ETW_WAS_THERE = 3, FW_ETW_IS_STILL_THERE = 4 };
enum { FW_ETW_IDLE_PID = 0, FW_ETW_SYSTEM_PID = 4 };

/* The modules in one address space. Zeroed, it is empty. */
typedef struct {
    FW_ARRAY(struct fw_etw_module *) loaded, unloaded; /* `loaded` is in order of address. */
    fw_map unplaced; /* The symbols of addresses that were in no known module. */
    bool has_news;   /* A module has turned out to have been there all along. */
} fw_etw_space;

/* One holder of a pid or a tid. It is the first member of what it stands for. */
typedef struct fw_etw_life {
    int64_t first_ns, ended_ns;
    bool has_ended;
    bool is_listed; /* An event has described it, and not just mentioned it. */
    char name[FW_THREAD_NAME_BYTES];
    struct fw_etw_life *earlier;
} fw_etw_life;

typedef struct {
    fw_etw_life life;
    uint32_t pid;
    uint32_t id;  /* In the thread table; 0 until it is needed there. */
    bool is_ours; /* No other source put it there. */
    fw_etw_space space;
} fw_etw_program;

typedef struct {
    fw_etw_life life;
    uint32_t pid, tid; /* `pid` may be FW_ETW_NO_ID. */
    fw_thread *thread; /* Held. NULL until it is needed in the thread table. */
    bool is_waiting;
    /* Its latest wait, and the switch that ended it. */
    int64_t left_ns, waited_from_ns, waited_ns, resumed_ticks;
} fw_etw_task;

typedef struct fw_etw_kernel {
    fw_etw_context *context;
    bool has_begun, has_stacks;
    int64_t first_ns, last_ns, lost_ns, swept_ns;
    size_t events_since_sweep;
    fw_map programs, tasks; /* The latest life of each pid and tid. */
    size_t lives;
    uint32_t stand_in;
    fw_etw_space system_space;
    fw_map pdbs;
    FW_ARRAY(struct fw_etw_cpu *) cpus;
    struct fw_etw_samples *samples;
    fw_buffer text;
} fw_etw_kernel;

/* Takes one kind of event. One that is too short leaves `in` failed. */
typedef void fw_etw_handler(fw_etw_kernel *kernel, const fw_etw_record *record, fw_reader *in,
                            int64_t time_ns);

static inline uint32_t fw_etw_read_id(fw_reader *in) {
    return (uint32_t)fw_read_fixed(in, 4);
}

/* kernel.c. Consumes UTF-16 text, and gives it as UTF-8 that is valid until the next call. */
const char *fw_etw_read_name(fw_etw_kernel *kernel, fw_reader *in);

/* lives.c. Both add what is new, and give NULL past the limit. A task is NULL for tid 0 too. */
fw_etw_program *fw_etw_program_at(fw_etw_kernel *kernel, uint32_t pid, int64_t time_ns);
fw_etw_task *fw_etw_task_at(fw_etw_kernel *kernel, uint32_t pid, uint32_t tid, int64_t time_ns);
/* The same, for one that begins now. */
fw_etw_program *fw_etw_program_born(fw_etw_kernel *kernel, uint32_t pid, int64_t time_ns);
fw_etw_task *fw_etw_task_born(fw_etw_kernel *kernel, uint32_t pid, uint32_t tid, int64_t time_ns);
void fw_etw_task_end(fw_etw_kernel *kernel, fw_etw_task *task, int64_t time_ns);
/* Both take NULL, which is idle. */
fw_thread *fw_etw_task_thread(fw_etw_kernel *kernel, fw_etw_task *task);
bool fw_etw_task_is_recorded(const fw_etw_kernel *kernel, const fw_etw_task *task);
void fw_etw_forget_lives(fw_etw_kernel *kernel, int64_t before_ns);
void fw_etw_free_lives(fw_etw_kernel *kernel);

/* processes.c */
fw_etw_handler fw_etw_on_process, fw_etw_on_process_provider, fw_etw_on_thread, fw_etw_on_rename;

/* images.c */
fw_etw_handler fw_etw_on_image, fw_etw_on_pdb;
/* `is_caller` for a return address. `program` may be NULL. */
uint32_t fw_etw_symbol(fw_etw_kernel *kernel, fw_etw_program *program, uint64_t address,
                       bool is_caller, int64_t time_ns);
/* Names earlier addresses by modules that were listed later, and forgets old modules. */
void fw_etw_space_sweep(fw_etw_kernel *kernel, fw_etw_space *space, int64_t before_ns);
void fw_etw_space_free(fw_etw_space *space);

/* switches.c */
fw_etw_handler fw_etw_on_switch, fw_etw_on_switch_batch, fw_etw_on_ready;
/* Gives what waits for a later switch, and no longer knows who runs. */
void fw_etw_flush_cpus(fw_etw_kernel *kernel);
void fw_etw_free_cpus(fw_etw_kernel *kernel);

/* samples.c */
fw_etw_handler fw_etw_on_sample, fw_etw_on_interval, fw_etw_on_stack, fw_etw_on_stack_key,
    fw_etw_on_keyed_stack;
struct fw_etw_samples *fw_etw_samples_new(void);
/* Gives those whose stacks are whole. Returns the time of the oldest that is left, or `time_ns`. */
int64_t fw_etw_sweep_samples(fw_etw_kernel *kernel, int64_t time_ns);
void fw_etw_finish_samples(fw_etw_kernel *kernel);
void fw_etw_free_samples(fw_etw_kernel *kernel);
