/* The simulated runtime's streams and events, and the kernel, whose threads run one by one. */
#undef NDEBUG
#include <assert.h>
#include <string.h>
#include <sys/queue.h>

#include "common/base/clock.h"
#include "common/base/random.h"
#include "iodemo/cuda/kernel.h"
#include "tests/gpu/simulated/setting.h"

struct step {
    void (*run)(const struct step *step);
    uint64_t due;
    void *to;
    const void *from;
    size_t size;
    int byte;
    unsigned jobs, blocks;
    struct kernel_batch batch;
    STAILQ_ENTRY(step) link;
};

struct simulated_stream {
    STAILQ_HEAD(, step) steps;
    uint64_t queued, done;
};

struct simulated_event {
    cudaStream_t stream;
    uint64_t after; /* so many of its steps */
};

static cudaError_t health = cudaSuccess;
static uint64_t launches, random_state;

static cudaError_t enqueue(cudaStream_t stream, struct step step)
{
    struct step *queued = malloc(sizeof(*queued));

    assert(queued);
    *queued = step;
    queued->due = clock_mono_ns() +
                  random_below(&random_state, 1000 * setting("SIMULATED_DELAY_US", 200) + 1);
    STAILQ_INSERT_TAIL(&stream->steps, queued, link);
    stream->queued++;
    return health;
}

static void advance(cudaStream_t stream, uint64_t now)
{
    for (struct step *step; (step = STAILQ_FIRST(&stream->steps)) && step->due <= now;) {
        STAILQ_REMOVE_HEAD(&stream->steps, link);
        step->run(step);
        stream->done++;
        free(step);
    }
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    *stream = calloc(1, sizeof(**stream));
    assert(*stream && flags == cudaStreamNonBlocking);
    STAILQ_INIT(&(*stream)->steps);
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    advance(stream, UINT64_MAX);
    return health;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    assert(STAILQ_EMPTY(&stream->steps));
    free(stream);
    return cudaSuccess;
}

static void run_memset(const struct step *step)
{
    memset(step->to, step->byte, step->size);
}

cudaError_t cudaMemsetAsync(void *data, int byte, size_t size, cudaStream_t stream)
{
    return enqueue(stream, (struct step){run_memset, .to = data, .size = size, .byte = byte});
}

static void run_memcpy(const struct step *step)
{
    memcpy(step->to, step->from, step->size);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, int kind, cudaStream_t stream)
{
    return enqueue(stream, (struct step){run_memcpy, .to = to, .from = from, .size = size});
}

static void run_kernel(const struct step *step)
{
    const struct kernel_batch *batch = &step->batch;
    uint64_t threads = (uint64_t)step->blocks * KERNEL_BLOCK_THREADS;

    for (unsigned row = 0; row < step->jobs; row++) {
        for (uint64_t thread = threads; thread-- > 0;) {
            uint64_t first = work_run(&batch->works[row], thread, threads);

            if (first != WORK_ALL_RIGHT) {
                batch->first_wrong[row] = work_least(batch->first_wrong[row], first);
                *batch->any_wrong = 1;
            }
        }
    }
}

static void run_into_fault(const struct step *step)
{
    health = cudaErrorLaunchFailure;
}

cudaError_t kernel_launch(const struct kernel_batch *batch, unsigned jobs, unsigned blocks_per_job,
                          cudaStream_t stream)
{
    assert(jobs && jobs <= KERNEL_MOST_JOBS && blocks_per_job);
    if (++launches == setting("SIMULATED_IDLE_LAUNCH", 0))
        return health;
    if (launches == setting("SIMULATED_DYING_LAUNCH", 0))
        return enqueue(stream, (struct step){run_into_fault});
    return enqueue(stream,
                   (struct step){run_kernel, .jobs = jobs, .blocks = blocks_per_job, *batch});
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    *event = calloc(1, sizeof(**event));
    assert(*event && flags == cudaEventDisableTiming);
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    *event = (struct simulated_event){stream, stream->queued};
    return health;
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    advance(event->stream, clock_mono_ns());
    return health == cudaSuccess && event->stream->done < event->after ? cudaErrorNotReady : health;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    free(event);
    return cudaSuccess;
}
