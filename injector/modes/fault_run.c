#include "injector/modes/fault_run.h"

#include <inttypes.h>
#include <limits.h>

#include "injector/base/loop.h"
#include "injector/base/report.h"
#include "injector/faults/kinds.h"
#include "injector/faults/replay.h"
#include "injector/undo/guardian.h"

static void announce(const struct settings *settings)
{
    char host[HOST_NAME_MAX + 1] = {0};

    gethostname(host, HOST_NAME_MAX);
    report_record(RECORD_START,
                  json_pack("{s:o,s:i,s:s,s:I,s:o,s:f,s:f}", "host", text_to_json(host), "pid",
                            getpid(), "version", IODEMO_VERSION, "seed", (json_int_t)settings->seed,
                            "argv", texts_to_json(settings->argv), "confirm_timeout",
                            settings->confirm_timeout, "restore_timeout",
                            settings->restore_timeout));
    report_line("Running io_injector %s, pid %d, seed %" PRIu64, IODEMO_VERSION, getpid(),
                settings->seed);
}

/* Prints its refusals, and returns false if there are any. */
static bool start(struct target_set *set, const struct settings *settings)
{
    struct error error;

    if (!target_set_find(set, settings))
        return false;
    if (replay_all())
        complain("not all that the journal held has come back");
    if (!target_set_hold(set) || !target_set_check(set))
        return false;
    if (settings->events && !report_open_records(settings->events, &error)) {
        complain("--events: %s", error.text);
        return false;
    }
    if (!guardian_start(replay_own, &error)) {
        complain("%s", error.text);
        return false;
    }
    netlink_watch_links();
    for (size_t i = 0; i < set->count; i++)
        measure_watch(set->targets[i]);
    announce(settings);
    return true;
}

/* A process that cannot be had has no target, and its fault an error from the start. */
static json_t *add_fault(struct fault_run *run, struct batch *batch, const struct step_target *use)
{
    const struct schedule_step *step = use->step;
    json_t *record = json_pack("{s:I,s:s,s:o,s:I,s:s}", "id", (json_int_t)run->faults++, "kind",
                               fault_kinds[step->kind].name, "target",
                               text_to_json(use->target ? use->target->name : ""), "step",
                               (json_int_t)(step - run->set.settings->schedule.steps), "expect",
                               fault_expect_names[step->expect]);

    if (use->target && use->target->carries.count)
        json_object_set_new(record, "carries", texts_to_json(use->target->carries.items));
    injection_add(batch, &(struct injection){.ops = fault_kind_ops[step->kind],
                                             .step = step,
                                             .target = use->target,
                                             .probe = use->probe,
                                             .entry = use->target ? use->target->entry : NULL,
                                             .record = record,
                                             .restore_timeout = step->restore_timeout});
    return record;
}

/* A process that the schedule does not name is held for one fault. Then its target is returned. */
static struct target *add_process(struct fault_run *run, struct batch *batch,
                                  const struct schedule_step *step, pid_t pid)
{
    struct step_target use = {.step = step};
    struct target *temporary = NULL;
    struct error error;

    for (size_t i = 0; i < run->set.count; i++) {
        if (run->set.targets[i]->process.pid == pid)
            use.target = run->set.targets[i];
    }
    if (!use.target && (temporary = target_for_process(pid, &error)) &&
        target_hold(temporary, &error))
        use.target = temporary;

    json_t *record = add_fault(run, batch, &use);

    if (!use.target) {
        json_object_set_new(record, "target", json_sprintf("pid %d", pid));
        field_set_text(record, "error", error.text);
    }
    return temporary;
}

void fault_run_round(struct fault_run *run, const struct timeline_fault *round, pid_t pid,
                     const char *process)
{
    const struct schedule_step *step = &run->set.settings->schedule.steps[round->step];
    struct batch batch = {.recorded = true, .start = round->start, .downtime = round->downtime};
    struct target *temporary = pid ? add_process(run, &batch, step, pid) : NULL;
    AUTO_STRLIST words = {0};
    char uptime[48] = "";

    for (size_t i = 0; i < round->interface_count; i++) {
        const struct step_target *use = run->set.uses;

        while (use->step != step || strcmp(use->name, round->interfaces[i]) != 0)
            use++;
        add_fault(run, &batch, use);
    }
    strlist_add(&words, fault_kinds[step->kind].name);
    for (size_t i = 0; i < batch.count; i++) {
        if (process)
            json_object_set_new(batch.items[i].record, "process", json_string(process));
        strlist_add(&words, field_text(batch.items[i].record, "target"));
    }
    if (!isnan(round->uptime))
        snprintf(uptime, sizeof(uptime), " And sleep %.9g", round->uptime);

    /* A round's two lines start as the stock corrupter's do, for the parsers built on those. */
    AUTO_FREE char *what = strlist_join(&words, " ");
    AUTO_FREE char *up = xasprintf("#%" PRIu64 " Put it up!%s (%s)", ++run->rounds, uptime, what);

    report_line("#%" PRIu64 " Put it down! And sleep %.9g (%s)", run->rounds, round->downtime,
                what);
    batch.undo_line = up;
    run->failed += injection_run(&batch);
    target_free(temporary);
}

enum exit_code fault_run_execute(const struct settings *settings,
                                 bool (*mode)(struct fault_run *run))
{
    struct fault_run run = {0};
    bool started = start(&run.set, settings);
    enum exit_code code = started && mode(&run) ? EXIT_PASS : EXIT_USAGE;

    guardian_dismiss();
    target_set_free(&run.set);
    if (code == EXIT_PASS && run.failed)
        code = EXIT_INCONCLUSIVE;
    if (started) {
        report_record(RECORD_SUMMARY, json_pack("{s:I,s:I,s:i}", "faults", (json_int_t)run.faults,
                                                "failed", (json_int_t)run.failed, "exit", code));
        report_line("%s: %" PRIu64 " faults, %" PRIu64 " failed",
                    loop_stopping() ? loop_stopping() : "Done", run.faults, run.failed);
    }
    return report_flush() || code != EXIT_PASS ? code : EXIT_INCONCLUSIVE;
}
