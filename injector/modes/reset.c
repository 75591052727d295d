/* Replays the journal, and then brings the given interfaces up, however they came to be down. */
#include <stdlib.h>
#include <string.h>

#include "injector/base/report.h"
#include "injector/faults/filter.h"
#include "injector/faults/kinds.h"
#include "injector/faults/replay.h"
#include "injector/host/netlink.h"
#include "injector/modes/modes.h"
#include "injector/modes/target_set.h"

struct resets {
    struct fault *faults;
    size_t count, failed;
};

static bool has_twin(const struct resets *resets, const struct fault *fault)
{
    for (size_t i = 0; i < resets->count; i++) {
        if (json_equal(resets->faults[i].undo, fault->undo))
            return true;
    }
    return false;
}

static bool clear_host_side(const struct target *target, struct error *error)
{
    int why = link_set_up(target->link.index, true);

    if (why)
        return error_set(error, "cannot bring it up: %s", strerror(why));
    return fault_filter_remove(target->link.index, error);
}

/* A reset is the undo of a fault that was never applied: a step's "up" command, or a link's. */
static void add_reset(struct resets *resets, const struct rig *rig, size_t step, size_t index)
{
    struct target *target = rig->steps[step].targets[index];
    struct fault fault = rig_make_fault(rig, step, target, rig->steps[step].probes[index]);
    struct error error;

    fault.entry = NULL;
    if (fault.kind != FAULT_EXEC)
        fault.kind = FAULT_LINK;
    json_object_set_new(fault.record, "kind", json_string("reset"));
    if (!netlink_may_configure() || clear_host_side(target, &error))
        fault.undo = fault_ops_of(fault.kind)->plan(&fault, &error);
    if (!fault.undo) {
        complain("%s: %s", target->name, error.text);
        resets->failed++;
    }
    if (!fault.undo || has_twin(resets, &fault)) {
        fault_free(&fault);
        return;
    }
    resets->faults = xreallocarray(resets->faults, resets->count + 1, sizeof(fault));
    resets->faults[resets->count++] = fault;
}

static size_t raise_all(const struct rig *rig)
{
    struct resets resets = {0};

    for (size_t step = 0; step < rig->settings->schedule.count; step++) {
        for (size_t i = 0; i < rig->steps[step].count; i++)
            add_reset(&resets, rig, step, i);
    }
    resets.failed += engine_undo(resets.faults, resets.count);
    for (size_t i = 0; i < resets.count; i++)
        fault_free(&resets.faults[i]);
    free(resets.faults);
    return resets.failed;
}

enum exit_code mode_reset(const struct settings *settings)
{
    struct rig rig;
    bool found = rig_find(&rig, settings);

    /* A mistyped interface is no reason to leave the journal's faults in place. */
    size_t failed = replay_all();

    if (found)
        failed += raise_all(&rig);
    rig_free(&rig);
    report_flush();
    return !found ? EXIT_USAGE : failed ? EXIT_INCONCLUSIVE : EXIT_PASS;
}
