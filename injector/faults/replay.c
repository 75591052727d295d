#include "injector/faults/replay.h"

#include "common/base/clock.h"
#include "injector/base/loop.h"
#include "injector/base/report.h"
#include "injector/faults/kinds.h"

struct replay {
    struct batch batch;
    bool own_only;
    size_t failed, locked;
};

/* Returns whether the batch has taken the entry, which is NULL if its file has been removed. */
static bool add_undo(struct replay *replay, const char *name, struct journal_entry *entry,
                     json_t *fields)
{
    json_t *record = json_object_get(fields, "record"), *undo = json_object_get(fields, "undo");
    const struct fault_ops *ops = fault_kind_ops[fault_kind_named(field_text(record, "kind"))];
    double timeout = field_number(fields, "restore_timeout");

    if (field_integer(fields, "v") != JOURNAL_VERSION || !ops || !undo || isnan(timeout)) {
        complain("%s/%s is damaged, or from a later release; undo its fault by hand and remove it",
                 journal_folder(), name);
        replay->failed++;
        return false;
    }
    if (!journal_is_from_this_boot(fields)) {
        /* A reboot has undone all that was done on this host. */
        json_object_del(undo, "path");
        if (!ops->off_host) {
            journal_clear(entry);
            return false;
        }
    }
    if (!replay->own_only)
        json_object_del(record, "error");
    else if (!json_object_get(record, fault_state_names[FAULT_CONFIRMED]))
        field_set_text(record, "error", "the injector died before the fault showed");
    report_line("Undoing from the journal: %s %s", field_text(record, "kind"),
                field_text(record, "target"));
    injection_add(&replay->batch, &(struct injection){.ops = ops,
                                                      .entry = entry,
                                                      .record = json_incref(record),
                                                      .undo = json_incref(undo),
                                                      .restore_timeout = timeout});
    return true;
}

static void visit(struct replay *replay, const char *name)
{
    struct error error;
    struct journal_entry *entry = journal_hold(name, &error);
    bool locked = !entry && errno == EWOULDBLOCK;
    json_auto_t *fields = journal_peek(name);
    bool wanted = fields && (!replay->own_only || journal_is_own(fields));

    if (locked && wanted) {
        replay->locked++;
    } else if (!entry && !locked) {
        complain("%s", error.text);
        replay->failed++;
    } else if (!wanted || !add_undo(replay, name, entry, fields)) {
        journal_release(entry);
    }
}

static struct replay replay_once(bool own_only)
{
    struct replay replay = {.batch = {.undo_only = true, .recorded = own_only},
                            .own_only = own_only};
    /* Somebody may have cleaned up the journal's folder during the fault. */
    json_auto_t *removed = own_only ? journal_take_removed() : NULL;
    AUTO_STRLIST names = {0};
    const char *name;
    json_t *fields;

    json_object_foreach(removed, name, fields)
        add_undo(&replay, name, NULL, fields);
    journal_names(&names);
    for (size_t i = 0; i < names.count; i++)
        visit(&replay, names.items[i]);
    replay.failed += injection_run(&replay.batch);
    return replay;
}

size_t replay_all(void)
{
    return replay_once(false).failed;
}

void replay_own(void)
{
    /* The dead injector's locks may outlast its end of the guardian's socket for a moment. */
    while (replay_once(true).locked)
        loop_run_once(clock_mono() + 0.01);
}
