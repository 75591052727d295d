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

static void the_messages_of_operations_have_names_and_checked_padding(void **state)
{
    for (int kind = 0; kind < OP_KINDS; kind++) {
        const enum wire_op messages[] = {op_drivers[kind]->request, op_drivers[kind]->reply};

        for (size_t i = 0; i < ARRAY_SIZE(messages); i++) {
            assert_non_null(wire_op_name(messages[i]));
            assert_true(wire_is_padded(messages[i]));
        }
    }
    for (unsigned op = WIRE_SETUP; op <= WIRE_LEAVING; op++)
        assert_false(wire_is_padded(op));
    assert_false(wire_is_padded(WIRE_OPS));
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
        cmocka_unit_test(the_messages_of_operations_have_names_and_checked_padding),
        cmocka_unit_test(a_server_takes_both_apis_and_a_client_one),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
