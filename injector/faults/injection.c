#include "injector/faults/kinds.h"

#include <math.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/records/records.h"
#include "injector/base/loop.h"
#include "injector/base/report.h"
#include "injector/faults/net_path.h"

#define LEAST_REVERT_ATTEMPTS 3
#define REVERT_PAUSE 0.25 /* seconds, times the failures so far */
#define SETTLE_SECONDS 1  /* for GIDs and port events to follow a port that is active */

struct batch {
    struct fault *faults;
    size_t count;
    double start, downtime;
    void (*on_undo)(void *data);
    void *data;
};

static void enter(struct fault *fault, enum fault_phase phase, double deadline)
{
    fault->phase = phase;
    fault->phase_started = clock_mono();
    fault->deadline = deadline;
}

static void set_state(struct fault *fault, const char *state)
{
    json_object_set_new(fault->record, "state", json_string(state));
}

static void publish(const struct fault *fault)
{
    if (fault->recorded)
        report_record(RECORD_FAULT, json_incref(fault->record));
}

/* Lets the guardian carry the record on. The undo is journalled already, so a failure is borne. */
static void note(const struct fault *fault)
{
    if (fault->entry && !fault->undo_only)
        journal_write(fault->entry, json_pack("{s:O}", "record", fault->record), false,
                      &(struct error){0});
}

static void add_error(struct fault *fault, const struct error *error)
{
    const char *earlier = fault_text(fault, "error");
    struct error all;

    error_format(&all, "%s%s%s", earlier, *earlier ? "; " : "", error->text);
    json_object_set_new(fault->record, "error", text_to_json(all.text));
}

static double span(const struct fault *fault, const char *from, const char *to)
{
    return json_number_value(json_object_get(fault->record, to)) -
           json_number_value(json_object_get(fault->record, from));
}

static void tell(const struct fault *fault)
{
    const char *kind = fault_text(fault, "kind"), *target = fault_text(fault, "target");
    const json_t *matched = json_object_get(fault->record, "matched");
    struct error packets = {0};

    if (matched)
        error_format(&packets, ", %lld packets hit", json_integer_value(matched));
    if (*fault_text(fault, "error"))
        report_line("%s %s: %s: %s", kind, target, fault_text(fault, "state"),
                    fault_text(fault, "error"));
    else if (fault->undo_only)
        report_line("%s %s: restored", kind, target);
    else
        report_line("%s %s: held %.3f s%s, usable %.3f s later", kind, target,
                    span(fault, "confirmed", "reverted"), packets.text,
                    span(fault, "reverted", "restored"));
    if (*fault_text(fault, "error") && *fault_text(fault, "output"))
        report_line("%s %s: its commands printed: %s", kind, target, fault_text(fault, "output"));
}

/* `trouble` is why the target is not back, or NULL. */
static void finish(struct fault *fault, const struct error *trouble)
{
    set_state(fault, trouble                       ? "not_restored"
                     : *fault_text(fault, "error") ? "not_applied"
                                                   : "restored");
    if (trouble)
        add_error(fault, trouble);
    probe_cancel(fault->probe);
    evidence_finish(&fault->evidence);
    publish(fault);
    tell(fault);
    /* An undo that could not be carried out stays in the journal, for --reset. */
    if (fault->entry && fault->phase == PHASE_RESTORING)
        journal_clear(fault->entry);
    fault->phase = PHASE_OVER;
}

static bool journal_undo(struct fault *fault, struct error *error)
{
    json_t *fields = json_pack("{s:O,s:f,s:O}", "undo", fault->undo, "restore_timeout",
                               fault->restore_timeout, "record", fault->record);

    /* A switch port is the only target that stays down through a power cut. */
    if (journal_write(fault->entry, fields, fault->kind == FAULT_EXEC, error))
        return true;
    journal_clear(fault->entry);
    return false;
}

static void prepare(struct fault *fault, const struct batch *batch)
{
    struct error error;

    fault_stamp(fault, "planned_start", batch->start);
    if (isfinite(batch->downtime))
        fault_stamp(fault, "planned_end", batch->start + batch->downtime);
    enter(fault, PHASE_APPLYING, INFINITY);
    if (*fault_text(fault, "error")) {
        finish(fault, NULL);
        return;
    }
    evidence_start(&fault->evidence, fault->target, fault->record);
    if (path_check(fault->target, &error))
        fault->undo = fault_ops_of(fault->kind)->plan(fault, &error);
    if (!fault->undo || !journal_undo(fault, &error)) {
        add_error(fault, &error);
        finish(fault, NULL);
    }
}

static void start_undo(struct fault *fault, struct batch *batch)
{
    if (batch->on_undo)
        batch->on_undo(batch->data);
    batch->on_undo = NULL;
    command_cancel(&fault->command);
    evidence_reverting(&fault->evidence);
    enter(fault, PHASE_REVERTING, clock_mono() + fault->restore_timeout);
    fault_stamp(fault, "reverted", fault->phase_started);
}

static enum poll_result apply(struct fault *fault, struct error *error)
{
    bool first = !json_object_get(fault->record, "applied");

    if (first) {
        set_state(fault, "applied");
        fault_stamp(fault, "applied", clock_mono());
        note(fault);
    }

    enum poll_result result = fault_ops_of(fault->kind)->apply(fault, error);

    if (first)
        publish(fault);
    if (result == POLL_DONE) {
        fault->applied = true;
        fault->deadline = clock_mono() + fault->confirm_timeout;
    }
    return result;
}

static enum poll_result confirm(struct fault *fault, struct error *error)
{
    enum poll_result result = fault_ops_of(fault->kind)->confirm(fault, error);

    if (result == POLL_DONE) {
        fault->confirmed_at = clock_mono();
        set_state(fault, "confirmed");
        fault_stamp(fault, "confirmed", fault->confirmed_at);
        evidence_confirmed(&fault->evidence);
        note(fault);
        publish(fault);
    }
    return result;
}

/* A slow command's fault may show before the command ends, so both are polled together. */
static void advance_applying(struct fault *fault, struct batch *batch)
{
    struct error error;
    enum poll_result result = fault->applied ? POLL_DONE : apply(fault, &error);

    if (result != POLL_FAILED && !fault->confirmed_at)
        result = confirm(fault, &error);
    if (result != POLL_FAILED && fault->confirmed_at && (fault->applied || loop_stopping())) {
        enter(fault, PHASE_HOLDING,
              fmax(batch->start + batch->downtime, fault->confirmed_at + batch->downtime / 2));
        return;
    }
    if (result != POLL_FAILED && loop_stopping())
        error_format(&error, "the injector was stopped before the fault showed");
    else if (result != POLL_FAILED && clock_mono() > fault->deadline)
        error_format(&error, "after %g s %s", fault->confirm_timeout, error.text);
    else if (result != POLL_FAILED)
        return;
    add_error(fault, &error);
    start_undo(fault, batch);
}

static void advance_holding(struct fault *fault, struct batch *batch)
{
    struct error error;

    if (clock_mono() < fault->deadline && !loop_stopping())
        return;
    /* A network manager, say, may have raised the link long before its time. */
    if (fault_ops_of(fault->kind)->confirm(fault, &error) == POLL_PENDING) {
        error_format(&error, "something else ended the fault early: %s", error.text);
        add_error(fault, &error);
    }
    start_undo(fault, batch);
}

static void advance_reverting(struct fault *fault)
{
    struct error error;

    if (clock_mono() < fault->retry_at)
        return;

    enum poll_result result = fault_ops_of(fault->kind)->revert(fault, &error);

    if (result == POLL_DONE) {
        enter(fault, PHASE_RESTORING, clock_mono() + fault->restore_timeout);
        set_state(fault, "reverted");
        note(fault);
        publish(fault);
    } else if (result == POLL_FAILED) {
        fault->retry_at = clock_mono() + REVERT_PAUSE * ++fault->failed_reverts;
        if (fault->failed_reverts < LEAST_REVERT_ATTEMPTS || fault->retry_at < fault->deadline) {
            report_line("%s %s: %s; trying again", fault_text(fault, "kind"),
                        fault_text(fault, "target"), error.text);
            fault_stamp(fault, "reverted", fault->retry_at);
        } else {
            error_format(&error, "%s, the last of %u attempts", error.text, fault->failed_reverts);
            json_object_del(fault->record, "reverted");
            finish(fault, &error);
        }
    }
}

static void advance_restoring(struct fault *fault)
{
    struct error error;

    if (!fault->usable_at) {
        enum poll_result result = fault_ops_of(fault->kind)->restored(fault, &error);

        if (result == POLL_DONE && fault->probe)
            result = probe_poll(fault->probe, &error);
        if (result == POLL_PENDING && clock_mono() > fault->deadline)
            result = poll_failed(&error, "after %g s %s", fault->restore_timeout, error.text);
        if (result == POLL_FAILED)
            finish(fault, &error);
        if (result != POLL_DONE)
            return;
        fault->usable_at = clock_mono();
    }

    double now = clock_mono(); /* reading the GID table takes time */
    bool settled = evidence_has_settled(&fault->evidence);

    if (settled || now > fault->usable_at + SETTLE_SECONDS) {
        fault_stamp(fault, "restored", settled ? now : fault->usable_at);
        finish(fault, NULL);
    }
}

/* Returns when to look again. Not every change makes an event, so a wait polls, ever more slowly.
 */
static double advance(struct fault *fault, struct batch *batch)
{
    enum fault_phase before = fault->phase;

    if (before == PHASE_APPLYING)
        advance_applying(fault, batch);
    else if (before == PHASE_HOLDING)
        advance_holding(fault, batch);
    else if (before == PHASE_REVERTING)
        advance_reverting(fault);
    else if (before == PHASE_RESTORING)
        advance_restoring(fault);

    double now = clock_mono();

    if (fault->phase == PHASE_OVER)
        return INFINITY;
    if (fault->phase != before)
        return now;
    if (fault->phase == PHASE_HOLDING)
        return fault->deadline;
    return now + fmin(0.001 + (now - fault->phase_started) / 20, 0.05);
}

static size_t see_through(struct batch *batch)
{
    ev_timer timer = {0};

    for (;;) {
        double wake = INFINITY;
        size_t over = 0, failed = 0;

        for (struct fault *fault = batch->faults; fault < batch->faults + batch->count; fault++) {
            wake = fmin(wake, advance(fault, batch));
            over += fault->phase == PHASE_OVER;
            failed += strcmp(fault_text(fault, "state"), "restored") != 0;
        }
        if (over == batch->count) {
            ev_timer_stop(event_loop, &timer);
            return failed;
        }
        loop_wake_by(&timer, wake);
        ev_run(event_loop, EVRUN_ONCE);
    }
}

size_t engine_run(struct fault *faults, size_t count, double start, double downtime,
                  void (*on_undo)(void *data), void *data)
{
    struct batch batch = {faults, count, start, downtime, on_undo, data};

    for (size_t i = 0; i < count; i++)
        prepare(&faults[i], &batch);
    return see_through(&batch);
}

size_t engine_undo(struct fault *faults, size_t count)
{
    struct batch batch = {faults, count};

    for (size_t i = 0; i < count; i++) {
        faults[i].undo_only = true;
        start_undo(&faults[i], &batch);
    }
    return see_through(&batch);
}
