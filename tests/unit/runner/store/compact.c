/* Compact records keep every figure that a verdict needs. */
#include "runner/store/compact.h"
#include "common/records/brief.h"
#include "tests/lib/runner_unit.h"

static struct compactor compactor;
static struct bytes out;

static json_t *interval(int number, int abandoned)
{
    AUTO_FREE char *text = xasprintf(
        "{'v': 1, 'type': 'interval', 't': %d.25, 'mono': %d.25, 'seq': %d, 'seconds': 1.0004,"
        " 'read': {'ops': %d, 'bytes': 4096, 'latency': {'p50_ns': 1500, 'p99_ns': 90000,"
        " 'max_ns': %d, 'sum_ns': 7, 'buckets': [200, %d]}}, 'abandoned': %d,"
        " 'failures': {'Endpoint timeout': 2}, 'rss': 8192000, 'fds': 20, 'cpu_wait': 0.25,"
        " 'ledger': [{'op': 'read', 'min_size': 0, 'submitted': %d, 'succeeded': %d,"
        " 'in_flight': %d, 'oldest': %d}], 'stalled': [3], 'peers': [{'ops': 5, 'bytes': 6}]}",
        1000 + number, number, number, number, 100000 + number, number, abandoned, number + 2,
        number, number == 7, number == 7 ? 9 : 0);

    return json_of(text);
}

static void take(json_t *record)
{
    AUTO_FREE char *line = json_dumps(record, JSON_COMPACT);

    compact_take(&compactor, line, record, &out);
    json_decref(record);
}

/* Empties the output. */
static json_t *records(void)
{
    json_t *list = json_array();

    for (char *rest = out.data, *line; *(line = strsep(&rest, "\n"));)
        json_array_append_new(list, json_loads(line, 0, NULL));
    bytes_free(&out);
    return list;
}

static void a_brief_record_has_the_figures_of_its_interval(void **state)
{
    json_auto_t *whole = interval(3, 0);

    take(json_incref(whole));
    compact_flush(&compactor, &out);

    json_auto_t *list = records();
    const json_t *record = json_array_get(list, 0);
    struct brief before = brief_of_interval(whole), after = brief_of_record(record);

    assert_true(field_is(record, "type", "brief") && field_number(record, "t") == 1003.25);
    assert_int_equal(field_integer(record, "seq"), 3);
    assert_string_equal(field_text(record, "peers"), "5 6");
    assert_true(isnan(after.figures[BRIEF_BUFFERS]) && after.figures[BRIEF_STALLED] == 1);
    for (int i = 0; i < BRIEF_FIGURES; i++)
        assert_true(isnan(before.figures[i])
                        ? isnan(after.figures[i])
                        : fabs(before.figures[i] - after.figures[i]) <= before.figures[i] / 1000);
}

static void tallies_add_up_to_the_intervals(void **state)
{
    enum {
        COUNT = 3 * COMPACT_TALLY_FIRST + 5
    };
    AUTO_FREE struct histogram *latency = xcalloc(1, sizeof(*latency));
    double submitted = 0, failures = 0, oldest = 0, tallies = 0;

    compactor.earlier = 0;
    for (int i = 1; i <= COUNT; i++)
        take(interval(i, 0));
    take(json_of("{'type': 'summary'}"));

    json_auto_t *list = records();

    FOR_EACH_ITEM(record, list) {
        const json_t *line = json_array_get(json_object_get(record, "ledger"), 0);

        tallies += field_is(record, "type", "tally");
        histogram_merge_json(latency, json_object_get(json_object_get(record, "read"), "latency"));
        submitted += field_amount(line, "submitted");
        oldest = fmax(oldest, field_amount(line, "oldest"));
        failures += field_amount(json_object_get(record, "failures"), "Endpoint timeout");
    }
    assert_true(tallies == 3 && failures == 2 * COUNT && oldest == 9);
    assert_int_equal(latency->count, COUNT * (COUNT + 1) / 2);
    assert_int_equal(latency->max, 100000 + COUNT);
    assert_int_equal(submitted, latency->count + 2 * COUNT);
    assert_true(field_is(json_array_get(list, COUNT + 3), "type", "summary"));
}

static void an_interval_with_abandoned_operations_stays_whole(void **state)
{
    json_auto_t *whole = interval(2, 1);

    take(interval(1, 0));
    take(json_incref(whole));

    json_auto_t *list = records();

    assert_true(field_is(json_array_get(list, 1), "type", "tally"));
    assert_true(json_equal(json_array_get(list, 2), whole));
}

static void a_failure_keeps_its_times_and_its_oldest_operation(void **state)
{
    json_auto_t *expected = json_of("[{'type': 'conn', 'event': 'failed', 't': 1798518595.503174,"
                                    " 'ledger': [{'op': 'write', 'oldest': 2}]}]");

    take(json_of("{'type': 'conn', 'event': 'failed', 't': 1798518595.503174, 'ledger':"
                 " [{'op': 'read'}, {'op': 'write', 'oldest': 2}, {'op': 'write', 'oldest': 1}]}"));

    json_auto_t *list = records();

    assert_true(json_equal(list, expected));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_brief_record_has_the_figures_of_its_interval),
        cmocka_unit_test(tallies_add_up_to_the_intervals),
        cmocka_unit_test(an_interval_with_abandoned_operations_stays_whole),
        cmocka_unit_test(a_failure_keeps_its_times_and_its_oldest_operation),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
