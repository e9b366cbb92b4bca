#include "sources/sampling/files.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

static const char vdso[] = "[vdso]";

/* Takes `path`. Unless `inode` is 0, it must be that file. */
static int open_plain(char *path, uint64_t inode) {
    int place = open(path, O_PATH | O_CLOEXEC);
    free(path);
    struct stat status;
    if (place >= 0 && inode && (fstat(place, &status) != 0 || status.st_ino != inode)) {
        close(place);
        return -1;
    }
    return fw_open_place(place);
}

static int find_file(uint32_t tid, const fw_area *mapping) {
    int fd = open_plain(fw_format("/proc/%u/root%s", tid, mapping->path), mapping->inode);
    if (fd < 0) /* The thread has ended, or the path is from our own root. */
        fd = open_plain(fw_copy_text(mapping->path), mapping->inode);
    if (fd < 0) /* The game has been built again since it started. */
        fd = open_plain(fw_format("/proc/%u/exe", tid), mapping->inode);
    if (fd < 0) /* On an overlay, a mapping can show the inode of the layer below. */
        fd = open_plain(fw_format("/proc/%u/root%s", tid, mapping->path), 0);
    return fd;
}

/* Every process of our word size has the same one, and only they have it above 4 GiB. */
static int copy_vdso(const fw_area *mapping) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the system gives the address as a number. */
    const void *ours = (const void *)getauxval(AT_SYSINFO_EHDR);
    int fd = ours && mapping->start > UINT32_MAX ? memfd_create(vdso, MFD_CLOEXEC) : -1;
    if (fd >= 0)
        fw_write_all(fd, ours, mapping->end - mapping->start);
    return fd;
}

static uint64_t key_of_file(int fd, const char *path) {
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return fw_hash_text(0, path);
    uint64_t key = fw_hash_number(fw_hash_number(status.st_dev, status.st_ino), status.st_size);
    return fw_hash_number(fw_hash_number(key, status.st_mtim.tv_sec), status.st_mtim.tv_nsec);
}

fw_binary *fw_binary_of_mapping(fw_map *binaries, uint32_t tid, const fw_area *mapping,
                                int given_fd) {
    bool is_vdso = strcmp(mapping->path, vdso) == 0;
    if (given_fd < 0 && !is_vdso && !fw_mapping_is_of_file(mapping))
        return NULL;
    int fd = given_fd >= 0 || is_vdso ? given_fd : find_file(tid, mapping);
    uint64_t key = is_vdso ? mapping->start > UINT32_MAX : key_of_file(fd, mapping->path);
    fw_binary *binary = fw_map_pointer(binaries, key);
    if (binary) {
        if (fd >= 0)
            close(fd);
        return binary;
    }
    char *path = fw_format("%.*s", (int)fw_mapping_path_length(mapping), mapping->path);
    binary = fw_binary_open(is_vdso ? copy_vdso(mapping) : fd, path);
    fw_map_set_pointer(binaries, key, binary);
    free(path);
    return binary;
}
