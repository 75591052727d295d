#include "iodemo/process/stats.h"
#include "tests/lib/unit.h"

static void assert_dumps_as(json_t *fields, const char *expected)
{
    char *text = json_dumps(fields, JSON_COMPACT);

    assert_string_equal(text, expected);
    free(text);
    json_decref(fields);
}

static void intervals_add_up_to_the_run(void **state)
{
    struct stats interval = {.submitted = 10}, total = {0};

    tally_add(&interval.done, OP_WRITE, 100);
    stats_fail(&interval, "reset", 2, false);
    stats_fail(&interval, "timeout", 1, false);
    stats_fail(&interval, "churn", 0, true);
    assert_dumps_as(
        stats_end_interval(&interval, &total),
        "{\"read\":{\"ops\":0,\"bytes\":0},\"write\":{\"ops\":1,\"bytes\":100},\"submitted\":10,"
        "\"failures\":{\"reset\":2,\"timeout\":1},\"abandoned\":0,\"in_flight\":6,\"ledger\":[]}");

    /* What was submitted in one interval ends in the next. */
    tally_add(&interval.done, OP_READ, 7);
    stats_fail(&interval, "churn", 3, true);
    stats_fail(&interval, "reset", 1, false);
    assert_dumps_as(
        stats_end_interval(&interval, &total),
        "{\"read\":{\"ops\":1,\"bytes\":7},\"write\":{\"ops\":0,\"bytes\":0},\"submitted\":0,"
        "\"failures\":{\"reset\":1,\"churn\":3},\"abandoned\":3,\"in_flight\":1,\"ledger\":[]}");
    assert_dumps_as(
        stats_to_json(&total, &total),
        "{\"read\":{\"ops\":1,\"bytes\":7},\"write\":{\"ops\":1,\"bytes\":100},\"submitted\":10,"
        "\"failures\":{\"reset\":3,\"timeout\":1,\"churn\":3},\"abandoned\":3,\"in_flight\":1,"
        "\"ledger\":[]}");
    json_decref(total.failures);
}

static void the_report_line_names_each_kinds_slowest_peer(void **state)
{
    const struct tally a = {.ops = {[OP_READ] = 1, [OP_WRITE] = 9}, .bytes[OP_READ] = 1 << 20};
    const struct tally b = {.ops = {[OP_READ] = 4, [OP_WRITE] = 2}, .bytes[OP_WRITE] = 8 << 20};
    struct spreads spreads = {0};
    char text[SPREADS_TEXT_SIZE];

    spreads_add(&spreads, &a, "a");
    spreads_add(&spreads, &b, "b");
    spreads_format(text, &spreads, 2);
    assert_string_equal(
        text, "read 0.5 MBs min:1(a) max:4 total:5 | write 4 MBs min:2(b) max:9 total:11 | ");
    assert_int_equal(spreads.all.min, 6);
    assert_int_equal(spreads.all.total, 16);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_add_up_to_the_run),
        cmocka_unit_test(the_report_line_names_each_kinds_slowest_peer),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
