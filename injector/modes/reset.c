/* Replays the journal, and then brings the given interfaces up, however they came to be down. */
#include "injector/base/report.h"
#include "injector/faults/kinds.h"
#include "injector/faults/replay.h"
#include "injector/modes/modes.h"

static bool purge(const struct target *target, struct error *error)
{
    for (size_t kind = 0; kind < ARRAY_SIZE(fault_kind_ops); kind++) {
        const struct fault_ops *ops = fault_kind_ops[kind];

        if (ops && ops->purge && !ops->purge(target->link.index, error))
            return false;
    }
    for (struct target **member = target->members; *member; member++) {
        if (!purge(*member, error))
            return false;
    }
    return true;
}

/* A reset is the undo of a fault that was never applied: a step's "up" command, or a link's. */
static bool add_reset(struct batch *batch, const struct step_target *use, struct error *error)
{
    const struct fault_ops *ops = fault_kind_ops[use->step->kind];
    struct injection reset = {.ops = ops->off_host ? ops : fault_kind_ops[FAULT_LINK],
                              .step = use->step,
                              .target = use->target,
                              .probe = use->probe,
                              .restore_timeout = use->step->restore_timeout,
                              .resets = true};

    if (netlink_may_configure() && !purge(use->target, error))
        return false;
    if (!(reset.undo = reset.ops->plan(&reset, error)))
        return false;
    for (size_t i = 0; i < batch->count; i++) {
        if (json_equal(batch->items[i].undo, reset.undo)) {
            json_decref(reset.undo);
            return true;
        }
    }
    reset.record =
        json_pack("{s:s,s:o}", "kind", "reset", "target", text_to_json(use->target->name));
    injection_add(batch, &reset);
    return true;
}

enum exit_code mode_reset(const struct settings *settings)
{
    struct batch batch = {.undo_only = true};
    struct target_set set;
    struct error error;
    bool found = target_set_find(&set, settings);

    /* A mistyped interface is no reason to leave the journal's faults in place. */
    size_t failed = replay_all();

    for (size_t i = 0; found && i < set.use_count; i++) {
        if (!add_reset(&batch, &set.uses[i], &error)) {
            complain("%s: %s", set.uses[i].target->name, error.text);
            failed++;
        }
    }
    failed += injection_run(&batch);
    target_set_free(&set);
    report_flush();
    if (!found)
        return EXIT_USAGE;
    return failed ? EXIT_INCONCLUSIVE : EXIT_PASS;
}
