/* Leaks against warm-up and noise, and sharp changes in a long run. */
#include "tests/lib/unit.h"

#include "analyzer/model/resources.h"
#include "common/base/random.h"

#define MIB 1048576.0
#define WEEK (7 * 86400)

/* MiB at a time, in a run of that length. */
typedef double shape(double time, double length);

static bool finds_leak(const struct growth *growth)
{
    static const struct resources exact;
    struct tolerance tolerance = resources_tolerance(&exact, RESOURCE_MEMORY);
    struct rise leak;

    tolerance.total = 4 * MIB;
    return growth_find_leak(growth, &tolerance, &leak);
}

/* One reading a second, with up to that many MiB that come and go. */
static bool leaks(uint64_t length, shape *level, uint64_t noise, uint64_t seed)
{
    struct growth growth = {0};

    for (uint64_t second = 1; second <= length; second++) {
        double time = (double)second, passing = (double)random_below(&seed, noise + 1);

        growth_add(&growth,
                   (struct reading){.at = {time, 1000 * time},
                                    .value = (8 + level(time, (double)length) + passing) * MIB});
    }
    return finds_leak(&growth);
}

static double flat(double time, double length)
{
    return 0;
}

static double warming_up(double time, double length)
{
    return 60 * (1 - exp(-4 * time / length));
}

static double cache_fills(double time, double length)
{
    return 200 * fmin(time / length, 0.7);
}

static double ends_at_a_gigabyte(double time, double length)
{
    return 1024 * fmin(time / length, 0.6) / 0.6;
}

static double two_late_steps(double time, double length)
{
    return (time > length - 3 ? 30 : 0) + (time > length - 1 ? 30 : 0);
}

static double steady(double time, double length)
{
    return 40 * time / length;
}

static double late(double time, double length)
{
    return 3 * fmax(0, time - (length - 4));
}

static double warm_then_steady(double time, double length)
{
    return 100 * fmin(time / 3, 1) + 2 * time;
}

static void warm_up_and_noise_are_no_leak(void **state)
{
    for (uint64_t seed = 0; seed < 300; seed++) {
        assert_false(leaks(10 + seed % 20, flat, 6, seed));
        assert_false(leaks(10 + seed, warming_up, 1, seed));
        assert_false(leaks(10 + seed, cache_fills, 1, seed));
        assert_false(leaks(10 + seed, two_late_steps, 1, seed));
    }
}

static void a_leak_shows_whenever_it_begins(void **state)
{
    for (uint64_t seed = 0; seed < 300; seed++) {
        assert_true(leaks(10 + 3 * seed, steady, 4, seed));
        assert_true(leaks(8 + 3 * seed, late, 0, seed));
        assert_true(leaks(10 + seed, ends_at_a_gigabyte, 1, seed));
        assert_true(leaks(16 + seed, warm_then_steady, 1, seed));
    }
}

static double slow(double time, double length)
{
    return time / 3600;
}

static void a_week_is_judged_in_the_same_memory(void **state)
{
    assert_true(leaks(WEEK, slow, 2, 1));
    assert_true(leaks(WEEK, late, 0, 1));
    assert_false(leaks(WEEK, flat, 6, 1));
    assert_false(leaks(WEEK, cache_fills, 2, 1));
}

static bool leaks_with_connections(double each)
{
    struct growth growth = {0};

    for (int second = 1; second <= 10; second++)
        growth_add(&growth, (struct reading){.at = {second},
                                             .connections = 100 * second,
                                             .value = 100 * second * each});
    return finds_leak(&growth);
}

static void new_connections_may_take_their_share(void **state)
{
    assert_false(leaks_with_connections(200 << 10));
    assert_true(leaks_with_connections(400 << 10));
}

static void a_leak_shows_against_operations_as_traffic_slows(void **state)
{
    struct growth growth = {0};
    double ops = 0;

    for (int second = 1; second <= 8; second++) {
        ops += 1e6 / (second * second);
        growth_add(&growth, (struct reading){.at = {second, ops}, .value = 100 * ops});
    }
    assert_true(finds_leak(&growth));
}

static void a_sharp_change_keeps_its_time_through_a_week(void **state)
{
    struct spell spells[48];
    size_t count = 0;
    uint64_t seed = 1;

    for (int second = 0; second < WEEK; second++) {
        double ops = second >= 300000 && second < 300060 ? 10 : 700 + random_below(&seed, 600);

        /* Far more brief dips than there is room for. */
        if (second % 1000 == 500)
            ops = 10;
        spells_add(spells, &count, ARRAY_SIZE(spells),
                   (struct spell){.from = second,
                                  .to = second + 1,
                                  .seconds = 1,
                                  .reports = 1,
                                  .level = log(ops),
                                  .ops = ops});
    }
    assert_true(spells_between(spells, count, 300000, 300060).ops == 600);
    assert_true(fabs(spells_between(spells, count, 0, WEEK).seconds - WEEK) < 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(warm_up_and_noise_are_no_leak),
        cmocka_unit_test(a_leak_shows_whenever_it_begins),
        cmocka_unit_test(a_week_is_judged_in_the_same_memory),
        cmocka_unit_test(new_connections_may_take_their_share),
        cmocka_unit_test(a_leak_shows_against_operations_as_traffic_slows),
        cmocka_unit_test(a_sharp_change_keeps_its_time_through_a_week),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
