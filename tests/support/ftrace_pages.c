#include "support/ftrace_pages.h"

#include <string.h>

#include "support/fuzz.h"

enum { FIRST_ID = 300, LONGEST_SHORT_ENTRY = 28 * 4 };

#define FIELD(declaration, offset, size)                                                           \
    "\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:0;\n"
#define START(name, id)                                                                            \
    "name: " name "\nID: " #id "\nformat:\n" FIELD("unsigned short common_type", 0, 2)             \
        FIELD("unsigned char common_flags", 2, 1)                                                  \
            FIELD("unsigned char common_preempt_count", 3, 1) FIELD("int common_pid", 4, 4) "\n"
#define PRINT "\nprint fmt: \"%d\", __unknown_helper(REC->pid)\n"

/* clang-format off */
const char fw_test_header_page[] =
    FIELD(" u64 timestamp", 0, 8)
    FIELD(" local_t commit", 8, 8)
    FIELD(" int overwrite", 8, 1)
    FIELD(" char data", 16, 4080);

const char *const fw_test_formats[FW_TEST_FORMATS] = {
    [FW_FTRACE_SWITCH] = START("sched_switch", 300)
        FIELD("char prev_comm[16]", 8, 16)
        FIELD("pid_t prev_pid", 24, 4)
        FIELD("int prev_prio", 28, 4)
        FIELD("long prev_state", 32, 8)
        FIELD("char next_comm[TASK_COMM_LEN]", 40, 16)
        FIELD("pid_t next_pid", 56, 4)
        FIELD("void __attribute__((user)) * (*odd)(", 60, 4) PRINT,
    [FW_FTRACE_WAKING] = START("sched_waking", 301)
        FIELD("__data_loc char[] comm", 8, 4)
        FIELD("pid_t pid", 12, 4) PRINT,
    [FW_FTRACE_NEW_TASK] = START("task_newtask", 302)
        FIELD("pid_t pid", 8, 4)
        FIELD("char comm[16]", 12, 16)
        FIELD("unsigned long clone_flags", 32, 8) PRINT,
    [FW_FTRACE_RENAME] = START("task_rename", 303)
        FIELD("char oldcomm[16]", 8, 16)
        FIELD("char newcomm[16]", 24, 16) PRINT,
};
/* clang-format on */

fw_ftrace_formats *fw_test_formats_new(const char *header_page) {
    fw_error err;
    fw_ftrace_formats *formats = fw_ftrace_formats_new(header_page, &err);
    FW_REQUIRE(formats);
    for (size_t i = 0; i < FW_TEST_FORMATS; i++)
        FW_REQUIRE(fw_ftrace_formats_add_known(formats, fw_test_formats[i], &err));
    return formats;
}

void fw_put_entry_head(fw_buffer *entries, unsigned type, uint32_t delta_ns) {
    fw_put_fixed(entries, delta_ns << 5 | type, 4);
}

/* Returns the record, zeroed but for its common fields. `size` is a multiple of 4. */
static uint8_t *put_record(fw_buffer *entries, uint32_t delta_ns, fw_ftrace_kind kind, uint32_t tid,
                           size_t size) {
    fw_put_entry_head(entries, size > LONGEST_SHORT_ENTRY ? 0 : (unsigned)size / 4, delta_ns);
    if (size > LONGEST_SHORT_ENTRY)
        fw_put_fixed(entries, size + 4, 4);
    uint8_t *record = memset(fw_buffer_room(entries, size), 0, size);
    entries->size += size;
    fw_store_le(record, FIRST_ID + kind, 2);
    fw_store_le(record + 4, tid, 4);
    return record;
}

void fw_put_switch(fw_buffer *entries, uint32_t delta_ns, fw_ftrace_task from, uint64_t state,
                   fw_ftrace_task to) {
    uint8_t *record = put_record(entries, delta_ns, FW_FTRACE_SWITCH, from.tid, 64);
    memcpy(record + 8, from.comm, 16);
    fw_store_le(record + 24, from.tid, 4);
    fw_store_le(record + 32, state, 8);
    memcpy(record + 40, to.comm, 16);
    fw_store_le(record + 56, to.tid, 4);
}

/* The name is far back, which makes this an entry with a length of its own. */
void fw_put_waking(fw_buffer *entries, uint32_t delta_ns, uint32_t waker, uint8_t flags,
                   fw_ftrace_task woken) {
    uint8_t *record = put_record(entries, delta_ns, FW_FTRACE_WAKING, waker, 136);
    record[2] = flags;
    fw_store_le(record + 8, (strlen(woken.comm) + 1) << 16 | 120, 4);
    fw_store_le(record + 12, woken.tid, 4);
    memcpy(record + 120, woken.comm, 16);
}

void fw_put_new_task(fw_buffer *entries, uint32_t delta_ns, uint32_t creator, fw_ftrace_task task,
                     uint64_t clone_flags) {
    uint8_t *record = put_record(entries, delta_ns, FW_FTRACE_NEW_TASK, creator, 40);
    fw_store_le(record + 8, task.tid, 4);
    memcpy(record + 12, task.comm, 16);
    fw_store_le(record + 32, clone_flags, 8);
}

void fw_put_rename(fw_buffer *entries, uint32_t delta_ns, fw_ftrace_task task) {
    memcpy(put_record(entries, delta_ns, FW_FTRACE_RENAME, task.tid, 40) + 24, task.comm, 16);
}

void fw_make_page(fw_buffer *page, size_t long_bytes, uint64_t time_ns, const fw_buffer *entries,
                  int64_t missed) {
    /* The kernel adds its flags as an int, so the high half of the word is set too. */
    uint64_t flags = !missed ? 0 : missed < 0 ? UINT64_MAX << 31 : UINT64_MAX << 30;
    page->size = 0;
    fw_put_fixed(page, time_ns, 8);
    fw_put_fixed(page, flags | entries->size, long_bytes);
    fw_put_bytes(page, entries->data, entries->size);
    if (missed > 0)
        fw_put_fixed(page, (uint64_t)missed, long_bytes);
    while (page->size < FW_TEST_PAGE_BYTES)
        fw_put_u8(page, 0xe7);
}

void fw_make_sample_page(fw_buffer *page) {
    const fw_ftrace_task game = {500, "game"}, job = {501, "job"};
    fw_buffer entries = {0};
    fw_put_new_task(&entries, 0, game.tid, job, 0x10000);
    for (unsigned type = FW_ENTRY_PADDING; type <= FW_ENTRY_TIME_STAMP; type++) {
        fw_put_entry_head(&entries, type, 1);
        fw_put_fixed(&entries, 4, 4);
    }
    fw_put_waking(&entries, 5, game.tid, 0, job);
    fw_put_rename(&entries, 5, job);
    fw_put_switch(&entries, 5, job, 16, game);
    fw_put_new_task(&entries, 5, game.tid, job, 0);
    fw_make_page(page, 8, 1000, &entries, 3);
    page->size = 16 + entries.size + 8;
    fw_buffer_free(&entries);
}
