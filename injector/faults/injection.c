#include "injector/faults/injection.h"

#include "common/base/clock.h"
#include "common/records/gid_move.h"
#include "injector/base/loop.h"
#include "injector/base/report.h"

#define LEAST_REVERT_ATTEMPTS 3
#define REVERT_PAUSE 0.25 /* seconds, times the failures so far */
#define SETTLE_SECONDS 1  /* for its event to follow a port that is active */

static void enter(struct injection *injection, enum injection_phase phase, double deadline)
{
    injection->phase = phase;
    injection->phase_started = clock_mono();
    injection->deadline = deadline;
}

/* Sets a field to the wall time of a monotonic time. */
static void stamp(json_t *record, const char *key, double time)
{
    double before, wall, after;

    /* Being preempted between the two clocks would shift the stamp. */
    do {
        before = clock_mono();
        wall = clock_wall();
        after = clock_mono();
    } while (after - before > 1e-3);
    json_object_set_new(record, key, json_real(wall - (before + after) / 2 + time));
}

static void set_state(json_t *record, enum fault_state state)
{
    field_set_text(record, "state", fault_state_names[state]);
}

static void add_error(json_t *record, const char *text)
{
    const char *earlier = field_text(record, "error");
    struct error all;

    error_format(&all, "%s%s%s", earlier, *earlier ? "; " : "", text);
    field_set_text(record, "error", all.text);
}

static void publish(const struct injection *injection)
{
    if (injection->batch->recorded)
        report_record(RECORD_FAULT, json_incref(injection->record));
}

/* Lets the guardian carry the record on. The undo is journalled already, so a failure is borne. */
static void journal_record(const struct injection *injection)
{
    if (injection->entry && !injection->batch->undo_only)
        journal_write(injection->entry, json_pack("{s:O}", "record", injection->record), false,
                      &(struct error){0});
}

static void print_outcome(const json_t *record, bool undo_only)
{
    const char *kind = field_text(record, "kind"), *target = field_text(record, "target");
    const char *error = field_text(record, "error"), *output = field_text(record, "output");
    double confirmed = field_number(record, fault_state_names[FAULT_CONFIRMED]);
    double reverted = field_number(record, fault_state_names[FAULT_REVERTED]);
    double restored = field_number(record, fault_state_names[FAULT_RESTORED]);
    struct error packets = {0};

    if (json_object_get(record, "matched"))
        error_format(&packets, ", %lld packets hit", field_integer(record, "matched"));
    if (*error)
        report_line("%s %s: %s: %s", kind, target, field_text(record, "state"), error);
    else if (undo_only)
        report_line("%s %s: restored", kind, target);
    else
        report_line("%s %s: held %.3f s%s, usable %.3f s later", kind, target, reverted - confirmed,
                    packets.text, restored - reverted);
    FOR_EACH_ITEM(move, json_object_get(json_object_get(record, "gids"), "moved")) {
        AUTO_FREE char *text = gid_move_describe(move);

        report_line("%s %s: %s", kind, target, text);
    }
    if (*error && *output)
        report_line("%s %s: its commands printed: %s", kind, target, output);
}

static void finish(struct injection *injection, enum fault_state state, const char *error)
{
    set_state(injection->record, state);
    if (error)
        add_error(injection->record, error);
    probe_cancel(injection->probe);
    measure_finish(&injection->measurement);
    publish(injection);
    print_outcome(injection->record, injection->batch->undo_only);
    /* An undo that could not be carried out stays in the journal, for --reset. */
    if (injection->entry && injection->phase == PHASE_RESTORING)
        journal_clear(injection->entry);
    injection->phase = PHASE_OVER;
}

static bool journal_undo(struct injection *injection, struct error *error)
{
    json_t *fields = json_pack("{s:O,s:f,s:O}", "undo", injection->undo, "restore_timeout",
                               injection->restore_timeout, "record", injection->record);

    /* Only a fault that stays through a power cut needs its undo on the disk. */
    if (journal_write(injection->entry, fields, injection->ops->off_host, error))
        return true;
    journal_clear(injection->entry);
    return false;
}

static void prepare(struct injection *injection)
{
    const struct batch *batch = injection->batch;
    struct error error;

    stamp(injection->record, "planned_start", batch->start);
    if (isfinite(batch->downtime))
        stamp(injection->record, "planned_end", batch->start + batch->downtime);
    enter(injection, PHASE_APPLYING, INFINITY);
    if (!*field_text(injection->record, "error")) {
        measure_start(&injection->measurement, injection->target, injection->record);
        if (target_check_up(injection->target, &error))
            injection->undo = injection->ops->plan(injection, &error);
        if (injection->undo && journal_undo(injection, &error))
            return;
        add_error(injection->record, error.text);
    }
    finish(injection, FAULT_NOT_APPLIED, NULL);
}

/* `error` is why the fault does not count as applied, or NULL. */
static void start_undo(struct injection *injection, const char *error)
{
    if (error)
        add_error(injection->record, error);
    if (injection->batch->undo_line)
        report_line("%s", injection->batch->undo_line);
    injection->batch->undo_line = NULL;
    command_cancel(&injection->command);
    injection->commands = (struct command_tally){0};
    measure_reverting(&injection->measurement);
    enter(injection, PHASE_REVERTING, clock_mono() + injection->restore_timeout);
    stamp(injection->record, fault_state_names[FAULT_REVERTED], injection->phase_started);
}

static enum poll_result apply(struct injection *injection, struct error *error)
{
    bool first = fault_state_of(injection->record) == FAULT_STATE_UNKNOWN;

    if (first) {
        set_state(injection->record, FAULT_APPLIED);
        stamp(injection->record, fault_state_names[FAULT_APPLIED], clock_mono());
        journal_record(injection);
    }

    enum poll_result result = injection->ops->apply(injection, error);

    if (first)
        publish(injection);
    if (result == POLL_DONE) {
        injection->applied = true;
        injection->deadline = clock_mono() + injection->step->confirm_timeout;
    }
    return result;
}

static enum poll_result confirm(struct injection *injection, struct error *error)
{
    enum poll_result result = injection->ops->confirm(injection, error);

    if (result == POLL_DONE) {
        injection->confirmed_at = clock_mono();
        set_state(injection->record, FAULT_CONFIRMED);
        stamp(injection->record, fault_state_names[FAULT_CONFIRMED], injection->confirmed_at);
        measure_confirmed(&injection->measurement);
        journal_record(injection);
        publish(injection);
    }
    return result;
}

/* A slow command's fault may show before the command ends, so both are polled together. */
static void advance_applying(struct injection *injection)
{
    const struct batch *batch = injection->batch;
    struct error error;

    if ((!injection->applied && apply(injection, &error) == POLL_FAILED) ||
        (!injection->confirmed_at && confirm(injection, &error) == POLL_FAILED)) {
        start_undo(injection, error.text);
    } else if (injection->confirmed_at && (injection->applied || loop_stopping())) {
        enter(injection, PHASE_HOLDING,
              fmax(batch->start + batch->downtime, injection->confirmed_at + batch->downtime / 2));
    } else if (loop_stopping()) {
        start_undo(injection, "the injector was stopped before the fault showed");
    } else if (clock_mono() > injection->deadline) {
        error_format(&error, "after %g s %s", injection->step->confirm_timeout, error.text);
        start_undo(injection, error.text);
    }
}

static void advance_holding(struct injection *injection)
{
    struct error error;

    if (clock_mono() < injection->deadline && !loop_stopping())
        return;
    /* A network manager, say, may have raised the link long before its time. */
    if (injection->ops->confirm(injection, &error) == POLL_PENDING) {
        error_format(&error, "something else ended the fault early: %s", error.text);
        add_error(injection->record, error.text);
    }
    start_undo(injection, NULL);
}

static void advance_reverting(struct injection *injection)
{
    json_t *record = injection->record;
    struct error error;

    if (clock_mono() < injection->retry_at)
        return;

    enum poll_result result = injection->ops->revert(injection, &error);

    if (result == POLL_DONE) {
        enter(injection, PHASE_RESTORING, clock_mono() + injection->restore_timeout);
        set_state(record, FAULT_REVERTED);
        journal_record(injection);
        publish(injection);
    } else if (result == POLL_FAILED) {
        unsigned attempts = ++injection->failed_reverts;

        injection->retry_at = clock_mono() + REVERT_PAUSE * attempts;
        if (attempts < LEAST_REVERT_ATTEMPTS || injection->retry_at < injection->deadline) {
            report_line("%s %s: %s; trying again", field_text(record, "kind"),
                        field_text(record, "target"), error.text);
            stamp(record, fault_state_names[FAULT_REVERTED], injection->retry_at);
        } else {
            error_format(&error, "%s, the last of %u attempts", error.text, attempts);
            json_object_del(record, fault_state_names[FAULT_REVERTED]);
            finish(injection, FAULT_NOT_RESTORED, error.text);
        }
    }
}

static void advance_restoring(struct injection *injection)
{
    struct error error;

    if (!injection->usable_at) {
        enum poll_result result = injection->ops->restored(injection, &error);

        if (result == POLL_DONE && !measure_has_gids(&injection->measurement, &error))
            result = POLL_PENDING;
        if (result == POLL_DONE && injection->probe)
            result = probe_poll(injection->probe, &error);
        if (result == POLL_PENDING && clock_mono() > injection->deadline)
            result = poll_failed(&error, "after %g s %s", injection->restore_timeout, error.text);
        if (result == POLL_FAILED)
            finish(injection, FAULT_NOT_RESTORED, error.text);
        if (result != POLL_DONE)
            return;
        injection->usable_at = clock_mono();
    }

    double now = clock_mono();
    bool settled = measure_has_settled(&injection->measurement);
    bool took = !*field_text(injection->record, "error");

    if (settled || now > injection->usable_at + SETTLE_SECONDS) {
        stamp(injection->record, fault_state_names[FAULT_RESTORED],
              settled ? now : injection->usable_at);
        finish(injection, took ? FAULT_RESTORED : FAULT_NOT_APPLIED, NULL);
    }
}

/* Returns when to look again. Not every change makes an event, so it polls, ever more slowly. */
static double advance(struct injection *injection)
{
    enum injection_phase before = injection->phase;

    if (before == PHASE_APPLYING)
        advance_applying(injection);
    else if (before == PHASE_HOLDING)
        advance_holding(injection);
    else if (before == PHASE_REVERTING)
        advance_reverting(injection);
    else if (before == PHASE_RESTORING)
        advance_restoring(injection);

    double now = clock_mono();

    if (injection->phase == PHASE_OVER)
        return INFINITY;
    if (injection->phase != before)
        return now;
    if (injection->phase == PHASE_HOLDING)
        return injection->deadline;
    return now + fmin(0.001 + (now - injection->phase_started) / 20, 0.05);
}

static void advance_until_over(struct batch *batch)
{
    for (;;) {
        double wake = INFINITY;
        size_t over = 0;

        for (size_t i = 0; i < batch->count; i++) {
            wake = fmin(wake, advance(&batch->items[i]));
            if (batch->items[i].phase == PHASE_OVER)
                over++;
        }
        if (over == batch->count)
            return;
        /* Any event may be the one that an injection waits for: a link's, a port's or a child's. */
        loop_run_once(wake);
    }
}

void injection_add(struct batch *batch, const struct injection *injection)
{
    batch->items = xreallocarray(batch->items, batch->count + 1, sizeof(*injection));
    batch->items[batch->count] = *injection;
    batch->items[batch->count++].batch = batch;
}

size_t injection_run(struct batch *batch)
{
    size_t failed = 0;

    for (size_t i = 0; i < batch->count; i++) {
        if (batch->undo_only)
            start_undo(&batch->items[i], NULL);
        else
            prepare(&batch->items[i]);
    }
    advance_until_over(batch);
    for (size_t i = 0; i < batch->count; i++) {
        if (fault_state_of(batch->items[i].record) != FAULT_RESTORED)
            failed++;
        if (batch->undo_only)
            journal_release(batch->items[i].entry);
        json_decref(batch->items[i].record);
        json_decref(batch->items[i].undo);
    }
    free(batch->items);
    return failed;
}
