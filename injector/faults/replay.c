#include "injector/faults/replay.h"

#include <errno.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/options/words.h"
#include "injector/base/loop.h"
#include "injector/base/report.h"
#include "injector/faults/kinds.h"

struct replay {
    bool own_only;
    struct fault *faults;
    size_t count;
    size_t failed, locked;
};

static bool revive(json_t *fields, struct fault *fault)
{
    json_t *record, *undo;
    const char *kind;

    if (!journal_is_readable(fields) ||
        json_unpack(fields, "{s:o,s:o,s:F}", "record", &record, "undo", &undo, "restore_timeout",
                    &fault->restore_timeout) ||
        json_unpack(record, "{s:s}", "kind", &kind) || !fault_ops_of(fault_kind_named(kind)))
        return false;
    fault->kind = fault_kind_named(kind);
    fault->record = json_incref(record);
    fault->undo = json_incref(undo);
    return true;
}

static void add_fault(struct replay *replay, struct fault *fault)
{
    fault->recorded = replay->own_only;
    if (!replay->own_only)
        json_object_del(fault->record, "error");
    else if (!json_object_get(fault->record, "confirmed"))
        json_object_set_new(fault->record, "error",
                            json_string("the injector died before the fault showed"));
    report_line("Undoing from the journal: %s %s", fault_text(fault, "kind"),
                fault_text(fault, "target"));
    replay->faults = xreallocarray(replay->faults, replay->count + 1, sizeof(*fault));
    replay->faults[replay->count++] = *fault;
}

/* Returns whether the entry is now a fault's. */
static bool adopt(struct replay *replay, const char *name, struct journal_entry *entry,
                  json_t *fields)
{
    struct fault fault = {.entry = entry};

    if (!revive(fields, &fault)) {
        char *path = journal_path(name);

        complain("%s is damaged, or from a later release; undo its fault by hand and remove it",
                 path);
        free(path);
        replay->failed++;
        return false;
    }
    if (!journal_is_from_this_boot(fields)) {
        /* A reboot undoes everything but a switch port. */
        json_object_del(fault.undo, "path");
        if (fault.kind != FAULT_EXEC) {
            fault_free(&fault);
            journal_clear(entry);
            return false;
        }
    }
    add_fault(replay, &fault);
    return true;
}

static void visit(struct replay *replay, const char *name)
{
    struct error error;
    struct journal_entry *entry = journal_hold(name, &error);
    bool locked = !entry && errno == EWOULDBLOCK;
    json_t *fields = journal_peek(name);
    bool wanted = fields && (!replay->own_only || journal_is_own(fields));

    if (locked) {
        replay->locked += wanted;
    } else if (!entry) {
        complain("%s", error.text);
        replay->failed++;
    } else if (!wanted || !adopt(replay, name, entry, fields)) {
        journal_release(entry);
    }
    json_decref(fields);
}

/* Somebody may have cleaned up the journal's folder during the fault. */
static void add_removed(struct replay *replay)
{
    json_t *removed = journal_take_removed(), *fields;
    size_t i;

    json_array_foreach(removed, i, fields) {
        struct fault fault = {0};

        if (revive(fields, &fault))
            add_fault(replay, &fault);
    }
    json_decref(removed);
}

static struct replay replay_once(bool own_only)
{
    struct replay replay = {own_only};
    struct strlist names = {0};

    if (own_only)
        add_removed(&replay);
    journal_names(&names);
    for (size_t i = 0; i < names.count; i++)
        visit(&replay, names.items[i]);
    replay.failed += engine_undo(replay.faults, replay.count);
    for (size_t i = 0; i < replay.count; i++) {
        journal_release(replay.faults[i].entry);
        fault_free(&replay.faults[i]);
    }
    free(replay.faults);
    strlist_free(&names);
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
