/*
 * The benchmark's baseline: a back end with the same GPU memory, which fills and checks on the CPU
 * and waits for a copy each time. It is given every other advantage: a pinned staging buffer,
 * io_demo's vector code, and no poisoning at all.
 */
#include "iodemo/cuda/device.h"
#include "iodemo/verify/pattern.h"

#define STAGING_SIZE ((size_t)4 << 20)

static void *staging;

/* NOLINTNEXTLINE(readability-non-const-parameter): other back ends write to it */
static bool baseline_open(enum memory_type *type, unsigned device, char *why)
{
    return device_open(*type, device, why) &&
           DEVICE_CALL(why, cudaHostAlloc, &staging, STAGING_SIZE, cudaHostAllocDefault);
}

static void baseline_close(void)
{
    cudaFreeHost(staging);
    device_close();
}

static bool run(struct memory_job *job, char *why)
{
    if (job->size > STAGING_SIZE)
        return device_fail(why, "the baseline takes payloads of up to %zu bytes", STAGING_SIZE);
    if (job->action == MEMORY_FILL) {
        pattern_fill(&job->pattern, staging, job->size);
        return device_copy(job->data, staging, job->size, why);
    }
    if (job->action == MEMORY_CHECK) {
        if (!device_copy(staging, job->data, job->size, why))
            return false;
        job->first_wrong = pattern_check(&job->pattern, staging, job->size);
    }
    return true;
}

static enum memory_state baseline_start(struct memory_job *job, char *why)
{
    return run(job, why) ? MEMORY_DONE : MEMORY_BROKEN;
}

__attribute__((visibility("default"))) const struct memory_backend iodemo_memory_backend = {
    .abi = MEMORY_BACKEND_ABI,
    .open = baseline_open,
    .close = baseline_close,
    .allocate = device_allocate,
    .release = device_release,
    .start = baseline_start,
    .read = device_copy,
};
