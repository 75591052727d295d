#include "analyzer/checks/judge.h"

#include "analyzer/checks/fold.h"
#include "analyzer/checks/gaps.h"

/* Calls that function of each check that has it. */
#define CALL_CHECKS(function, ...)                                                                 \
    for (const struct check_row *row = checks; row < checks + CHECK_NONE; row++)                   \
        if (row->function)                                                                         \
    row->function(__VA_ARGS__)

static struct judge *judge_of(struct observer *observer)
{
    return container_of(observer, struct judge, observer);
}

static void on_outage(struct observer *observer, const struct outage *outage)
{
    CALL_CHECKS(on_outage, judge_of(observer)->run, outage, &judge_of(observer)->findings);
}

static void on_hit(struct observer *observer, const struct hit *hit)
{
    CALL_CHECKS(on_hit, judge_of(observer)->run, hit, &judge_of(observer)->findings);
}

static void on_pace(struct observer *observer, const struct pace_change *change)
{
    CALL_CHECKS(on_pace, judge_of(observer)->run, change, &judge_of(observer)->findings);
}

void judge_init(struct judge *judge, struct run *run, size_t index)
{
    *judge = (struct judge){
        .observer = {.outage = on_outage, .hit = on_hit, .pace = on_pace},
        .run = run,
        .process = &run->processes[index],
        .excuses = excuses_new(run, &run->processes[index], false),
    };
    process_init(judge->process, &run->inputs->processes[index], run->manifest, &run->history,
                 &judge->observer);
}

bool judge_take(struct judge *judge, const struct event *event)
{
    /* What moved or stopped after the rig had failed says nothing, and may be told only in part. */
    if (event->place.time > judge->run->manifest->rig_failed &&
        (event->type == EVENT_CONN || event->type == EVENT_INTERVAL || event->type == EVENT_TALLY))
        return true;
    if (event->type > EVENT_MESSAGE)
        CALL_CHECKS(on_event, judge->run, judge->process, event, &judge->findings);
    process_take(judge->process, event);
    return event->type != EVENT_MESSAGE || excuses_take(judge->excuses, event, &judge->refusal);
}

void judge_take_fault(struct run *run, const struct event *event, struct findings *out)
{
    CALL_CHECKS(on_event, run, NULL, event, out);
    history_take(&run->history, event);
}

void judge_conclude(const struct run *run, struct judge judges[], struct findings *out)
{
    /* If io_run gave up before the clients ran, the rig's own finding says why. */
    size_t judged = !run->clients && manifest_cut_short(run->manifest) ? 0 : run->count;

    out->excused = xcalloc(run->inputs->allow->count, sizeof(*out->excused));
    for (size_t i = 0; i < run->count; i++) {
        excuses_finish(judges[i].excuses, out);
        findings_merge(out, &judges[i].findings);
    }

    bool faults_missing = gaps_in_faults(run, out);

    for (const struct check_row *row = checks; row < checks + CHECK_NONE; row++) {
        for (size_t i = 0; row->each_process && i < judged; i++)
            row->each_process(run, &run->processes[i], out);
        if (row->whole_run)
            row->whole_run(run, out);
    }
    gaps_set_aside(run, faults_missing, out);
    check_cut_short(run, out);
    findings_sort(out);
    /* A run that goes on may yet prove what it has not so far. */
    while (run->manifest->provisional && out->count &&
           out->items[out->count - 1].check > CHECK_INJECTOR)
        findings_remove(out, out->count - 1);
    fold_findings(run, out);
}

void judge_free(struct judge *judge)
{
    excuses_free(judge->excuses);
    findings_free(&judge->findings);
}
