#include "iodemo/process/usage.h"

#include <dirent.h>
#include <sys/param.h>
#include <sys/resource.h>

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

uint64_t usage_descriptors_for(uint64_t connections)
{
    /* Two each, and for a moment a third while both sides connect. */
    return 2 * connections + MIN(connections, 128) + 64;
}

uint64_t usage_claim_descriptors(const struct settings *settings)
{
    bool client = settings_is_client(settings);
    uint64_t wanted =
        usage_descriptors_for(client ? settings->connection_count : settings->max_connections);
    struct rlimit limit = {0};

    getrlimit(RLIMIT_NOFILE, &limit);
    if (limit.rlim_max < wanted && !setrlimit(RLIMIT_NOFILE, &(struct rlimit){wanted, wanted}))
        return wanted;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    if (client && limit.rlim_cur < wanted)
        die(EXIT_USAGE, "%zu connections need %lu descriptors, and 'ulimit -n' allows %lu",
            settings->connection_count, wanted, limit.rlim_cur);
    return MIN(wanted, limit.rlim_cur);
}
