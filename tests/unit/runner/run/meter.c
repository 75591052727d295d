/* Telling from a client's reports that its traffic flows. */
#include "runner/run/meter.h"
#include "tests/lib/runner_unit.h"

static bool flows_after(struct traffic_meter *meter, double now, const char *record_text)
{
    json_t *record = json_of(record_text);

    meter_add_interval(meter, record, now);
    json_decref(record);
    return meter->flowing;
}

static void recovery_takes_every_connection_and_a_fresh_report(void **state)
{
    struct traffic_meter meter = {0};

    assert_true(flows_after(&meter, 1, "{'peers': [{'ops': 1}]}"));
    meter_watch(&meter, 1.5);
    assert_false(flows_after(&meter, 2, "{'peers': [{'ops': 9}, {'ops': 9}]}"));
    assert_false(flows_after(&meter, 3, "{'peers': [{'ops': 9}, {'ops': 0}], 'stalled': [1, 2]}"));
    assert_false(flows_after(&meter, 4, "{'peers': [{'ops': 9}, {'ops': 9}], 'stalled': [2]}"));
    assert_true(flows_after(&meter, 5, "{'peers': [{'ops': 9}, {'ops': 9}], 'stalled': [0]}"));

    meter_watch(&meter, 5);
    meter_add_line(&meter, "[6] [DEMO] total min:0 max:9 | read 1.5 MBs | write 2.5 MBs", 6);
    assert_false(meter.flowing);
    assert_int_equal(meter.bytes_per_second, 4 << 20);
    meter_add_line(&meter, "[7] [DEMO] total min:3 max:9", 7);
    assert_true(meter.flowing);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recovery_takes_every_connection_and_a_fresh_report),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
