#include "runner/run/traffic.h"

#include "common/base/clock.h"
#include "runner/run/console.h"

#define LIMIT_MARGIN 1.5 /* for the analyzer to see its limit passed */
#define WORTH_A_LINE 1.0 /* a shorter wait goes unmentioned */

/* The meter of a client that is running, or NULL for any other process. */
static struct traffic_meter *meter_of(const struct supervisor *run, size_t index)
{
    struct run_process *process = &run->processes[index];

    return process->role == ROLE_CLIENT && process->task.running ? &process->meter : NULL;
}

bool traffic_flows(const struct supervisor *run)
{
    double now = clock_mono();

    for (size_t i = 0; i < run->process_count; i++) {
        const struct traffic_meter *meter = meter_of(run, i);

        if (meter && !meter_flows(meter, now))
            return false;
    }
    return true;
}

void traffic_watch(struct supervisor *run)
{
    for (size_t i = 0; i < run->process_count; i++)
        meter_watch(&run->processes[i].meter, clock_mono());
}

bool traffic_await(struct supervisor *run, double deadline)
{
    while (!traffic_flows(run)) {
        if (!supervisor_poll(run, deadline))
            return false;
    }
    return !supervisor_is_over(run);
}

double traffic_limit(const struct supervisor *run, double since, double down)
{
    return since + run->scenario->no_traffic + fmin(down, LONGEST_BACK_OFF) + LIMIT_MARGIN;
}

/* When the start last got further. It is still under way while some client has made no step. */
static double last_step(const struct supervisor *run)
{
    double last = run->start;

    for (size_t i = 0; i < run->process_count; i++) {
        const struct traffic_meter *meter = meter_of(run, i);

        if (meter)
            last = fmax(last, meter->last_step != 0 ? meter->last_step : INFINITY);
    }
    return last;
}

bool traffic_await_start(struct supervisor *run)
{
    const struct scenario *scenario = run->scenario;
    double latest = fmax(run->start + scenario->start_timeout, traffic_limit(run, run->start, 0));

    while (!traffic_flows(run)) {
        double limit = fmin(traffic_limit(run, last_step(run), 0), latest);

        if (!supervisor_poll(run, fmax(limit, run->start + scenario->duration)))
            return false;
    }
    if (supervisor_is_over(run))
        return false;
    run->origin = fmin(clock_mono(), latest);
    if (run->origin - run->start > WORTH_A_LINE)
        console_event("traffic flows; the %g s count from here", scenario->duration);
    return true;
}

/* Once the oldest stop has passed its limit, the others cannot change the verdict. */
static double end_limit(const struct supervisor *run, double end, double at_least)
{
    double since = end, allowed = 0;

    for (size_t i = 0; i < run->process_count; i++) {
        const struct traffic_meter *meter = meter_of(run, i);

        if (!meter)
            continue;
        since = fmin(since, meter_stopped_since(meter, clock_mono()));
        allowed = fmax(allowed, meter_allowed(meter));
    }
    return fmax(traffic_limit(run, since + allowed, 0), at_least);
}

void traffic_await_end(struct supervisor *run, double at_least)
{
    double end = clock_mono();
    bool told = false;

    for (size_t i = 0; i < run->process_count; i++)
        meter_watch_stopped(&run->processes[i].meter, end);
    while (!traffic_flows(run)) {
        double limit = end_limit(run, end, at_least);

        if (!told && clock_mono() - end > WORTH_A_LINE && clock_mono() < limit) {
            console_event("waiting up to %.0f s more for traffic to recover",
                          ceil(limit - clock_mono()));
            told = true;
        }
        if (!supervisor_poll(run, limit))
            return;
    }
}
