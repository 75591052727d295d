#include "iodemo/verify/mismatch.h"
#include "tests/lib/unit.h"

#define SIZE 4096

static uint8_t expected[SIZE], actual[SIZE];
static struct pattern pattern;

static int start_right(void **state)
{
    pattern = pattern_unique((struct pattern_owner){5, 100});
    pattern_fill(&pattern, expected, SIZE);
    memcpy(actual, expected, SIZE);
    return 0;
}

static struct mismatch explain(void)
{
    struct mismatch mismatch;

    mismatch_explain(&pattern, expected, actual, SIZE, pattern_check(&pattern, actual, SIZE),
                     &mismatch);
    return mismatch;
}

static void a_flipped_bit(void **state)
{
    actual[SIZE - 1] ^= 4;

    struct mismatch mismatch = explain();

    assert_int_equal(mismatch.offset, SIZE - 1);
    assert_int_equal(mismatch.extent, 1);
    assert_int_equal(strlen(mismatch.actual), 2);
    assert_string_not_equal(mismatch.actual, mismatch.expected);
    assert_string_equal(mismatch.origin, "one flipped bit");
}

static void swapped_chunks_of_an_odd_size(void **state)
{
    memcpy(actual + 1001, expected + 2002, 1001);
    memcpy(actual + 2002, expected + 1001, 1001);

    struct mismatch mismatch = explain();

    assert_int_equal(mismatch.offset, 1001);
    assert_int_equal(mismatch.extent, 2002);
    assert_contains(mismatch.origin, "this operation, out of place");
    assert_contains(mismatch.origin, "offset 1015 holds its offset 2016");
}

static void foreign_data(void **state)
{
    struct pattern stale = pattern_unique((struct pattern_owner){5, 84});
    struct pattern other = pattern_unique((struct pattern_owner){6, 100});

    pattern_fill(&stale, actual, SIZE);
    pattern_spoil(actual, SIZE, 1024);
    assert_contains(explain().origin, "another operation (connection id 5, sn 84)");
    pattern_fill(&other, actual, SIZE);
    assert_contains(explain().origin, "another connection (connection id 6, sn 100)");
}

static void foreign_data_in_stocks_pattern(void **state)
{
    struct pattern stale = pattern_stock(1, 3, PATTERN_NO_CHUNKS);

    pattern = pattern_stock(1, 4, PATTERN_NO_CHUNKS);
    pattern_fill(&pattern, expected, SIZE);
    pattern_fill(&stale, actual, SIZE);
    assert_contains(explain().origin, "another operation (connection id 1, sn 3)");
}

static void the_place_and_age_of_foreign_data_name_the_cause(void **state)
{
    struct pattern earlier = pattern_unique((struct pattern_owner){5, 84});
    struct pattern later = pattern_unique((struct pattern_owner){5, 101});

    pattern_fill(&earlier, actual, SIZE);
    assert_contains(explain().origin, "probably nothing was written");
    memcpy(actual, expected, 1001);
    assert_contains(explain().origin, "probably a short transfer");
    memcpy(actual + 3000, expected + 3000, SIZE - 3000);
    assert_null(strstr(explain().origin, "probably"));
    pattern_fill(&later, actual, 2048);
    assert_contains(explain().origin, "read after its completion");
}

static void poison_and_zeros(void **state)
{
    pattern_spoil(actual, SIZE, 1024);
    assert_contains(explain().origin, "read after its completion");
    memset(actual, 0, SIZE);
    assert_contains(explain().origin, "nothing was written");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_flipped_bit, start_right),
        cmocka_unit_test_setup(swapped_chunks_of_an_odd_size, start_right),
        cmocka_unit_test_setup(foreign_data, start_right),
        cmocka_unit_test_setup(foreign_data_in_stocks_pattern, start_right),
        cmocka_unit_test_setup(the_place_and_age_of_foreign_data_name_the_cause, start_right),
        cmocka_unit_test_setup(poison_and_zeros, start_right),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
