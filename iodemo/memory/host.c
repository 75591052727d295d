/* The back end for host memory, whose jobs are done when they start. */
#include <sys/mman.h>

#include "iodemo/memory/memory.h"
#include "iodemo/verify/pattern.h"

#define HUGE_PAGE ((size_t)2 << 20)

/* Aligned for huge pages, which make the kernel's copies and a NIC's registrations cheaper. */
static void *host_allocate(size_t size, char *why)
{
    char *area =
        mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (area == MAP_FAILED) {
        snprintf(why, MEMORY_WHY_SIZE, "out of memory: cannot map %zu bytes: %s", size,
                 strerror(errno));
        return NULL;
    }

    size_t before = -(uintptr_t)area % HUGE_PAGE;

    if (before)
        munmap(area, before);
    munmap(area + before + size, HUGE_PAGE - before);
    madvise(area + before, size, MADV_HUGEPAGE);
    return area + before;
}

static void host_release(void *slab, size_t size)
{
    munmap(slab, size);
}

static void host_discard(void *data, size_t size)
{
    if (size < (size_t)getpagesize())
        return;
    /* Or the kernel would fill the hole again, to make a huge page. */
    madvise(data, size, MADV_NOHUGEPAGE);
    madvise(data, size, MADV_DONTNEED);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): other back ends write to it */
static enum memory_state host_start(struct memory_job *job, char *why)
{
    switch (job->action) {
    case MEMORY_FILL:
        pattern_fill(&job->pattern, job->data, job->size);
        break;
    case MEMORY_CHECK:
        job->first_wrong = pattern_check(&job->pattern, job->data, job->size);
        break;
    case MEMORY_SPOIL:
        pattern_spoil(job->data, job->size, job->stride);
        break;
    }
    return MEMORY_DONE;
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
static bool host_read(void *to, const void *data, size_t size, char *why)
{
    memcpy(to, data, size);
    return true;
}

/* It has nothing to open or close. */
const struct memory_backend memory_host = {
    .abi = MEMORY_BACKEND_ABI,
    .allocate = host_allocate,
    .release = host_release,
    .discard = host_discard,
    .start = host_start,
    .read = host_read,
};
