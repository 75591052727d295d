#include "common/records/ledger.h"
#include "tests/lib/unit.h"

static void classes_end_at_powers_of_eight(void **state)
{
    assert_int_equal(size_class_of(0), 0);
    assert_int_equal(size_class_of(UINT64_MAX), SIZE_CLASSES - 1);
    assert_int_equal(size_class_start(1), 513);
    assert_int_equal(size_class_start(SIZE_CLASSES - 1), (16 << 20) + 1);
    for (unsigned band = 1; band < SIZE_CLASSES; band++) {
        assert_int_equal(size_class_of(size_class_start(band)), band);
        assert_int_equal(size_class_of(size_class_start(band) - 1), band - 1);
    }
}

static void counts_add_up_and_the_later_flight_stands(void **state)
{
    struct ledger run = {0}, later = {0};

    *ledger_line(&run, OP_READ, 4096) =
        (struct ledger_line){.submitted = 9, .succeeded = 5, .in_flight = 4, .oldest = 2};
    *ledger_line(&later, OP_READ, 513) =
        (struct ledger_line){.succeeded = 3, .in_flight = 1, .oldest = 0.5};
    ledger_line(&later, OP_WRITE, 1)->submitted = 1;
    ledger_append(&run, &later);

    json_auto_t *lines = ledger_to_json(&run);
    AUTO_FREE char *text = json_dumps(lines, JSON_COMPACT);
    struct ledger again = ledger_of_json(lines);

    assert_string_equal(text, "[{\"op\":\"read\",\"min_size\":513,\"submitted\":9,\"succeeded\":8,"
                              "\"in_flight\":1,\"oldest\":0.5},"
                              "{\"op\":\"write\",\"min_size\":1,\"submitted\":1,\"succeeded\":0}]");
    assert_int_equal(ledger_line(&again, OP_READ, 600)->succeeded, 8);
    assert_int_equal(ledger_sum(&again).submitted, 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(classes_end_at_powers_of_eight),
        cmocka_unit_test(counts_add_up_and_the_later_flight_stands),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
