#include <math.h>

#include "iodemo/process/workload.h"
#include "tests/lib/unit.h"

#define DRAWS 20000

static struct error error;

/* How many of the draws are at most `limit` bytes. All must be in the range. */
static int count_up_to(const char *sizes, uint64_t min, uint64_t max, uint64_t limit)
{
    struct workload_spec spec = {0};
    int count = 0;

    assert_true(workload_parse_sizes(sizes, &spec.sizes, &error));
    assert_int_equal(spec.sizes.max, max);

    struct workload workload = workload_start(&spec, 1);

    for (int i = 0; i < DRAWS; i++) {
        uint64_t size = workload_next(&workload).size;

        assert_in_range(size, min, max);
        count += size <= limit;
    }
    return count;
}

static void sizes_follow_their_distribution(void **state)
{
    assert_int_equal(count_up_to("4K", 4096, 4096, 4096), DRAWS);
    assert_in_range(count_up_to(":2", 1, 2, 1), 9700, 10300);
    assert_in_range(count_up_to("0:2", 1, 2, 1), 9700, 10300);
    assert_in_range(count_up_to("2049:", 2049, 4096, 3072), 9700, 10300);
    assert_in_range(count_up_to("LOG:512:512k", 512, 524288, 16384), 9700, 10300);
    assert_in_range(count_up_to("512@9, 64K:1M@1", 512, 1 << 20, 512), 17800, 18200);
}

static void bad_sizes_are_refused(void **state)
{
    static const char *const bad[] = {"",     "0",  "9:1",  "1:2:3", "4K@0",
                                      "4K@x", "2T", "log:", "-1",    "8193:"};
    struct size_mix mix;

    for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
        assert_false(workload_parse_sizes(bad[i], &mix, &error));
}

static void operations_set_the_share_of_reads(void **state)
{
    struct workload_spec spec = {0};
    int reads = 0;

    assert_false(workload_parse_operations("erase", spec.shares, &error));
    assert_true(workload_parse_operations("Read,write, write,write", spec.shares, &error));
    assert_true(workload_parse_sizes("1", &spec.sizes, &error));

    struct workload workload = workload_start(&spec, 2);

    for (int i = 0; i < DRAWS; i++)
        reads += workload_next(&workload).kind == OP_READ;
    assert_in_range(reads, 4800, 5200);
}

static void poisson_gaps_are_exponential(void **state)
{
    struct workload_spec spec = {.rate = 1000, .arrival = ARRIVAL_POISSON};
    struct workload workload = workload_start(&spec, 3);
    double sum = 0;
    int above_mean = 0;

    for (int i = 0; i < DRAWS; i++) {
        double gap = workload_gap(&workload);

        sum += gap;
        above_mean += gap > 1e6;
    }
    assert_true(fabs(sum / DRAWS - 1e6) < 2e4);
    assert_in_range(above_mean, 7100, 7600); /* 1/e */
    spec.arrival = ARRIVAL_FIXED;
    assert_true(workload_gap(&workload) == 1e6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_follow_their_distribution),
        cmocka_unit_test(bad_sizes_are_refused),
        cmocka_unit_test(operations_set_the_share_of_reads),
        cmocka_unit_test(poisson_gaps_are_exponential),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
