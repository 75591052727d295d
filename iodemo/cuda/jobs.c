#include "iodemo/cuda/jobs.h"

#include <sys/param.h>

#include "iodemo/cuda/device.h"
#include "iodemo/cuda/kernel.h"

#define LANES 4          /* a driver has 8 hardware queues by default, and UCX's copies need some */
#define MOST_BLOCKS 8192 /* in a launch: several times what any card runs at once */

/* In mapped host memory. */
struct lane_findings {
    volatile unsigned any_wrong;
    unsigned long long first_wrong[KERNEL_MOST_JOBS]; /* fetched only if any is */
};

struct lane {
    cudaStream_t stream;
    cudaEvent_t event;
    struct lane_findings *findings;
    struct kernel_batch batch;
    struct memory_job *jobs[KERNEL_MOST_JOBS];
    unsigned count; /* 0 when idle */
    bool fetching;  /* the kernel is done, and the event now stands for the findings */
};

static struct lane lanes[LANES];
static struct memory_job *queue, **queue_end = &queue;

static bool reset_first_wrong(struct lane *lane, char *why)
{
    return DEVICE_CALL(why, cudaMemsetAsync, lane->batch.first_wrong, 0xff,
                       sizeof(lane->findings->first_wrong), lane->stream);
}

static bool open_lane(struct lane *lane, char *why)
{
    void *findings, *mapped, *first_wrong;

    if (!DEVICE_CALL(why, cudaStreamCreateWithFlags, &lane->stream, cudaStreamNonBlocking) ||
        !DEVICE_CALL(why, cudaEventCreateWithFlags, &lane->event, cudaEventDisableTiming) ||
        !DEVICE_CALL(why, cudaHostAlloc, &findings, sizeof(struct lane_findings),
                     cudaHostAllocMapped) ||
        !DEVICE_CALL(why, cudaHostGetDevicePointer, &mapped, findings, 0) ||
        !DEVICE_CALL(why, cudaMalloc, &first_wrong, sizeof(lane->findings->first_wrong)))
        return false;
    lane->findings = findings;
    lane->findings->any_wrong = 0;
    lane->batch.any_wrong = &((struct lane_findings *)mapped)->any_wrong;
    lane->batch.first_wrong = first_wrong;
    return reset_first_wrong(lane, why);
}

bool jobs_open(char *why)
{
    for (struct lane *lane = lanes; lane < lanes + LANES; lane++) {
        if (!open_lane(lane, why))
            return false;
    }
    return true;
}

void jobs_close(void)
{
    for (struct lane *lane = lanes; lane < lanes + LANES; lane++) {
        cudaStreamSynchronize(lane->stream);
        cudaFree(lane->batch.first_wrong);
        cudaFreeHost(lane->findings);
        cudaEventDestroy(lane->event);
        cudaStreamDestroy(lane->stream);
    }
}

/* NOLINTNEXTLINE(readability-non-const-parameter): other back ends write to it */
enum memory_state jobs_start(struct memory_job *job, char *why)
{
    job->next = NULL;
    *queue_end = job;
    queue_end = &job->next;
    return MEMORY_BUSY;
}

/* Every row is as wide as the largest job needs, so a very large job goes alone. */
static bool launch(struct lane *lane, char *why)
{
    unsigned width = 0;

    while (queue && lane->count < KERNEL_MOST_JOBS) {
        struct work work = work_of(queue);
        unsigned wider = MAX(width, MIN(howmany(work.threads, KERNEL_BLOCK_THREADS), MOST_BLOCKS));

        if (wider * (lane->count + 1) > MOST_BLOCKS)
            break;
        width = wider;
        lane->batch.works[lane->count] = work;
        lane->jobs[lane->count++] = queue;
        queue = queue->next;
    }
    if (!queue)
        queue_end = &queue;
    return device_succeeded(kernel_launch(&lane->batch, lane->count, width, lane->stream),
                            "cudaLaunchKernel", why) &&
           DEVICE_CALL(why, cudaEventRecord, lane->event, lane->stream);
}

static bool fetch_findings(struct lane *lane, char *why)
{
    lane->fetching = true;
    lane->findings->any_wrong = 0;
    return DEVICE_CALL(why, cudaMemcpyAsync, lane->findings->first_wrong, lane->batch.first_wrong,
                       sizeof(lane->findings->first_wrong), cudaMemcpyDefault, lane->stream) &&
           reset_first_wrong(lane, why) &&
           DEVICE_CALL(why, cudaEventRecord, lane->event, lane->stream);
}

static bool collect(struct lane *lane, memory_job_handler *finished, char *why)
{
    cudaError_t status = cudaEventQuery(lane->event);

    if (status == cudaErrorNotReady)
        return true;
    if (!device_succeeded(status, "cudaEventQuery", why))
        return false;
    if (lane->findings->any_wrong)
        return fetch_findings(lane, why);
    for (unsigned i = 0; i < lane->count; i++) {
        struct memory_job *job = lane->jobs[i];

        job->first_wrong =
            lane->fetching ? MIN(lane->findings->first_wrong[i], job->size) : job->size;
        finished(job);
    }
    lane->count = 0;
    lane->fetching = false;
    return true;
}

bool jobs_poll(memory_job_handler *finished, char *why)
{
    for (struct lane *lane = lanes; lane < lanes + LANES; lane++) {
        if (lane->count && !collect(lane, finished, why))
            return false;
        if (!lane->count && queue && !launch(lane, why))
            return false;
    }
    return true;
}
