#include "sources/probes/exports.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "system/errand.h"

/* Vulkan follows OpenGL, which Zink turns into Vulkan on a thread of its own. */
const char *const fw_present_names[FW_PRESENT_KINDS] = {
    "SDL_GL_SwapWindow",
    "SDL_RenderPresent",
    "glXSwapBuffers",
    "eglSwapBuffers",
    [FW_PRESENT_VULKAN] = "vkQueuePresentKHR",
    "SDL_UpdateWindowSurface",
    "SDL_UpdateWindowSurfaceRects",
    "SDL_GL_SwapBuffers",
    "SDL_Flip",
};

static uint64_t file_offset(Elf *elf, uint64_t address) {
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
            return address - segment.p_vaddr + segment.p_offset;
    return 0;
}

static void search_symbols(Elf *elf, Elf_Scn *section, size_t strings, fw_exports *found) {
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF)
            continue;
        const char *name = elf_strptr(elf, strings, symbol.st_name);
        for (size_t kind = 0; name && kind < FW_PRESENT_KINDS; kind++)
            if (strcmp(name, fw_present_names[kind]) == 0)
                found->offsets[kind] = file_offset(elf, symbol.st_value);
    }
}

static bool is_small(Elf_Scn *section) {
    GElf_Shdr header;
    return section && gelf_getshdr(section, &header) && header.sh_size <= 16 * FW_MIB;
}

static void search_file(int fd, fw_exports *found) {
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

/* In the child. The game chose the path, so it is opened only once it is known to be a plain file.
 * A replaced file's path ends in " (deleted)", and so fails rather than misleads. */
static bool search_place(const void *path, int place, void *found) {
    place = place >= 0 ? place : open(path, O_PATH | O_CLOEXEC);
    struct stat status;
    if (place < 0 || fstat(place, &status) != 0)
        return false;
    if (!S_ISREG(status.st_mode))
        return true;
    int fd = fw_open_place(place);
    if (fd >= 0)
        search_file(fd, found);
    return fd >= 0;
}

bool fw_read_exports(uint32_t pid, const fw_area *area, fw_exports *found) {
    *found = (fw_exports){0};
    int place = fw_area_place(pid, area);
    char *path = fw_format("/proc/%u/root%s", pid, area->path);
    bool ok = fw_errand_run(&(fw_errand){pid, place, search_place, path, found, sizeof *found});
    int cause = errno;
    free(path);
    if (place >= 0)
        close(place);
    errno = cause;
    return ok;
}
