/* Follows the schedule's timeline, or prints it. */
#include <inttypes.h>

#include "common/base/clock.h"
#include "injector/base/loop.h"
#include "injector/base/report.h"
#include "injector/modes/modes.h"

#define MOST_PRINTED 10000

bool mode_timed(struct fault_run *run)
{
    const struct settings *settings = run->set.settings;
    struct timeline timeline;
    struct timeline_fault next;

    /* Every time counts from here, so lateness does not add up. */
    double origin = clock_mono(), not_before = 0;

    timeline_start(&timeline, &settings->schedule, settings->seed);
    while (!run->failed && timeline_next(&timeline, &next)) {
        double start = fmax(origin + next.start, not_before);

        if (!run->rounds)
            report_line("Initial delay %.9g sec", next.start);
        do
            loop_run_once(start);
        while (clock_mono() < start && !loop_stopping());
        if (loop_stopping())
            break;
        next.start += origin;
        fault_run_round(run, &next, settings->schedule.steps[next.step].pid, NULL);
        /* Catching up never costs the traffic more than half of its time to recover. */
        not_before = clock_mono() + next.uptime / 2;
    }
    return true;
}

enum exit_code mode_dry_run(const struct settings *settings)
{
    struct timeline timeline;
    struct timeline_fault next;

    printf("Seed %" PRIu64 ". Times are seconds from the start.\n", settings->seed);
    printf("%6s %14s %14s  %-9s  %s\n", "#", "START", "END", "KIND", "TARGETS");
    timeline_start(&timeline, &settings->schedule, settings->seed);
    for (int number = 1; timeline_next(&timeline, &next); number++) {
        const struct schedule_step *step = &settings->schedule.steps[next.step];

        if (number > MOST_PRINTED) {
            printf("The schedule goes on; these are its first %d faults.\n", MOST_PRINTED);
            break;
        }
        printf("%6d %14.6f %14.6f  %-9s ", number, next.start, next.start + next.downtime,
               fault_kinds[step->kind].name);
        if (step->pid)
            printf(" pid %d", step->pid);
        for (size_t i = 0; i < next.interface_count; i++)
            printf(" %s", next.interfaces[i]);
        putchar('\n');
    }
    return EXIT_PASS;
}
