/* The modules of each process and of the kernel, and the symbols of addresses in them. */
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "formats/etw/kernel.h"

enum { LOADED = 10, MAX_MODULES = 8192, MAX_UNCLAIMED_PDBS = 4096, BUILD_ID_BYTES = 48 };
#define ALL_ALONG INT64_MIN

typedef struct fw_etw_module {
    fw_etw_image image;
    int64_t loaded_ns, unloaded_ns;
    fw_map symbols;
    char build_id[BUILD_ID_BYTES];
    char path[];
} module;

/* A merged file names a module's PDB in an event of its own, before or after the module's. */
typedef struct {
    int64_t time_ns;
    char build_id[BUILD_ID_BYTES];
} pdb;

static bool is_in_kernel(uint64_t address) {
    return address >> 63;
}

static fw_etw_space *space_of(fw_etw_kernel *kernel, uint32_t pid, uint64_t base, int64_t time_ns) {
    if (pid == FW_ETW_IDLE_PID || pid == FW_ETW_SYSTEM_PID || is_in_kernel(base))
        return &kernel->system_space;
    fw_etw_program *program = fw_etw_program_at(kernel, pid, time_ns);
    return program ? &program->space : NULL;
}

/* How many loaded modules begin at or below the address. */
static size_t count_up_to(const fw_etw_space *space, uint64_t address) {
    size_t low = 0, high = space->loaded.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (space->loaded.items[middle]->image.base <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool holds(const module *m, uint64_t address, int64_t time_ns) {
    return address - m->image.base < m->image.size && m->loaded_ns <= time_ns &&
           time_ns <= m->unloaded_ns;
}

static module *module_at(const fw_etw_space *space, uint64_t address, int64_t time_ns) {
    /* What was unloaded came first, whatever has been listed in its place since. */
    size_t place = count_up_to(space, address);
    module *found = place ? space->loaded.items[place - 1] : NULL;
    if (found && !holds(found, address, time_ns))
        found = NULL;
    for (size_t i = space->unloaded.count; i-- && space->unloaded.items[i]->unloaded_ns >= time_ns;)
        if (holds(space->unloaded.items[i], address, time_ns))
            found = space->unloaded.items[i];
    return found;
}

static void free_module(module *m) {
    fw_map_free(&m->symbols);
    free(m);
}

static void unload(fw_etw_space *space, size_t place, int64_t time_ns) {
    module **items = space->loaded.items, *m = items[place];
    memmove(items + place, items + place + 1, (--space->loaded.count - place) * sizeof(module *));
    m->unloaded_ns = time_ns;
    if (space->unloaded.count < MAX_MODULES)
        FW_PUSH(space->unloaded, m);
    else
        free_module(m);
}

static void load(fw_etw_space *space, size_t place, const fw_etw_image *image, int64_t loaded_ns) {
    size_t size = strlen(image->path) + 1;
    module *m = fw_alloc(sizeof *m + size);
    m->image = *image;
    m->image.path = memcpy(m->path, image->path, size);
    m->loaded_ns = loaded_ns;
    m->unloaded_ns = INT64_MAX;
    FW_RESERVE(space->loaded, space->loaded.count + 1);
    module **items = space->loaded.items;
    memmove(items + place + 1, items + place, (space->loaded.count++ - place) * sizeof(module *));
    items[place] = m;
    space->has_news |= loaded_ns == ALL_ALONG;
}

static void claim_pdb(fw_etw_kernel *kernel, uint32_t pid, module *m, int64_t time_ns) {
    uint64_t key = fw_hash_number(pid, m->image.base);
    pdb *named = fw_map_pointer(&kernel->pdbs, key);
    if (named && time_ns - named->time_ns < FW_MS)
        FW_TEXT_SET(m->build_id, named->build_id);
    fw_map_remove(&kernel->pdbs, key);
    free(named);
}

void fw_etw_on_image(fw_etw_kernel *kernel, const fw_etw_record *record, fw_reader *in,
                     int64_t time_ns) {
    fw_etw_image image = {0};
    image.base = fw_read_fixed(in, record->pointer_bytes);
    image.size = fw_read_fixed(in, record->pointer_bytes);
    uint32_t pid = fw_etw_read_id(in);
    image.checksum = fw_etw_read_id(in);
    image.link_time = fw_etw_read_id(in);
    fw_read_bytes(in, 20 + (size_t)record->pointer_bytes);
    image.path = fw_etw_read_name(kernel, in);
    fw_etw_space *space = in->failed ? NULL : space_of(kernel, pid, image.base, time_ns);
    if (!space)
        return;
    size_t place = count_up_to(space, image.base);
    const module *there = place ? space->loaded.items[place - 1] : NULL;
    bool is_known = there && there->image.base == image.base;
    place -= is_known;
    if (is_known && record->opcode == LOADED) {
        unload(space, place, time_ns - 1);
        is_known = false;
    }
    if (!is_known && space->loaded.count == MAX_MODULES) {
        fw_board_warn(kernel->context->board,
                      "a process has more than %d modules: the others are not named", MAX_MODULES);
        return;
    }
    if (!is_known)
        load(space, place, &image, record->opcode == LOADED ? time_ns : ALL_ALONG);
    claim_pdb(kernel, pid, space->loaded.items[place], time_ns);
    if (record->opcode == FW_ETW_ENDED)
        unload(space, place, time_ns);
}

/* The identity is written as symbol servers have it: the GUID, then the age. */
void fw_etw_on_pdb(fw_etw_kernel *kernel, const fw_etw_record *record, fw_reader *in,
                   int64_t time_ns) {
    uint64_t base = fw_read_fixed(in, record->pointer_bytes);
    uint32_t pid = fw_etw_read_id(in);
    fw_guid guid = fw_read_guid(in);
    uint32_t age = fw_etw_read_id(in);
    const fw_etw_space *space = in->failed ? NULL : space_of(kernel, pid, base, time_ns);
    if (!space)
        return;
    if (kernel->pdbs.count == MAX_UNCLAIMED_PDBS)
        fw_map_free_all(&kernel->pdbs);
    uint64_t key = fw_hash_number(pid, base);
    pdb *named = fw_map_pointer(&kernel->pdbs, key);
    if (!named)
        fw_map_set_pointer(&kernel->pdbs, key, named = fw_alloc(sizeof *named));
    named->time_ns = time_ns;
    snprintf(named->build_id, sizeof named->build_id, "%08X%04X%04X%016" PRIX64 "%X", guid.a,
             guid.b, guid.c, fw_load(guid.d, sizeof guid.d, true), age);
    module *m = module_at(space, base, time_ns);
    if (m && m->image.base == base && !*m->build_id)
        FW_TEXT_SET(m->build_id, named->build_id);
}

/* Its text is valid until the next call. */
static fw_symbol_def describe(fw_etw_kernel *kernel, const module *m, uint64_t offset,
                              bool is_caller) {
    /* With slashes, readers on any system find the file's name in it. */
    kernel->text.size = 0;
    for (const char *c = m->path; *c; c++)
        fw_put_u8(&kernel->text, *c == '\\' ? '/' : (uint8_t)*c);
    fw_symbol_def symbol = {0, NULL, fw_buffer_text(&kernel->text), m->build_id, offset};
    const fw_etw_options *options = &kernel->context->options;
    uint64_t start = offset;
    /* A call may be the last instruction of its function. */
    if (options->name_function)
        symbol.function = options->name_function(options->context, &m->image,
                                                 offset - (is_caller && offset), &start);
    if (symbol.function)
        symbol.offset = start;
    return symbol;
}

static uint32_t unplaced_symbol(fw_etw_kernel *kernel, fw_etw_program *program, uint64_t address) {
    fw_etw_space *space = program ? &program->space : &kernel->system_space;
    uint32_t id = (uint32_t)fw_map_number(&space->unplaced, address);
    if (id)
        return id;
    char name[24] = "[kernel]";
    if (program)
        snprintf(name, sizeof name, program->pid == FW_ETW_NO_ID ? "[unknown]" : "[pid %u]",
                 program->pid);
    id = fw_board_symbol(kernel->context->board,
                         &(fw_symbol_def){.module = name, .offset = address});
    fw_map_set_number(&space->unplaced, address, id);
    return id;
}

uint32_t fw_etw_symbol(fw_etw_kernel *kernel, fw_etw_program *program, uint64_t address,
                       bool is_caller, int64_t time_ns) {
    if (is_in_kernel(address))
        program = NULL;
    module *m = program ? module_at(&program->space, address, time_ns) : NULL;
    if (!m)
        m = module_at(&kernel->system_space, address, time_ns);
    if (!m)
        return unplaced_symbol(kernel, program, address);
    uint64_t offset = address - m->image.base, key = offset << 1 | is_caller;
    uint32_t id = (uint32_t)fw_map_number(&m->symbols, key);
    if (!id) {
        fw_symbol_def symbol = describe(kernel, m, offset, is_caller);
        id = fw_board_symbol(kernel->context->board, &symbol);
        fw_map_set_number(&m->symbols, key, id);
    }
    return id;
}

/* A log may list modules only at its end. Defining a symbol again changes the samples that are
 * already given. */
static void place_earlier_addresses(fw_etw_kernel *kernel, fw_etw_space *space) {
    fw_map left = {0};
    FW_MAP_EACH(slot, &space->unplaced) {
        const module *m = module_at(space, slot->key, ALL_ALONG);
        if (!m) {
            fw_map_set_number(&left, slot->key, slot->number);
            continue;
        }
        fw_definition definition = {
            FW_DEFINE_SYMBOL, .symbol = describe(kernel, m, slot->key - m->image.base, false)};
        definition.symbol.id = (uint32_t)slot->number;
        fw_sink_define(kernel->context->sink, &definition);
    }
    fw_map_free(&space->unplaced);
    space->unplaced = left;
}

void fw_etw_space_sweep(fw_etw_kernel *kernel, fw_etw_space *space, int64_t before_ns) {
    if (space->has_news)
        place_earlier_addresses(kernel, space);
    space->has_news = false;
    size_t kept = 0;
    for (size_t i = 0; i < space->unloaded.count; i++) {
        module *m = space->unloaded.items[i];
        if (m->unloaded_ns < before_ns)
            free_module(m);
        else
            space->unloaded.items[kept++] = m;
    }
    space->unloaded.count = kept;
}

void fw_etw_space_free(fw_etw_space *space) {
    for (size_t i = 0; i < space->loaded.count; i++)
        free_module(space->loaded.items[i]);
    for (size_t i = 0; i < space->unloaded.count; i++)
        free_module(space->unloaded.items[i]);
    free(space->loaded.items);
    free(space->unloaded.items);
    fw_map_free(&space->unplaced);
}
