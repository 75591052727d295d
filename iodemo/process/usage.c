#include "iodemo/process/usage.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/base/files.h"

uint64_t usage_resident_bytes(void)
{
    struct first_line pages = files_line("/proc/self/statm");
    const char *resident = pages.text + strcspn(pages.text, " ");

    return strtoull(resident, NULL, 10) * getpagesize();
}

uint64_t usage_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    uint64_t count = 0;

    if (!folder)
        return 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count - 3; /* ".", ".." and the folder's own */
}

uint64_t usage_raise_descriptor_limit(uint64_t wanted)
{
    struct rlimit limit = {0};

    getrlimit(RLIMIT_NOFILE, &limit);
    if (limit.rlim_max < wanted && !setrlimit(RLIMIT_NOFILE, &(struct rlimit){wanted, wanted}))
        return wanted;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur;
}
