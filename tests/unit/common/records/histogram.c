#include "common/records/histogram.h"
#include "common/base/random.h"
#include "tests/lib/unit.h"

static void percentiles_are_within_the_stated_error(void **state)
{
    uint64_t random = 1;

    for (int i = 0; i < 5000; i++) {
        uint64_t ns = random_next(&random) >> (21 + random_below(&random, 43));
        struct histogram histogram = {0};

        histogram_add(&histogram, ns);
        histogram_add(&histogram, UINT64_C(1) << 50);
        assert_in_range(histogram_percentile(&histogram, 50), ns, ns + ns / 32);
        assert_int_equal(histogram_percentile(&histogram, 99), UINT64_C(1) << 50);
    }
}

static void merging_through_json_loses_nothing(void **state)
{
    struct histogram whole = {0}, merged = {0};
    uint64_t random = 2;

    for (int part = 0; part < 3; part++) {
        struct histogram piece = {0};

        for (int i = 0; i < 1000; i++) {
            uint64_t ns = random_below(&random, 1000000);

            histogram_add(&piece, ns);
            histogram_add(&whole, ns);
        }

        json_t *latency = histogram_to_json(&piece);

        assert_true(histogram_merge_json(&merged, latency));
        json_decref(latency);
    }
    assert_memory_equal(&merged, &whole, sizeof(whole));
}

static void a_bucket_out_of_range_adds_nothing(void **state)
{
    struct histogram histogram = {0};
    json_t *latency = json_pack("{s[iiii]}", "buckets", 1, 1, HISTOGRAM_BUCKETS, 1);

    assert_false(histogram_merge_json(&histogram, latency));
    assert_int_equal(histogram.count, 0);
    json_decref(latency);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(percentiles_are_within_the_stated_error),
        cmocka_unit_test(merging_through_json_loses_nothing),
        cmocka_unit_test(a_bucket_out_of_range_adds_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
