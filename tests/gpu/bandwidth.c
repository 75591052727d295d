/*
 * bandwidth MIB: prints the best rates, in GB/s, at which the back end that it is linked with
 * copies, fills and checks a buffer of that size. A copy counts the bytes read and the bytes
 * written.
 */
#include <stdlib.h>

#include "common/base/clock.h"
#include "iodemo/cuda/device.h"
#include "iodemo/verify/pattern.h"

#define ROUNDS 10

extern const struct memory_backend iodemo_memory_backend;

static char why[MEMORY_WHY_SIZE];
static bool finished;

static void need(bool succeeded)
{
    if (!succeeded) {
        fprintf(stderr, "bandwidth: %s\n", why);
        exit(EXIT_FAIL);
    }
}

static void on_finished(struct memory_job *job)
{
    finished = true;
}

/* Runs the job, or with a source, copies that to the job's memory. */
static double best_rate(struct memory_job job, const void *source)
{
    double best = 0;

    for (int round = 0; round < ROUNDS; round++) {
        double started = clock_mono();

        if (source) {
            need(device_copy(job.data, source, job.size, why));
        } else {
            need(iodemo_memory_backend.start(&job, why) == MEMORY_BUSY);
            for (finished = false; !finished;)
                need(iodemo_memory_backend.poll(on_finished, why));
        }

        double rate = (source ? 2 : 1) * (double)job.size / (clock_mono() - started) / 1e9;

        best = rate > best ? rate : best;
        if (job.action == MEMORY_CHECK)
            need(job.first_wrong == job.size || device_fail(why, "a check found a wrong byte"));
    }
    return best;
}

int main(int argc, char **argv)
{
    size_t size = argc == 2 ? strtoull(argv[1], NULL, 10) << 20 : 0;
    enum memory_type type = MEMORY_CUDA;
    const struct pattern patterns[] = {pattern_unique((struct pattern_owner){1, 2}),
                                       pattern_stock(1, 2, PATTERN_NO_CHUNKS)};

    need(size || device_fail(why, "give a size in MiB"));
    need(iodemo_memory_backend.open(&type, 0, why));

    void *source = device_allocate(size, why), *data = source ? device_allocate(size, why) : NULL;

    need(data);
    printf("copy %.3f\n", best_rate((struct memory_job){.data = data, size}, source));
    for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
        const char *name = patterns[i].kind == PATTERN_STOCK ? "stock" : "unique";

        printf("fill-%s %.3f\n", name,
               best_rate((struct memory_job){MEMORY_FILL, data, size, patterns[i]}, NULL));
        printf("verify-%s %.3f\n", name,
               best_rate((struct memory_job){MEMORY_CHECK, data, size, patterns[i]}, NULL));
    }
    device_release(data, size);
    device_release(source, size);
    iodemo_memory_backend.close();
    return EXIT_PASS;
}
