#include "iodemo/process/usage.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "common/base/files.h"

/* Bits of an entry in the page map. */
#define PAGE_PRESENT (UINT64_C(1) << 63)
#define PAGE_OF_FILE (UINT64_C(1) << 61)
#define PAGE_EXCLUSIVE (UINT64_C(1) << 56)

/* The columns of "cpu" in /proc/stat. */
enum {
    USER,
    NICE,
    SYSTEM,
    IDLE,
    IOWAIT,
    IRQ,
    SOFTIRQ,
    STEAL,
    STAT_COLUMNS
};

/* The first numbers in a file's first line. Those that it lacks are NAN. */
static void read_numbers(const char *path, double numbers[], size_t count)
{
    struct first_line line = files_line("%s", path);
    char *at = line.text + strcspn(line.text, "0123456789"), *end;

    for (size_t i = 0; i < count; i++, at = end) {
        numbers[i] = strtod(at, &end);
        if (end == at)
            numbers[i] = NAN;
    }
}

struct cpu_times usage_cpu_times(void)
{
    double own[2], host[STAT_COLUMNS], hertz = (double)sysconf(_SC_CLK_TCK);

    read_numbers("/proc/self/schedstat", own, ARRAY_SIZE(own));
    read_numbers("/proc/stat", host, ARRAY_SIZE(host));
    /* A kernel that keeps no such account prints zeros. */
    if (!own[0] && !own[1])
        own[0] = own[1] = NAN;
    return (struct cpu_times){
        .ran = own[0] / 1e9,
        .waited = own[1] / 1e9,
        .busy = (host[USER] + host[NICE] + host[SYSTEM] + host[IRQ] + host[SOFTIRQ]) / hertz,
        .stolen = host[STEAL] / hertz,
    };
}

json_t *usage_cpu_fields(const struct cpu_times *from, const struct cpu_times *to, double seconds)
{
    json_t *fields = json_object();
    double waited = to->waited - from->waited, stolen = to->stolen - from->stolen;
    double cores_at_work = fmax(1, (to->busy - from->busy + stolen) / seconds);

    field_set_number(fields, "cpu", to->ran - from->ran);
    field_set_number(fields, "cpu_wait", isnan(waited) ? NAN : fmax(0, waited));
    field_set_number(fields, "cpu_steal", stolen / cores_at_work);
    return fields;
}

int usage_open_pages(void)
{
    return open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
}

/* Unlike mincore, this leaves out the page of zeros behind a buffer that was only ever read. */
double usage_resident_within(int pages, const void *start, size_t size)
{
    size_t page_size = getpagesize(), resident = 0;
    uint64_t entries[512];

    for (size_t page = (uintptr_t)start / page_size, left = size / page_size; left;) {
        size_t count = MIN(left, ARRAY_SIZE(entries)), length = count * sizeof(*entries);

        if (pread(pages, entries, length, (off_t)(page * sizeof(*entries))) != (ssize_t)length)
            return NAN;
        for (size_t i = 0; i < count; i++) {
            if ((entries[i] & (PAGE_PRESENT | PAGE_OF_FILE | PAGE_EXCLUSIVE)) ==
                (PAGE_PRESENT | PAGE_EXCLUSIVE))
                resident += page_size;
        }
        page += count;
        left -= count;
    }
    return (double)resident;
}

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
