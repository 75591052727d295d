/* The CUDA back end, as io_demo loads it. */
#include <string.h>

#include "iodemo/cuda/device.h"
#include "iodemo/cuda/jobs.h"

#define TRIAL_SLAB ((size_t)2 << 20)
#define TRIAL_SIZE 20011 /* more than one block, and a loose end */

static bool trial_job_finished;

static void on_trial_job(struct memory_job *job)
{
    trial_job_finished = true;
}

static bool run_trial_job(struct memory_job *job, enum memory_action action, char *why)
{
    job->action = action;
    trial_job_finished = false;
    jobs_start(job, why);
    while (!trial_job_finished) {
        if (!jobs_poll(on_trial_job, why))
            return false;
    }
    return true;
}

static bool fills_and_checks(uint8_t *data, char *why)
{
    static uint8_t expected[TRIAL_SIZE], actual[TRIAL_SIZE];
    struct memory_job job = {
        .data = data,
        .size = TRIAL_SIZE,
        .pattern = {.kind = PATTERN_UNIQUE, .even = 1, .odd = 2, .step = PATTERN_UNIQUE_STEP}};
    const size_t planted = TRIAL_SIZE / 2;

    for (size_t i = 0; i < TRIAL_SIZE; i++)
        expected[i] = pattern_byte(&job.pattern, TRIAL_SIZE, i);

    const uint8_t wrong = expected[planted] ^ 1;

    if (!run_trial_job(&job, MEMORY_FILL, why) || !device_copy(actual, data, TRIAL_SIZE, why) ||
        !device_copy(data + planted, &wrong, 1, why) || !run_trial_job(&job, MEMORY_CHECK, why))
        return false;
    if (memcmp(actual, expected, TRIAL_SIZE) != 0)
        return device_fail(why, "the GPU fails its self-test: it filled a buffer wrongly");
    if (job.first_wrong != planted)
        return device_fail(why, "the GPU fails its self-test: it missed a wrong byte");
    return true;
}

/*
 * A check that finds nothing would pass every run, so one wrong byte must be found first. This also
 * loads the kernel, which would otherwise stall the first operation, or fail it on an unknown card.
 */
static bool passes_self_test(char *why)
{
    uint8_t *slab = device_allocate(TRIAL_SLAB, why);

    if (!slab)
        return false;

    bool passed = fills_and_checks(slab, why);

    device_release(slab, TRIAL_SLAB);
    return passed;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): other back ends write to it */
static bool cuda_open(enum memory_type *type, unsigned device, char *why)
{
    return device_open(*type, device, why) && jobs_open(why) && passes_self_test(why);
}

static void cuda_close(void)
{
    jobs_close();
    device_close();
}

__attribute__((visibility("default"))) const struct memory_backend iodemo_memory_backend = {
    .abi = MEMORY_BACKEND_ABI,
    .open = cuda_open,
    .close = cuda_close,
    .allocate = device_allocate,
    .release = device_release,
    .start = jobs_start,
    .poll = jobs_poll,
    .read = device_copy,
};
