/*
 * Runs a site's own commands, such as those that toggle a switch port, and watches the link.
 *
 * The undo has the two commands as "down" and "up". If they name {member}, it has "runs" in their
 * place: such a pair for each member of the bond.
 */
#include <limits.h>

#include "common/options/words.h"
#include "common/records/fields.h"
#include "injector/faults/net_path.h"

/* What the placeholders stand for. */
struct filling {
    const struct target *target;
    const char *member;
    bool member_named; /* set by the first {member} */
};

static bool add_value(struct bytes *text, const char *name, struct filling *filling,
                      struct error *error)
{
    const struct target *target = filling->target;
    const struct rdma_port *port = target->ports[0];
    char host[HOST_NAME_MAX + 1] = {0};
    const struct {
        const char *name, *value;
    } placeholders[] = {
        {"interface", target->name},
        {"member", filling->member},
        {"host", host},
        {"mac", target->link.mac},
        {"rdma_port", port ? port->name : NULL},
        {"rdma_device", port ? port->device : NULL},
        {"port", port ? strrchr(port->name, ':') + 1 : NULL},
    };
    const char *names[ARRAY_SIZE(placeholders) + 1] = {0};

    gethostname(host, HOST_NAME_MAX);
    for (size_t i = 0; i < ARRAY_SIZE(placeholders); i++)
        names[i] = placeholders[i].name;

    int index = words_find(names, name);

    if (index < 0)
        return error_set(error, "unknown placeholder {%s}; the nearest is {%s}, and {{ is a brace",
                         name, words_nearest(names, name));
    if (!placeholders[index].value)
        return error_set(error, "%s has no RDMA port to put in {%s}", target->name, name);
    if (!strcmp(name, "member"))
        filling->member_named = true;
    bytes_add(text, placeholders[index].value, strlen(placeholders[index].value));
    return true;
}

/* Only a plain name in braces is a placeholder, so JSON and most scripts pass as they are. */
static bool add_word(struct strlist *argv, const char *word, struct filling *filling,
                     struct error *error)
{
    AUTO_BYTES text = {0};
    char name[32], closing;

    for (const char *c = word; *c; c++) {
        if (sscanf(c, "{%31[A-Za-z_]%c", name, &closing) == 2 && closing == '}') {
            if (!add_value(&text, name, filling, error))
                return false;
            c += strlen(name) + 1;
        } else {
            bytes_add(&text, c, 1);
            if (!strncmp(c, "{{", 2))
                c++;
        }
    }
    strlist_add(argv, text.length ? text.data : "");
    return true;
}

/* The program's path is made absolute, since whoever replays the journal may have another PATH. */
static bool add_command(json_t *undo, const char *which, const struct strlist *words,
                        struct filling *filling, struct error *error)
{
    AUTO_STRLIST argv = {0};

    for (size_t i = 0; i < words->count; i++) {
        if (!add_word(&argv, words->items[i], filling, error))
            return false;
    }

    AUTO_FREE char *program = argv.count ? command_find(argv.items[0], error) : NULL;

    if (!program)
        return false;
    json_object_set_new(undo, which, texts_to_json(argv.items));
    json_array_set_new(json_object_get(undo, which), 0, text_to_json(program));
    return true;
}

static bool add_commands(json_t *run, const struct schedule_step *step, struct filling *filling,
                         struct error *error)
{
    return add_command(run, "down", &step->down, filling, error) &&
           add_command(run, "up", &step->up, filling, error);
}

static bool check(const struct schedule_step *step, const struct target *target,
                  struct error *error)
{
    json_auto_t *unused = json_object();

    return add_commands(unused, step, &(struct filling){target, target->name}, error);
}

/* A member without a carrier is left out, lest "up" raise a port that somebody wants down. */
static bool add_member_runs(json_t *undo, const struct injection *injection, struct error *error)
{
    const struct target *bond = injection->target;
    json_t *runs = json_array();

    json_object_set_new(undo, "runs", runs);
    for (struct target **member = bond->members; *member; member++) {
        if (!injection->resets && !target_check_up(*member, error))
            continue;

        json_t *run = json_pack("{s:o}", "member", text_to_json((*member)->name));

        json_array_append_new(runs, run);
        if (!add_commands(run, injection->step, &(struct filling){bond, (*member)->name}, error))
            return false;
    }
    json_object_del(undo, "down");
    json_object_del(undo, "up");
    return json_array_size(runs);
}

static json_t *plan(const struct injection *injection, struct error *error)
{
    struct filling filling = {injection->target, injection->target->name};
    json_auto_t *undo = net_path_plan(injection, netlink_may_configure(), error);

    if (!undo || !add_commands(undo, injection->step, &filling, error))
        return NULL;
    if (filling.member_named && filling.target->members[0] &&
        !add_member_runs(undo, injection, error))
        return NULL;

    AUTO_FREE char *folder = get_current_dir_name();

    field_set_text(undo, "folder", folder ? folder : "/");
    json_object_set_new(undo, "timeout", json_real(injection->step->timeout));
    return json_incref(undo);
}

static bool start(struct injection *injection, const json_t *run, const char *which,
                  struct error *error)
{
    const char *folder = field_text(injection->undo, "folder");
    double timeout = field_number(injection->undo, "timeout");
    AUTO_STRLIST argv = {0};

    field_texts(run, which, &argv);
    if (!argv.count || argv.count != json_array_size(json_object_get(run, which)) || !*folder ||
        isnan(timeout))
        return error_set(error, "is damaged in the journal");
    return command_start(&injection->command, argv.items, folder, timeout, error);
}

static enum poll_result run_one(struct injection *injection, const json_t *run, const char *which,
                                struct error *error)
{
    const char *member = field_text(run, "member");
    enum poll_result result = POLL_FAILED;

    if (injection->command.pid || start(injection, run, which, error))
        result = command_poll(&injection->command, error);
    field_set_text(injection->record, "output", injection->command.output);
    if (result != POLL_DONE)
        error_format(error, "the \"%s\" command%s%s %s", which, *member ? " for " : "", member,
                     error->text);
    return result;
}

/* One after another, and all of them even if one fails: each member needs its "up". */
static enum poll_result run_all(struct injection *injection, const char *which, struct error *error)
{
    struct command_tally *tally = &injection->commands;
    json_t *each = json_object_get(injection->undo, "runs");
    json_auto_t *runs =
        json_array_size(each) ? json_incref(each) : json_pack("[O]", injection->undo);

    for (; tally->ended < json_array_size(runs); tally->ended++) {
        enum poll_result result =
            run_one(injection, json_array_get(runs, tally->ended), which, error);

        if (result == POLL_PENDING)
            return result;
        if (result == POLL_FAILED && !*tally->failure.text)
            tally->failure = *error;
    }
    *error = tally->failure;
    *tally = (struct command_tally){0};
    return *error->text ? POLL_FAILED : POLL_DONE;
}

static enum poll_result apply(struct injection *injection, struct error *error)
{
    return run_all(injection, "down", error);
}

/* Commands that name no member may cut any part of a bond. */
static enum poll_result confirm(struct injection *injection, struct error *error)
{
    if (json_object_get(injection->undo, "runs"))
        return net_path_is_down(injection, error);
    return net_path_is_damaged(injection, error);
}

static enum poll_result revert(struct injection *injection, struct error *error)
{
    return run_all(injection, "up", error);
}

/* After a reboot the switch port still needs its "up", but the path's description is gone. */
static enum poll_result restored(struct injection *injection, struct error *error)
{
    if (!json_object_get(injection->undo, "path"))
        return POLL_DONE;
    return net_path_is_restored(injection, error);
}

const struct fault_ops exec_ops = {
    .cuts_links = true,
    .off_host = true,
    .check = check,
    .plan = plan,
    .apply = apply,
    .confirm = confirm,
    .revert = revert,
    .restored = restored,
};
