#include "symbols/binary.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include "base/reader.h"
#include "base/system.h"
#include "base/text.h"

enum { MAX_BUILD_ID_BYTES = 64, SMALLEST_PAGE_BYTES = 4096 };

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the C++ ABI's name, which has no C header. */
char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

typedef struct {
    uint64_t start, size;
    const char *name;
    size_t rank; /* Of the names of one function, the lowest is shown. */
} function;

struct fw_binary {
    char *path;
    Elf *elf, *debug_elf;
    char build_id[2 * MAX_BUILD_ID_BYTES + 1];
    fw_binary_layout layout;
    FW_ARRAY(GElf_Phdr) code;
    GElf_Phdr frame_index; /* .eh_frame_hdr */
    /* These are read when they are first needed. */
    bool has_functions, has_rules;
    FW_ARRAY(function) functions;
    Dwarf_CFI *rules;
};

static Elf *open_elf(int fd) {
    if (fd < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header) || (header.e_type != ET_EXEC && header.e_type != ET_DYN) ||
        elf_cntl(elf, ELF_C_FDREAD) != 0) {
        elf_end(elf);
        elf = NULL;
    }
    close(fd);
    return elf;
}

static void read_segments(fw_binary *binary) {
    fw_binary_layout *layout = &binary->layout;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++) {
        if (segment.p_type == PT_GNU_EH_FRAME)
            binary->frame_index = segment;
        if (segment.p_type != PT_LOAD)
            continue;
        if (!layout->high)
            layout->low = segment.p_vaddr & -segment.p_align;
        layout->high = FW_MAX(layout->high, segment.p_vaddr + segment.p_memsz);
        if (segment.p_flags & PF_X)
            FW_PUSH(binary->code, segment);
    }
}

fw_binary *fw_binary_open(int fd, const char *path) {
    fw_binary *binary = fw_alloc(sizeof *binary);
    binary->path = fw_copy_text(path);
    binary->layout.identity = fw_random_id();
    binary->elf = open_elf(fd);
    if (!binary->elf)
        return binary;
    binary->layout.word_bytes = gelf_getclass(binary->elf) == ELFCLASS32 ? 4 : 8;
    read_segments(binary);
    const void *id;
    ssize_t size = dwelf_elf_gnu_build_id(binary->elf, &id);
    if (size > 0 && size <= MAX_BUILD_ID_BYTES)
        fw_hex(binary->build_id, id, (size_t)size);
    return binary;
}

void fw_binary_close(fw_binary *binary) {
    if (!binary)
        return;
    if (binary->rules)
        dwarf_cfi_end(binary->rules);
    elf_end(binary->elf);
    elf_end(binary->debug_elf);
    free(binary->code.items);
    free(binary->functions.items);
    free(binary->path);
    free(binary);
}

const char *fw_binary_path(const fw_binary *binary) {
    return binary->path;
}

const char *fw_binary_build_id(const fw_binary *binary) {
    return binary->build_id;
}

const fw_binary_layout *fw_binary_layout_of(const fw_binary *binary) {
    return &binary->layout;
}

struct Elf *fw_binary_share(fw_binary *binary) {
    return elf_begin(-1, ELF_C_READ_MMAP, binary->elf);
}

static Elf_Scn *section_of_type(Elf *elf, GElf_Word type, GElf_Shdr *header) {
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type == type)
            return section;
    return NULL;
}

bool fw_binary_has_all_names(const fw_binary *binary) {
    return section_of_type(binary->elf, SHT_SYMTAB, &(GElf_Shdr){0}) != NULL;
}

static void add_functions(fw_binary *binary, Elf *elf, GElf_Word table) {
    GElf_Shdr header = {0};
    Elf_Data *data = elf_getdata(section_of_type(elf, table, &header), NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF ||
            !symbol.st_size)
            continue;
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (name && *name)
            FW_PUSH(binary->functions, (function){symbol.st_value, symbol.st_size, name,
                                                  2 * strspn(name, "_") +
                                                      (GELF_ST_BIND(symbol.st_info) == STB_LOCAL)});
    }
}

static int by_start(const void *first, const void *second) {
    const function *a = first, *b = second;
    if (a->start != b->start)
        return FW_ORDER(a->start, b->start);
    /* A search finds the last. */
    return a->rank != b->rank ? FW_ORDER(b->rank, a->rank) : strcmp(b->name, a->name);
}

/* Where a distribution's debug packages put their files. */
static Elf *open_debug_package(const char *build_id) {
    char *path = fw_format("/usr/lib/debug/.build-id/%.2s/%s.debug", build_id, build_id + 2);
    Elf *elf = open_elf(open(path, O_RDONLY | O_CLOEXEC));
    free(path);
    return elf;
}

static const function *function_at(fw_binary *binary, uint64_t address) {
    if (!binary->has_functions) {
        binary->has_functions = true;
        if (*binary->build_id && !fw_binary_has_all_names(binary))
            binary->debug_elf = open_debug_package(binary->build_id);
        add_functions(binary, binary->debug_elf ? binary->debug_elf : binary->elf, SHT_SYMTAB);
        add_functions(binary, binary->elf, SHT_DYNSYM);
        FW_SORT(binary->functions, by_start);
    }
    size_t after = 0;
    for (size_t high = binary->functions.count; after < high;) {
        size_t middle = after + (high - after) / 2;
        if (binary->functions.items[middle].start <= address)
            after = middle + 1;
        else
            high = middle;
    }
    const function *found = after ? &binary->functions.items[after - 1] : NULL;
    return found && address - found->start < found->size ? found : NULL;
}

/* How to find the caller from this address. The caller frees it. NULL if there is no rule. */
static Dwarf_Frame *rule_at(fw_binary *binary, uint64_t address) {
    if (!binary->has_rules && binary->elf)
        binary->rules = dwarf_getcfi_elf(binary->elf);
    binary->has_rules = true;
    Dwarf_Frame *rule;
    return binary->rules && dwarf_cfi_addrframe(binary->rules, address, &rule) == 0 ? rule : NULL;
}

/* A stripped file still lists where its functions begin, for exceptions' sake, in a sorted table
 * that libdw searches but does not show. Every linker writes it in this one encoding. */
static uint64_t unnamed_start(fw_binary *binary, uint64_t address) {
    static const uint8_t encoding[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                       DW_EH_PE_datarel | DW_EH_PE_sdata4};
    enum { ROW_BYTES = 8 };
    Dwarf_Frame *rule = rule_at(binary, address);
    if (!rule)
        return address;
    free(rule);
    size_t size = 0;
    const char *bytes = elf_rawfile(binary->elf, &size);
    fw_reader file = fw_reader_of(bytes, size);
    fw_read_bytes(&file, binary->frame_index.p_offset);
    if (!fw_reader_starts_with(&file, encoding, sizeof encoding))
        return address;
    fw_read_bytes(&file, sizeof encoding + 4);
    size_t count = fw_read_fixed(&file, 4);
    const uint8_t *rows = fw_read_bytes(&file, count * ROW_BYTES);
    uint64_t found = address;
    for (size_t low = 0, high = rows ? count : 0; low < high;) {
        size_t middle = low + (high - low) / 2;
        uint64_t start =
            binary->frame_index.p_vaddr + (int32_t)fw_load_le(rows + middle * ROW_BYTES, 4);
        if (start <= address) {
            found = start;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

char *fw_binary_function(fw_binary *binary, uint64_t address, uint64_t *start) {
    const function *found = function_at(binary, address);
    *start = found ? found->start : unnamed_start(binary, address);
    if (!found)
        return NULL;
    /* Without the check, a C function `f` would be the type `float`. */
    char *plain =
        fw_starts_with(found->name, "_Z") ? __cxa_demangle(found->name, NULL, NULL, NULL) : NULL;
    return plain ? plain : fw_copy_text(found->name);
}

uint64_t fw_binary_address_of(const fw_binary *binary, uint64_t file_offset) {
    for (size_t i = 0; i < binary->code.count; i++) {
        const GElf_Phdr *segment = &binary->code.items[i];
        uint64_t first = segment->p_offset & -FW_MAX(segment->p_align, SMALLEST_PAGE_BYTES);
        if (file_offset >= first && file_offset < segment->p_offset + segment->p_filesz)
            return file_offset - segment->p_offset + segment->p_vaddr;
    }
    return file_offset;
}

bool fw_binary_is_outermost(fw_binary *binary, uint64_t address) {
    Dwarf_Frame *rule = rule_at(binary, address);
    Dwarf_Op space[3], *steps = NULL;
    size_t count = 0;
    /* No steps, in our own space, is how libdw says that the return address is undefined. */
    bool is_outermost = rule &&
                        dwarf_frame_register(rule, dwarf_frame_info(rule, NULL, NULL, NULL), space,
                                             &steps, &count) == 0 &&
                        !count && steps == space;
    free(rule);
    return is_outermost;
}
