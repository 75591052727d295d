#include <math.h>

#include "common/options/units.h"
#include "tests/lib/unit.h"

static struct error error;

static void sizes(void **state)
{
    static const struct {
        const char *text;
        uint64_t bytes;
    } good[] = {{"4096", 4096},     {"0x100", 256}, {"010", 10},       {" 64k ", 65536},
                {"2 MiB", 2 << 20}, {"7B", 7},      {"1T", 1ULL << 40}};
    static const char *const bad[] = {"", "-1", "1.5K", "4x", "K", "16777216T", "inf", "1 2"};
    uint64_t bytes;

    for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
        assert_true(units_parse_size(good[i].text, &bytes, &error));
        assert_int_equal(bytes, good[i].bytes);
    }
    for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
        assert_false(units_parse_size(bad[i], &bytes, &error));
}

static void times(void **state)
{
    static const char *const bad[] = {"", "-1", "nan", "1e999", "5 parsecs", ".", "1,5"};
    double seconds;

    assert_true(units_parse_time("3", 60, &seconds, &error) && seconds == 180);
    assert_true(units_parse_time("12S\r", 60, &seconds, &error) && seconds == 12);
    assert_true(units_parse_time("500ms", 1, &seconds, &error) && seconds == 0.5);
    assert_true(units_parse_time("1.5m", 1, &seconds, &error) && seconds == 90);
    assert_true(units_parse_time("7d", 1, &seconds, &error) && seconds == 7 * 24 * 3600);
    assert_true(units_parse_time("inf", 1, &seconds, &error) && isinf(seconds));
    for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
        assert_false(units_parse_time(bad[i], 1, &seconds, &error));
}

static void counts(void **state)
{
    uint64_t count = 0;

    assert_true(units_parse_count("INF", &count, &error) && count == UNITS_ENDLESS);
    assert_true(units_parse_count("0x10", &count, &error) && count == 16);
    assert_false(units_parse_count("18446744073709551616", &count, &error));
    assert_false(units_parse_count("-1", &count, &error));
    assert_int_equal(count, 16);
    assert_contains(error.text, "'-1'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes),
        cmocka_unit_test(times),
        cmocka_unit_test(counts),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
