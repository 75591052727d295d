/* Time under faults, and series. */
#include "tests/lib/unit.h"

#include <stdlib.h>

#include "analyzer/model/history.h"
#include "analyzer/model/series.h"

static void add_fault(struct history *history, double start, double end, bool restored)
{
    struct fault_record record = {.is_new = true,
                                  .state = restored ? FAULT_RESTORED : FAULT_APPLIED,
                                  .applied = start,
                                  .planned_end = end,
                                  .reverted = NAN,
                                  .process = "",
                                  .error = "",
                                  .restored = restored ? end : NAN};

    history_take(history, &(struct event){.type = EVENT_FAULT, .fault = record});
}

static void overlapping_faults_count_once(void **state)
{
    struct history history = {.recorded = true};

    add_fault(&history, 100, 105, false);
    add_fault(&history, 12, 14, true);
    add_fault(&history, 10, 20, true);
    history_settle(&history);
    assert_true(history_healthy(&history, 0, 200) == 185);
    assert_true(history_healthy(&history, 13, 21) == 1);
    assert_false(history_excuses(&history, 8.9, 10));
    assert_true(history_excuses(&history, 9, 10));
    assert_true(history_excuses(&history, 30, 10));
    assert_false(history_excuses(&history, 30.1, 10));
    assert_true(history_excuses(&history, 105, 10));
    assert_false(history_excuses(&history, 105.1, 10));

    char *context = history_context(&history, 21.5);

    assert_string_equal(context, "1.5 s after fault 1");
    free(context);
    history_free(&history);
}

static void a_series_keeps_its_bytes_as_it_widens(void **state)
{
    struct series series = {0};
    const double start = 1700000000.3;

    for (int i = 0; i < 86400; i++)
        series_add(&series, &(struct sample){.from = start + i,
                                             .to = start + i + 1,
                                             .bytes = i < 43200 ? 8 : 2,
                                             .p99 = i == 500,
                                             .rss = NAN});

    struct bucket early = series_between(&series, start, start + 40000);
    struct bucket late = series_between(&series, start + 50000, start + 90000);

    assert_true(fabs(series_between(&series, 0, 2e9).bytes - 43200 * 10.0) < 50);
    assert_true(fabs(early.bytes / early.seconds - 8.0) < 0.01 && early.p99 == 1);
    assert_true(fabs(late.bytes / late.seconds - 2.0) < 0.01 && late.p99 == 0 && late.rss == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overlapping_faults_count_once),
        cmocka_unit_test(a_series_keeps_its_bytes_as_it_widens),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
