#include "sources/probes/presents.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "system/process.h"

static const char *const names[FW_PRESENT_KINDS] = {
    "SDL_GL_SwapWindow",       "SDL_RenderPresent",
    "glXSwapBuffers",          "eglSwapBuffers",
    "SDL_UpdateWindowSurface", "SDL_UpdateWindowSurfaceRects",
    "SDL_GL_SwapBuffers",      "SDL_Flip",
};

/* A function that two of them have is taken from the earlier: every GLX game passes through
 * libGLX, but not every one through libGL. The program itself comes last. */
static const char *const libraries[] = {"libSDL", "libGLX.so", "libEGL.so", "libGL.so"};

typedef struct {
    uint64_t start, end, offset, inode;
    const char *path;
} mapping;

typedef struct {
    uint64_t offsets[FW_PRESENT_KINDS]; /* In the file; 0 for none. */
} file_presents;

static uint64_t file_offset(Elf *elf, uint64_t address) {
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
            return address - segment.p_vaddr + segment.p_offset;
    return 0;
}

static void search_symbols(Elf *elf, Elf_Scn *section, size_t strings, file_presents *found) {
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF)
            continue;
        const char *name = elf_strptr(elf, strings, symbol.st_name);
        for (size_t kind = 0; name && kind < FW_PRESENT_KINDS; kind++)
            if (strcmp(name, names[kind]) == 0)
                found->offsets[kind] = file_offset(elf, symbol.st_value);
    }
}

static bool is_small(Elf_Scn *section) {
    GElf_Shdr header;
    return section && gelf_getshdr(section, &header) && header.sh_size <= 16 * FW_MIB;
}

static void search_file(int fd, file_presents *found) {
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) &&
            (header.sh_type == SHT_DYNSYM || header.sh_type == SHT_SYMTAB) && is_small(section) &&
            is_small(elf_getscn(elf, header.sh_link)))
            search_symbols(elf, section, header.sh_link, found);
    elf_end(elf);
}

/* Takes `path`. The game chose it, so it is opened only once it is known to be a plain file. */
static int open_plain_file(char *path) {
    int place = open(path, O_PATH | O_CLOEXEC), fd = -1;
    free(path);
    if (place < 0)
        return -1;
    struct stat status;
    if (fstat(place, &status) == 0 && S_ISREG(status.st_mode)) {
        path = fw_format("/proc/self/fd/%d", place);
        fd = open(path, O_RDONLY | O_CLOEXEC);
        free(path);
    }
    close(place);
    return fd;
}

/* map_files gives the very file that is mapped, even after an update replaced it, but needs root.
 * For others a replaced file's path ends in " (deleted)", and so fails rather than misleads. */
static int open_mapped(uint32_t pid, const mapping *map) {
    int fd = open_plain_file(
        fw_format("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, pid, map->start, map->end));
    return fd >= 0 ? fd : open_plain_file(fw_format("/proc/%u/root%s", pid, map->path));
}

static const file_presents *presents_in(uint32_t pid, const mapping *map, fw_map *cache) {
    uint64_t key = fw_hash_text(map->inode, map->path);
    file_presents *found = fw_map_pointer(cache, key);
    if (found)
        return found;
    found = fw_alloc(sizeof *found);
    fw_map_set_pointer(cache, key, found);
    int fd = open_mapped(pid, map);
    if (fd >= 0) {
        search_file(fd, found);
        close(fd);
    }
    return found;
}

/* START-END PERMISSIONS OFFSET DEVICE INODE PATH; true for a file's code. */
static bool parse_mapping(char *line, mapping *map) {
    map->start = strtoull(line, &line, 16);
    map->end = strtoull(line + (*line == '-'), &line, 16);
    if (strlen(line) < 6 || line[3] != 'x')
        return false;
    map->offset = strtoull(line + 5, &line, 16);
    line += strspn(line, " ");
    map->inode = strtoull(line + strcspn(line, " "), &line, 10);
    map->path = line + strspn(line, " ");
    return map->path[0] == '/';
}

/* Lower is better; SIZE_MAX for a file that is not searched. */
static size_t rank_of(const mapping *map, const char *program) {
    for (size_t i = 0; i < FW_COUNT(libraries); i++)
        if (fw_starts_with(fw_base_name(map->path), libraries[i]))
            return i;
    return strcmp(map->path, program) == 0 ? FW_COUNT(libraries) : SIZE_MAX;
}

bool fw_find_presents(uint32_t pid, fw_map *cache, fw_presents *found) {
    *found = (fw_presents){0};
    char program[4096] = {0}, *link = fw_format("/proc/%u/exe", pid);
    (void)!readlink(link, program, sizeof program - 1);
    free(link);
    fw_buffer maps = {0};
    bool ok = fw_proc_read(pid, "maps", &maps);
    int cause = errno;
    size_t ranks[FW_PRESENT_KINDS] = {0};
    char *rest = (char *)fw_buffer_text(&maps);
    for (char *line; (line = strsep(&rest, "\n"));) {
        mapping map;
        size_t rank = parse_mapping(line, &map) ? rank_of(&map, program) : SIZE_MAX;
        const file_presents *file = rank == SIZE_MAX ? NULL : presents_in(pid, &map, cache);
        for (size_t kind = 0; file && kind < FW_PRESENT_KINDS; kind++) {
            uint64_t inside = file->offsets[kind] - map.offset;
            if (file->offsets[kind] && inside < map.end - map.start &&
                (!found->items[kind].name || rank < ranks[kind])) {
                found->items[kind] = (fw_present){names[kind], map.start + inside};
                ranks[kind] = rank;
            }
        }
    }
    fw_buffer_free(&maps);
    errno = cause;
    return ok;
}
