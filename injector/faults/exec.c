/* Runs a site's own commands, such as those that toggle a switch port, and watches the interface.
 */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/options/words.h"
#include "common/records/records.h"
#include "injector/faults/injection.h"
#include "injector/faults/net_path.h"
#include "injector/host/netlink.h"

static const char *const placeholders[] = {"interface",   "host", "mac", "rdma_port",
                                           "rdma_device", "port", NULL};

/* Prints a placeholder's value. */
static bool put_value(FILE *out, const char *name, const struct target *target, struct error *error)
{
    const struct rdma_port *port = target->ports[0];
    char host[HOST_NAME_MAX + 1] = {0};
    int index = words_find(placeholders, name);

    if (index < 0)
        return error_set(error, "unknown placeholder {%s}; the nearest is {%s}, and {{ is a brace",
                         name, words_nearest(placeholders, name));
    gethostname(host, HOST_NAME_MAX);

    const char *values[] = {target->name,
                            host,
                            target->link.mac,
                            port ? port->name : NULL,
                            port ? port->device : NULL,
                            port ? strrchr(port->name, ':') + 1 : NULL};

    if (!values[index])
        return error_set(error, "%s has no RDMA port to put in {%s}", target->name, name);
    fputs(values[index], out);
    return true;
}

/* Only a plain name in braces is a placeholder, so JSON and most scripts pass as they are. */
static bool add_word(struct strlist *argv, const char *word, const struct target *target,
                     struct error *error)
{
    char *text = NULL, name[32], closing;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    bool ok = out || error_set(error, "out of memory");

    for (const char *c = word; ok && *c; c++) {
        if (sscanf(c, "{%31[A-Za-z_]%c", name, &closing) == 2 && closing == '}') {
            ok = put_value(out, name, target, error);
            c += strlen(name) + 1;
        } else {
            fputc(*c, out);
            c += !strncmp(c, "{{", 2);
        }
    }
    if (out && !fclose(out))
        strlist_add(argv, text);
    free(text);
    return ok;
}

/* The program's path is made absolute, since whoever replays the journal may have another PATH. */
static bool fill(const struct strlist *words, const struct target *target, struct strlist *argv,
                 struct error *error)
{
    for (size_t i = 0; i < words->count; i++) {
        if (!add_word(argv, words->items[i], target, error))
            return false;
    }

    char *program = argv->count ? command_find(argv->items[0], error) : NULL;

    if (program) {
        free(argv->items[0]);
        argv->items[0] = program;
    }
    return program;
}

static bool check(const struct schedule_step *step, const struct target *target,
                  struct error *error)
{
    struct strlist down = {0}, up = {0};
    bool ok = fill(&step->down, target, &down, error) && fill(&step->up, target, &up, error);

    strlist_free(&down);
    strlist_free(&up);
    return ok;
}

static json_t *plan(const struct fault *fault, struct error *error)
{
    struct strlist down = {0}, up = {0};
    char *folder = get_current_dir_name();
    json_t *undo = NULL;

    if (fill(&fault->step->down, fault->target, &down, error) &&
        fill(&fault->step->up, fault->target, &up, error))
        undo = json_pack("{s:o,s:o,s:o,s:o,s:f}", "path",
                         path_describe(fault->target, netlink_may_configure(), error), "down",
                         texts_to_json(down.items), "up", texts_to_json(up.items), "folder",
                         text_to_json(folder ? folder : "/"), "timeout", fault->step->timeout);
    strlist_free(&down);
    strlist_free(&up);
    free(folder);
    return undo;
}

static bool start(struct fault *fault, const char *which, struct error *error)
{
    struct strlist argv = {0};
    json_t *words, *word;
    const char *folder;
    double timeout;
    size_t i;

    if (json_unpack(fault->undo, "{s:o,s:s,s:F}", which, &words, "folder", &folder, "timeout",
                    &timeout))
        return error_set(error, "is damaged in the journal");
    json_array_foreach(words, i, word)
        strlist_add(&argv, json_is_string(word) ? json_string_value(word) : "");

    bool ok = argv.count ? command_start(&fault->command, argv.items, folder, timeout, error)
                         : error_set(error, "is damaged in the journal");

    strlist_free(&argv);
    return ok;
}

static enum poll_result run(struct fault *fault, const char *which, struct error *error)
{
    enum poll_result result = fault->command.pid || start(fault, which, error)
                                  ? command_poll(&fault->command, error)
                                  : POLL_FAILED;

    if (*fault->command.output)
        json_object_set_new(fault->record, "output", text_to_json(fault->command.output));
    if (result != POLL_DONE)
        error_format(error, "the \"%s\" command %s", which, error->text);
    return result;
}

static enum poll_result apply(struct fault *fault, struct error *error)
{
    return run(fault, "down", error);
}

static enum poll_result confirm(struct fault *fault, struct error *error)
{
    return path_is_cut(fault_path(fault), error);
}

static enum poll_result revert(struct fault *fault, struct error *error)
{
    return run(fault, "up", error);
}

/* After a reboot the switch port still needs its "up", but the path's description is gone. */
static enum poll_result restored(struct fault *fault, struct error *error)
{
    return fault_path(fault) ? path_is_whole(fault_path(fault), error) : POLL_DONE;
}

const struct fault_ops fault_exec_ops = {check, plan, apply, confirm, revert, restored};
