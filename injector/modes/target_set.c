#include "injector/modes/target_set.h"

#include "common/base/clock.h"
#include "injector/base/loop.h"
#include "injector/faults/kinds.h"
#include "injector/host/lockout.h"

/* Returns false. Several steps may fail for one reason, which is printed once. */
static bool refuse(struct target_set *set, const struct error *error)
{
    if (!strlist_contains(&set->refusals, error->text))
        complain("%s", error->text);
    strlist_add(&set->refusals, error->text);
    return false;
}

/* Returns the set's own copy of a new target, which it frees if it has one already. */
static struct target *add_target(struct target_set *set, struct target *target)
{
    for (size_t i = 0; i < set->count; i++) {
        if (!strcmp(set->targets[i]->entry_name, target->entry_name)) {
            target_free(target);
            return set->targets[i];
        }
    }
    set->targets = xreallocarray(set->targets, set->count + 1, sizeof(void *));
    set->targets[set->count++] = target;
    return target;
}

static void add_use(struct target_set *set, struct step_target use)
{
    set->uses = xreallocarray(set->uses, set->use_count + 1, sizeof(use));
    set->uses[set->use_count++] = use;
}

/* The members of a bond that a step takes away with it, NULL-terminated. */
static struct target *const *members_cut(const struct step_target *use)
{
    static struct target *const none[] = {NULL};

    return fault_kind_ops[use->step->kind]->cuts_links ? use->target->members : none;
}

static bool add_interface(struct target_set *set, const struct schedule_step *step,
                          const char *name, const char *peer, struct error *error)
{
    const struct link *link = host_find(&set->host, name, error);
    struct step_target use = {.step = step, .name = name};

    if (!link)
        return false;
    use.target = add_target(set, target_for_interface(&set->host, link));
    for (size_t i = set->use_count; i-- > 0 && set->uses[i].step == step;) {
        if (set->uses[i].target == use.target)
            return error_set(error, "%s is named twice, once through an RDMA port", link->name);
    }
    if (peer && !(use.probe = probe_create(peer, &set->host.links, link, error)))
        return false;
    for (struct target *const *member = members_cut(&use); *member; member++)
        add_target(set, target_for_interface(&set->host, &(*member)->link));
    add_use(set, use);
    return true;
}

static void find_interfaces(struct target_set *set, const struct schedule_step *step)
{
    AUTO_STRLIST peers = {0};
    struct error error;

    strlist_split(&peers, step->probe ? step->probe : "", ", ");
    if (step->probe && peers.count != 1 && peers.count != step->interfaces.count) {
        error_format(&error, "probe '%s': give one address, or one for each interface",
                     step->probe);
        refuse(set, &error);
        strlist_free(&peers);
    }
    for (size_t i = 0; i < step->interfaces.count; i++) {
        if (!add_interface(set, step, step->interfaces.items[i],
                           peers.count ? peers.items[i % peers.count] : NULL, &error))
            refuse(set, &error);
    }
}

static void find_step(struct target_set *set, const struct schedule_step *step)
{
    struct error error;

    if (fault_kinds[step->kind].reach == REACH_INTERFACE) {
        find_interfaces(set, step);
    } else if (step->pid && !set->settings->reset) {
        struct target *target = target_for_process(step->pid, &error);

        if (target)
            add_use(set, (struct step_target){.step = step, .target = add_target(set, target)});
        else
            refuse(set, &error);
    }
    if (fault_kind_ops[step->kind]->needs_net_admin && !netlink_may_configure()) {
        error_format(&error, "%s faults need CAP_NET_ADMIN; run as root",
                     fault_kinds[step->kind].name);
        refuse(set, &error);
    }
}

bool target_set_find(struct target_set *set, const struct settings *settings)
{
    struct error error;

    *set = (struct target_set){.settings = settings};
    if (!journal_open(settings->journal_dir, false, &error))
        refuse(set, &error);
    if (!host_load(&set->host, &error))
        return refuse(set, &error);
    for (size_t i = 0; i < settings->schedule.count; i++)
        find_step(set, &settings->schedule.steps[i]);
    for (size_t i = 0; i < set->count; i++) {
        if (!set->targets[i]->process.pid &&
            !target_claim(set->targets[i], !settings->check, &error))
            refuse(set, &error);
    }
    return !set->refusals.count;
}

bool target_set_hold(struct target_set *set)
{
    struct error error;

    if (!journal_open(set->settings->journal_dir, true, &error))
        return refuse(set, &error);
    for (size_t i = 0; i < set->count; i++) {
        if (!target_hold(set->targets[i], &error))
            refuse(set, &error);
    }
    return !set->refusals.count;
}

/* An interface that was raised a moment ago is not yet "already down". */
static void await_carrier(int index)
{
    double deadline = clock_mono() + LINK_STARTING_SECONDS;
    struct link link;

    while (!link_read(index, &link) && link.state == LINK_STARTING && clock_mono() < deadline)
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

/* A member may carry more than its bond, such as a VLAN of its own. */
static bool check_lockout(const struct links *links, const struct step_target *use,
                          struct error *error)
{
    if (!lockout_check(links, &use->target->link, error))
        return false;
    for (struct target *const *member = members_cut(use); *member; member++) {
        if (!lockout_check(links, &(*member)->link, error))
            return error_set(error, "%s: its member %s", use->target->name, error->text);
    }
    return true;
}

bool target_set_check(struct target_set *set)
{
    for (size_t i = 0; i < set->count; i++) {
        if (!set->targets[i]->process.pid)
            await_carrier(set->targets[i]->link.index);
    }
    for (size_t i = 0; i < set->use_count; i++) {
        const struct step_target *use = &set->uses[i];
        const struct fault_ops *ops = fault_kind_ops[use->step->kind];
        const struct target *target = use->target;
        struct error error;

        if (!target->process.pid && !set->settings->force &&
            !check_lockout(&set->host.links, use, &error))
            refuse(set, &error);
        /* Only --check sees this: a start replays the journal first, or is refused by the claim. */
        if (journal_has_undo(target->entry_name))
            continue;
        if (!target_check_up(target, &error) ||
            (ops->check && !ops->check(use->step, target, &error)) ||
            (use->probe && !check_probe(use->probe, set->settings->confirm_timeout, &error)))
            refuse(set, &error);
    }
    return !set->refusals.count;
}

void target_set_free(struct target_set *set)
{
    for (size_t i = 0; i < set->use_count; i++)
        free(set->uses[i].probe);
    for (size_t i = 0; i < set->count; i++)
        target_free(set->targets[i]);
    free(set->targets);
    free(set->uses);
    strlist_free(&set->refusals);
    host_free(&set->host);
}
