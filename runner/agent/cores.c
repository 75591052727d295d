#include "runner/agent/cores.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "common/base/files.h"
#include "common/base/text.h"
#include "runner/store/store.h"

#define CHUNK (1 << 20)

static uint64_t kept_bytes;

bool cores_allow(const char *scratch, uint64_t limit, struct error *error)
{
    AUTO_FREE char *folder = xasprintf("%s/%d", scratch, getpid());
    struct rlimit most = {0};

    /* The kernel cuts a larger one off there. */
    getrlimit(RLIMIT_CORE, &most);
    most.rlim_cur = limit < most.rlim_max ? limit : most.rlim_max;
    return (!setrlimit(RLIMIT_CORE, &most) && !mkdir(folder, 0700) && !chdir(folder)) ||
           error_set(error, "cannot make %s for its core file: %s", folder, strerror(errno));
}

void cores_collect(const char *scratch, const char *name, pid_t pid, uint64_t limit)
{
    AUTO_FREE char *folder = xasprintf("%s/%d", scratch, pid);
    AUTO_FREE char *kept = xasprintf("%s/%s.%d.core", scratch, name, pid);
    AUTO_STRLIST names = {0};
    struct stat status;

    files_list(&names, "%s", folder);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = xasprintf("%s/%s", folder, names.items[i]);

        /* Its name is the host's choice. Holes in it do not count, as they do not for the kernel.
         */
        if (strncmp(files_line("%s", path).text, "\177ELF", 4) != 0 || stat(path, &status))
            continue;

        uint64_t size = (uint64_t)fmin((double)status.st_blocks * 512, (double)limit);

        if (kept_bytes + size <= limit && !rename(path, kept))
            kept_bytes += size;
        else
            unlink(path);
    }
    rmdir(folder);
}

static void compress_file(const char *path, void (*meanwhile)(void))
{
    AUTO_FREE char *data = xcalloc(CHUNK, 1);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct store store;

    if (store_open(&store, path, true))
        gzsetparams(store.gzip, Z_BEST_SPEED, Z_DEFAULT_STRATEGY);
    for (ssize_t length; store.open && (length = read(fd, data, CHUNK)) > 0; meanwhile())
        store_write(&store, data, length);
    store_close(&store);
    close(fd);
    unlink(path);
}

void cores_compress(const char *scratch, void (*meanwhile)(void))
{
    AUTO_STRLIST names = {0};

    files_list(&names, "%s", scratch);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = xasprintf("%s/%s", scratch, names.items[i]);

        if (text_ends(text_of(path), ".core"))
            compress_file(path, meanwhile);
    }
}
