#include "injector/modes/target_set.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/records/records.h"
#include "injector/base/loop.h"
#include "injector/faults/net_path.h"
#include "injector/host/lockout.h"
#include "injector/host/netlink.h"

/* Several steps may fail for one reason. */
static void refuse(struct rig *rig, const struct error *error)
{
    if (strlist_contains(&rig->refusals, error->text))
        return;
    strlist_add(&rig->refusals, error->text);
    complain("%s", error->text);
}

/* Returns the rig's own copy of a new target, which it frees if it has one already. */
static struct target *add_target(struct rig *rig, struct target *target)
{
    for (size_t i = 0; i < rig->target_count; i++) {
        if (!strcmp(rig->targets[i]->entry_name, target->entry_name)) {
            target_free(target);
            return rig->targets[i];
        }
    }
    rig->targets = xreallocarray(rig->targets, rig->target_count + 1, sizeof(void *));
    rig->targets[rig->target_count++] = target;
    return target;
}

static bool add_interface(struct rig *rig, struct rig_step *bound, const char *name,
                          const char *peer, struct error *error)
{
    const struct link *link = host_find(&rig->host, name, error);

    if (!link)
        return false;

    struct target *target = add_target(rig, target_for_interface(&rig->host, link));

    for (size_t i = 0; i < bound->count; i++) {
        if (bound->targets[i] == target)
            return error_set(error, "%s is named twice, once through an RDMA port", target->name);
    }
    if (peer && !(bound->probes[bound->count] = probe_create(peer, &rig->host.links, link, error)))
        return false;
    bound->targets[bound->count++] = target;
    return true;
}

static void find_interfaces(struct rig *rig, const struct schedule_step *step,
                            struct rig_step *bound)
{
    const char *probe = step->probe ? step->probe : rig->settings->probe;
    struct strlist peers = {0};
    struct error error;

    strlist_split(&peers, probe ? probe : "", ", ");
    if (probe && peers.count != 1 && peers.count != step->interfaces.count) {
        error_format(&error, "probe '%s': give one address, or one for each interface", probe);
        refuse(rig, &error);
        strlist_free(&peers);
    }
    for (size_t i = 0; i < step->interfaces.count; i++) {
        if (!add_interface(rig, bound, step->interfaces.items[i],
                           peers.count ? peers.items[i % peers.count] : NULL, &error))
            refuse(rig, &error);
    }
    strlist_free(&peers);
}

static void find_step(struct rig *rig, const struct schedule_step *step, struct rig_step *bound)
{
    struct error error;

    if (step->kind != FAULT_PAUSE) {
        find_interfaces(rig, step, bound);
    } else if (step->pid && !rig->settings->reset) {
        struct target *target = target_for_process(step->pid, &error);

        if (target)
            bound->targets[bound->count++] = add_target(rig, target);
        else
            refuse(rig, &error);
    }
    if (step->kind != FAULT_PAUSE && step->kind != FAULT_EXEC && !netlink_may_configure()) {
        error_format(&error, "%s faults need CAP_NET_ADMIN; run as root",
                     fault_kinds[step->kind].name);
        refuse(rig, &error);
    }
}

bool rig_find(struct rig *rig, const struct settings *settings)
{
    const struct schedule *schedule = &settings->schedule;
    struct error error;

    *rig = (struct rig){settings, .steps = xcalloc(schedule->count, sizeof(*rig->steps))};
    if (!journal_open(settings->journal_dir, false, &error))
        refuse(rig, &error);
    if (!host_load(&rig->host, &error)) {
        refuse(rig, &error);
        return false;
    }
    for (size_t i = 0; i < schedule->count; i++)
        find_step(rig, &schedule->steps[i], &rig->steps[i]);
    for (size_t i = 0; i < rig->target_count; i++) {
        if (!rig->targets[i]->process.pid &&
            !target_claim(rig->targets[i], !settings->check, &error))
            refuse(rig, &error);
    }
    return !rig->refusals.count;
}

bool rig_hold(struct rig *rig)
{
    struct error error;

    if (!journal_open(rig->settings->journal_dir, true, &error)) {
        refuse(rig, &error);
        return false;
    }
    for (size_t i = 0; i < rig->target_count; i++) {
        if (!target_hold(rig->targets[i], &error))
            refuse(rig, &error);
    }
    return !rig->refusals.count;
}

/* An interface that was raised a moment ago is not yet "already down". */
static void await_carrier(const struct target *target)
{
    double deadline = clock_mono() + LINK_STARTING_SECONDS;
    struct link link;

    while (!link_read(target->link.index, &link) && link.state == LINK_STARTING &&
           clock_mono() < deadline)
        loop_run_once(clock_mono() + 0.01);
}

static bool check_probe(struct probe *probe, double timeout, struct error *error)
{
    double deadline = clock_mono() + timeout;
    enum poll_result result;

    while ((result = probe_poll(probe, error)) == POLL_PENDING && clock_mono() < deadline &&
           !loop_stopping())
        loop_run_once(clock_mono() + 0.02);
    probe_cancel(probe);
    return result == POLL_DONE;
}

static void check_target(struct rig *rig, const struct schedule_step *step, struct target *target,
                         struct probe *probe)
{
    const struct settings *settings = rig->settings;
    const struct fault_ops *ops = fault_ops_of(step->kind);
    struct error error;

    if (!target->process.pid) {
        await_carrier(target);
        if (!settings->force && !lockout_check(&rig->host.links, &target->link, &error))
            refuse(rig, &error);
    }
    /* Only --check sees this: a start replays the journal first, or is refused by the claim. */
    if (target_is_left_over(target))
        return;
    if (!path_check(target, &error) || (ops->check && !ops->check(step, target, &error)) ||
        (probe && !check_probe(probe, settings->confirm_timeout, &error)))
        refuse(rig, &error);
}

bool rig_check(struct rig *rig)
{
    const struct schedule *schedule = &rig->settings->schedule;

    for (size_t s = 0; s < schedule->count; s++) {
        for (size_t i = 0; i < rig->steps[s].count; i++)
            check_target(rig, &schedule->steps[s], rig->steps[s].targets[i],
                         rig->steps[s].probes[i]);
    }
    return !rig->refusals.count;
}

void rig_free(struct rig *rig)
{
    for (size_t s = 0; rig->steps && s < rig->settings->schedule.count; s++) {
        for (size_t i = 0; i < rig->steps[s].count; i++)
            probe_free(rig->steps[s].probes[i]);
    }
    for (size_t i = 0; i < rig->target_count; i++)
        target_free(rig->targets[i]);
    free(rig->targets);
    free(rig->steps);
    strlist_free(&rig->refusals);
    host_free(&rig->host);
    *rig = (struct rig){0};
}

struct fault rig_make_fault(const struct rig *rig, size_t index, struct target *target,
                            struct probe *probe)
{
    const struct settings *settings = rig->settings;
    const struct schedule_step *step = &settings->schedule.steps[index];

    return (struct fault){
        .kind = step->kind,
        .step = step,
        .target = target,
        .probe = probe,
        .entry = target ? target->entry : NULL,
        .record = json_pack("{s:s,s:o}", "kind", fault_kinds[step->kind].name, "target",
                            text_to_json(target ? target->name : "")),
        .confirm_timeout =
            step->confirm_timeout ? step->confirm_timeout : settings->confirm_timeout,
        .restore_timeout =
            step->restore_timeout ? step->restore_timeout : settings->restore_timeout,
    };
}
