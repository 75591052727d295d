#include "iodemo/ops/driver.h"
#include "tests/lib/unit.h"

static void every_kind_has_a_driver_with_a_request_of_its_own(void **state)
{
    for (int kind = 0; kind < OP_KINDS; kind++) {
        const struct op_driver *driver = op_drivers[kind];

        assert_true(driver && driver->features && driver->start && driver->answer);
        for (int other = 0; driver && other < kind; other++)
            assert_int_not_equal(op_drivers[other]->request, driver->request);
    }
}

static void a_server_takes_both_apis_and_a_client_one(void **state)
{
    struct settings settings = {.workload.shares[OP_WRITE] = 1};

    assert_int_equal(driver_features(&settings),
                     UCP_FEATURE_STREAM | UCP_FEATURE_TAG | UCP_FEATURE_AM);
    settings.server_count = 1;
    assert_int_equal(driver_features(&settings), UCP_FEATURE_STREAM | UCP_FEATURE_TAG);
    settings.use_am = true;
    assert_int_equal(driver_features(&settings), UCP_FEATURE_STREAM | UCP_FEATURE_AM);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_has_a_driver_with_a_request_of_its_own),
        cmocka_unit_test(a_server_takes_both_apis_and_a_client_one),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
