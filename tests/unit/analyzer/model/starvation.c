/* Whether a time without traffic was one without a core. */
#include "tests/lib/unit.h"

#include <stdlib.h>

#include "analyzer/model/run.h"

static void report(struct process *process, double from, double to, double cpu, double wait)
{
    struct sample sample = {
        .from = from, .to = to, .usage = {.has_cpu = true, .cpu = cpu, .cpu_wait = wait}};

    resources_take(&process->resources, &(struct history){0},
                   &(struct event){.interval.sample = sample}, true);
}

/* One report takes from 100 to 105 s, and of the second that all others take, it waits `usual`. */
static double starved(int seconds, double usual, double cpu, double wait)
{
    struct run run = {.processes = xcalloc(2, sizeof(struct process)), .count = 2};

    for (int second = 0; second < seconds; second++) {
        if (second == 100)
            report(&run.processes[1], 100, 105, cpu, wait);
        else if (second < 100 || second >= 105)
            report(&run.processes[1], second, second + 1, 1 - usual, usual);
    }

    double result = run_short_of_cpu(&run, NULL, 100.5, 104.5);

    assert_true(run_short_of_cpu(&run, NULL, 50, 60) == 0);
    free(run.processes);
    return result;
}

static void waiting_beyond_the_usual_is_starvation(void **state)
{
    assert_true(starved(110, 0, 1, 4) == 4);
    assert_true(starved(110, 0.5, 0.5, 4.5) == 4);
    assert_true(starved(7 * 86400, 0, 1, 4) > 3.9);
}

static void a_library_that_sleeps_or_spins_is_not_starved(void **state)
{
    assert_true(starved(110, 0, 1, 0) == 0);
    assert_true(starved(110, 0, 5, 0) == 0);
    assert_true(starved(110, 0.75, 1.25, 3.75) == 0);
    assert_true(starved(110, 0, 2.5, 2.5) == 0);
}

static void one_long_report_shows_no_starvation(void **state)
{
    struct run run = {.processes = xcalloc(1, sizeof(struct process)), .count = 1};

    report(run.processes, 0, 8, 1, 4);
    assert_true(run_short_of_cpu(&run, NULL, 2, 6) == 0);
    report(run.processes, 8, 68, 50, 5);
    assert_true(run_short_of_cpu(&run, NULL, 20, 24) == 0);
    free(run.processes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waiting_beyond_the_usual_is_starvation),
        cmocka_unit_test(a_library_that_sleeps_or_spins_is_not_starved),
        cmocka_unit_test(one_long_report_shows_no_starvation),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
