/* Stamps of the usual widths have their own path, which must read what the general one does. */
#include "tests/lib/unit.h"

#include "analyzer/input/line.h"
#include "common/base/random.h"

static struct log_line parsed(const char *string)
{
    struct text text = text_of(string);
    struct log_line line;

    line_parse(&text, &line);
    return line;
}

static void a_leading_zero_changes_no_time(void **state)
{
    uint64_t seed = 1;

    for (int i = 0; i < 1000; i++) {
        long seconds = (long)random_below(&seed, 10000000000);
        long micros = (long)random_below(&seed, 1000000);
        AUTO_FREE char *usual = xasprintf("[%010ld.%06ld] [DEMO] x", seconds, micros);
        AUTO_FREE char *wider = xasprintf("[0%s", usual + 1);

        assert_int_equal(parsed(usual).stamp, STAMP_EPOCH);
        assert_true(parsed(usual).time == parsed(wider).time);
        assert_string_equal(parsed(usual).message.at, "x");
    }
}

static void one_wrong_byte_is_no_stamp(void **state)
{
    static const char stamp[] = "[1798218173.949012]";

    for (size_t at = 0; at < strlen(stamp); at++) {
        for (const char *wrong = "/:\xb0"; *wrong; wrong++) {
            AUTO_FREE char *damaged = xstrdup(stamp), *cut = xstrndup(stamp, at);

            damaged[at] = *wrong;
            assert_int_equal(parsed(damaged).stamp, STAMP_NONE);
            assert_int_equal(parsed(cut).stamp, STAMP_NONE);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_leading_zero_changes_no_time),
        cmocka_unit_test(one_wrong_byte_is_no_stamp),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
