#include "runner/run/live.h"

#include "common/base/clock.h"
#include "common/records/run_files.h"
#include "runner/run/console.h"
#include "runner/run/evidence.h"
#include "runner/run/rundir.h"

#define PERIOD 0.45
#define COMPACT_PERIOD 1.45 /* each flush costs gzip some bytes */
#define PROGRESS_LINES 20   /* in a run with no terminal, and from 5 s to a minute apart */

static bool is_running(const struct supervisor *run)
{
    return run->start != 0 && run->state.phase == PHASE_RUNNING && !run->state.stopped_early;
}

static double speed_of(const struct supervisor *run)
{
    double speed = 0;

    for (size_t i = 0; i < run->process_count; i++) {
        if (run->processes[i].task.running)
            speed += meter_speed(&run->processes[i].meter, clock_mono());
    }
    return speed;
}

static double share_done(const struct supervisor *run)
{
    return fmin((clock_mono() - run->origin) / run->scenario->duration, 1);
}

/*
 * All that happened before this time has been heard of. An agent answers a ping after the output
 * that came before it, but an injector tells of a fault only once it has applied it.
 */
static double heard_until(const struct supervisor *run)
{
    double time = clock_steady();

    for (const struct run_process *process = run->processes;
         process < run->processes + run->process_count; process++) {
        time = fmin(time, process->remote->last_heard);
        if (process->unheard)
            time = fmin(time, process->ordered_at);
    }
    return time;
}

static void flush_files(struct supervisor *run)
{
    double now = clock_mono();

    for (size_t i = 0; i < run->process_count; i++)
        keeper_flush(&run->processes[i].keeper, now - run->flushed_at);
    run->flushed_at = now;
}

void live_save(struct supervisor *run)
{
    flush_files(run);
    state_save(&run->state);
}

/* Whether run.json lacks a step of a clock, or a process's failure, which the analyzer needs now.
 */
static bool has_news(struct supervisor *run)
{
    size_t known = run->news;

    run->news = 0;
    for (size_t i = 0; i < run->state.plan->host_count; i++)
        run->news += json_array_size(run->state.plan->hosts[i].clock_steps);
    for (size_t i = 0; i < run->process_count; i++)
        run->news += run->processes[i].failed;
    return run->news != known;
}

static void publish(struct supervisor *run)
{
    const struct run_state *state = &run->state;
    json_t *progress = json_object();

    flush_files(run);
    if (is_running(run) && has_news(run))
        state_save(&run->state);
    field_set_text(progress, "phase", run->start == 0 ? "starting" : "stopping");
    if (is_running(run)) {
        field_set_text(progress, "phase", "running");
        field_set_number(progress, "done", share_done(run));
        field_set_number(progress, "speed", round(speed_of(run)));
        field_set_text(progress, "fault", run->fault);
        if (heard_until(run) > state->started + 1)
            field_set_number(progress, "complete_until", heard_until(run));
    }
    if (run->start != 0)
        field_set_number(progress, "seconds", clock_mono() - run->start);
    field_set_number(progress, "faults", (double)state->faults_done);
    rundir_publish(state->directory, run->scenario, progress);
}

static void heed_verdict(struct supervisor *run)
{
    AUTO_FREE char *path = xasprintf("%s/" RUN_SO_FAR, run->state.directory);
    bool had_failed = field_is(run->so_far, "verdict", "fail");
    json_t *so_far = json_load_file(path, 0, NULL);

    if (so_far) {
        json_decref(run->so_far);
        run->so_far = so_far;
    }
    if (field_is(so_far, "verdict", "fail") && !had_failed) {
        console_event("the run has failed: %s", field_text(so_far, "reason"));
        if (!run->scenario->keep_going)
            state_stop(&run->state, STOP_FAILURE);
    }
    /* A run that stops takes its evidence then. */
    if (is_running(run) && !run->has_evidence &&
        (field_is(so_far, "verdict", "fail") || run->state.process_failed))
        evidence_begin(run, "the first failure");
}

void live_tick(struct supervisor *run)
{
    bool in_doubt = json_array_size(json_object_get(run->so_far, "findings")) && !run->has_evidence;
    double period = run->scenario->compact && !in_doubt ? COMPACT_PERIOD : PERIOD;
    char text[96];

    if (clock_mono() >= run->flushed_at + period)
        publish(run);
    if (!is_running(run))
        return;
    heed_verdict(run);
    evidence_step(run);
    snprintf(text, sizeof(text), "%.0f%% done, %.1f MiB/s%s", 100 * share_done(run),
             speed_of(run) / (1 << 20), run->fault ? ", under a fault" : "");
    console_progress(text, fmin(fmax(run->scenario->duration / PROGRESS_LINES, 5), 60));
}
