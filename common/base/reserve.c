#include "common/base/reserve.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

int reserve_take(const char *folder, off_t bytes)
{
    AUTO_FREE char *path = xasprintf("%s/.reserve.XXXXXX", folder);
    int fd = mkostemp(path, O_CLOEXEC);
    struct statvfs disk;

    if (fd < 0)
        return -1;
    unlink(path);
    if (!fstatvfs(fd, &disk))
        bytes = MIN(bytes, (off_t)(disk.f_bavail * disk.f_frsize / 2));
    if (!posix_fallocate(fd, 0, bytes))
        return fd;
    close(fd);
    return -1;
}

void reserve_give(int fd, off_t bytes)
{
    struct stat status;

    /* A disk hands out whole blocks. */
    if (!fstat(fd, &status) && ftruncate(fd, MAX(0, status.st_size - bytes - status.st_blksize)))
        complain("cannot give back the room that was kept: %s", strerror(errno));
}
