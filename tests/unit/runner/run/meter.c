/* Telling from a client's records, or its report lines, that its traffic flows. */
#include "runner/run/meter.h"
#include "tests/lib/runner_unit.h"

static struct traffic_meter meter;

static void add(double now, const char *text)
{
    json_auto_t *record = json_of(text);

    meter_add_record(&meter, record, now);
}

static void tell(double now, int conn, const char *event)
{
    AUTO_FREE char *text = xasprintf("{'type': 'conn', 'conn': %d, 'event': '%s'}", conn, event);

    add(now, text);
}

/* Two connections, of which the second has been given no work. */
static void start(double interval)
{
    AUTO_FREE char *text = xasprintf("{'type': 'start', 'interval': %g, 'stall_time': 0.25, "
                                     "'servers': [{'connections': 1}, {'connections': 1}]}",
                                     interval);

    meter_reset(&meter);
    add(1, text);
    tell(1, 0, "connected");
    tell(1, 1, "connected");
    tell(1, 0, "moving");
}

static void an_idle_connection_works_once_a_stall_would_have_shown(void **state)
{
    start(0);
    assert_false(meter_flows(&meter, 1.2));
    assert_true(meter_flows(&meter, 2));
    assert_true(meter_flows(&meter, 1000));
}

static void a_start_takes_every_connection_and_some_data(void **state)
{
    meter_reset(&meter);
    assert_false(meter_flows(&meter, 1));
    add(1, "{'type': 'start', 'stall_time': 0.25, 'servers': [{'connections': 2}]}");
    tell(2, 0, "connected");
    tell(3, 1, "connect_failed");
    tell(3, 2, "connected");
    assert_true(meter.last_step == 2);
    tell(4, 1, "connected");
    assert_false(meter_flows(&meter, 9));
    tell(9, 1, "moving");
    assert_true(meter_flows(&meter, 9));
    tell(10, 1, "failed");
    tell(11, 1, "connected");
    assert_true(meter.last_step == 4);
}

static void recovery_waits_for_a_stall_that_is_told_after_the_fault(void **state)
{
    start(0);
    meter_watch(&meter, 5);
    assert_false(meter_flows(&meter, 5.1));
    tell(5.2, 0, "stalled");
    assert_false(meter_flows(&meter, 20));
    tell(20, 0, "failed");
    tell(21, 0, "connected");
    tell(21.3, 0, "stalled");
    assert_false(meter_flows(&meter, 30));
    tell(30, 0, "moving");
    assert_true(meter_flows(&meter, 30));
    tell(31, 0, "failed");
    assert_false(meter_flows(&meter, 40));
}

static void under_churn_each_connection_has_to_work_only_once(void **state)
{
    start(0);
    meter_watch(&meter, 5);
    tell(5.1, 0, "closed");
    tell(5.1, 1, "closed");
    tell(5.2, 0, "connected");
    tell(5.2, 0, "moving");
    tell(5.3, 0, "closed");
    assert_false(meter_flows(&meter, 9));
    tell(9, 1, "connected");
    tell(9.1, 1, "closed");
    assert_true(meter_flows(&meter, 9.1));
}

static void a_client_that_owes_a_report_does_not_flow(void **state)
{
    start(1);
    assert_true(meter_flows(&meter, 2));
    meter_watch_stopped(&meter, 9);
    assert_false(meter_flows(&meter, 9));
    assert_true(meter_stopped_since(&meter, 9) == 2);
    add(9, "{'type': 'interval', 'peers': [{'min_ops': 1}, {'min_ops': 0}]}");
    assert_true(meter_flows(&meter, 9));
}

static void the_end_waits_only_for_those_that_have_stopped(void **state)
{
    start(0);
    meter_watch_stopped(&meter, 3);
    assert_true(meter_flows(&meter, 3));
    tell(4, 0, "stalled");
    tell(5, 0, "failed");
    meter_watch_stopped(&meter, 6);
    assert_false(meter_flows(&meter, 6));
    assert_true(meter_stopped_since(&meter, 6) == 4);
    tell(7, 0, "connected");
    tell(7, 0, "moving");
    assert_true(meter_flows(&meter, 7));
}

static void a_stock_client_takes_a_fresh_report_in_which_all_moved(void **state)
{
    meter_reset(&meter);
    meter_add_line(&meter, "[4] [DEMO] total min:3 max:9", 4);
    assert_true(meter_flows(&meter, 4));
    meter_watch(&meter, 4.5);
    meter_add_line(&meter, "[5] [DEMO] total min:3 max:9", 5);
    assert_false(meter_flows(&meter, 5.9));
    meter_add_line(&meter, "[6] [DEMO] total min:0 max:9 | read 1.5 MBs | write 2.5 MBs", 6);
    assert_false(meter_flows(&meter, 6));
    assert_int_equal(meter.bytes_per_second, 4 << 20);
    meter_add_line(&meter, "[7] [DEMO] total min:3 max:9", 7);
    assert_true(meter_flows(&meter, 7));
    meter_add_line(&meter, "[8] [DEMO] total min:0 max:9", 8);
    meter_watch_stopped(&meter, 8);
    assert_false(meter_flows(&meter, 8));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_idle_connection_works_once_a_stall_would_have_shown),
        cmocka_unit_test(a_start_takes_every_connection_and_some_data),
        cmocka_unit_test(recovery_waits_for_a_stall_that_is_told_after_the_fault),
        cmocka_unit_test(under_churn_each_connection_has_to_work_only_once),
        cmocka_unit_test(a_client_that_owes_a_report_does_not_flow),
        cmocka_unit_test(the_end_waits_only_for_those_that_have_stopped),
        cmocka_unit_test(a_stock_client_takes_a_fresh_report_in_which_all_moved),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
