/* Runs one round of faults for each line on stdin. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/options/config.h"
#include "common/records/records.h"
#include "injector/base/loop.h"
#include "injector/base/report.h"
#include "injector/modes/fault_run.h"
#include "injector/modes/modes.h"

#define MOST_WAITING (1 << 20)

/* It is read during faults too, since its end must cut them short. */
struct input {
    ev_io watcher;
    char bytes[MOST_WAITING];
    size_t size;
    uint64_t lines;
    bool overflowed;
};

struct order {
    uint64_t step;
    double downtime;
    struct strlist interfaces;
    pid_t pid;
    const char *process;
};

static void on_input(struct ev_loop *loop, ev_io *watcher, int events)
{
    struct input *input = container_of(watcher, struct input, watcher);
    ssize_t got = read(STDIN_FILENO, input->bytes + input->size, MOST_WAITING - input->size);

    if (got < 0 && errno == EAGAIN)
        return;
    if (got > 0)
        input->size += got;
    input->overflowed = input->size == MOST_WAITING;
    if (got <= 0 || input->overflowed) {
        ev_io_stop(loop, watcher);
        loop_stop("End of input");
    }
}

/* The caller frees the line. NULL once the loop has stopped. */
static char *next_line(struct input *input)
{
    char *end;

    ev_run(event_loop, EVRUN_NOWAIT);
    while (!(end = memchr(input->bytes, '\n', input->size)) && !loop_stopping())
        ev_run(event_loop, EVRUN_ONCE);
    if (!end || loop_stopping())
        return NULL;

    char *line = xstrndup(input->bytes, end - input->bytes);

    input->size -= end + 1 - input->bytes;
    memmove(input->bytes, end + 1, input->size);
    input->lines++;
    return line;
}

static bool parse_order(json_t *json, const char *where, const struct schedule *schedule,
                        struct order *order, struct error *error)
{
    static const char *const keys[] = {"step", "downtime", "interfaces", "pid", "process", NULL};

    if (!config_check_keys(json, where, keys, error) ||
        !config_require(json, where, "step", error) ||
        !config_get_count(json, where, "step", &order->step, error))
        return false;
    if (order->step >= schedule->count)
        return error_set(error, "%s: \"step\": must be from 0 to %zu", where, schedule->count - 1);

    const struct schedule_step *step = &schedule->steps[order->step];

    order->downtime = step->downtime.min;
    order->pid = step->pid;
    if (!config_get_time(json, where, "downtime", &order->downtime, error) ||
        !schedule_get_interfaces(json, where, &order->interfaces, error) ||
        !schedule_get_pid(json, where, &order->pid, error) ||
        !config_get_string(json, where, "process", &order->process, error))
        return false;
    for (size_t i = 0; i < order->interfaces.count; i++) {
        if (!strlist_contains(&step->interfaces, order->interfaces.items[i]))
            return error_set(error, "%s: \"interfaces\": %s is not one of the step's", where,
                             order->interfaces.items[i]);
    }
    if (step->kind != FAULT_PAUSE)
        return !order->pid || error_set(error, "%s: \"pid\" goes only with a pause", where);
    return order->pid || config_require(json, where, "pid", error);
}

static void run_round(struct session *session, const struct order *order, struct fault *faults,
                      size_t count)
{
    for (size_t i = 0; order->process && i < count; i++)
        json_object_set_new(faults[i].record, "process", json_string(order->process));
    session_run(session, faults, count, clock_mono(), order->downtime, NAN);
}

static void run_on_interfaces(struct session *session, const struct order *order)
{
    static struct fault faults[SCHEDULE_MAX_INTERFACES];
    const struct rig *rig = &session->rig;
    const struct rig_step *bound = &rig->steps[order->step];
    const struct strlist *all = &rig->settings->schedule.steps[order->step].interfaces;
    const struct strlist *wanted = order->interfaces.count ? &order->interfaces : all;

    for (size_t i = 0; i < wanted->count; i++) {
        size_t at = 0;

        while (strcmp(all->items[at], wanted->items[i]) != 0)
            at++;
        faults[i] = rig_make_fault(rig, order->step, bound->targets[at], bound->probes[at]);
    }
    run_round(session, order, faults, wanted->count);
}

/* A process that the schedule does not name is held for this one fault. */
static void run_on_process(struct session *session, const struct order *order)
{
    const struct rig *rig = &session->rig;
    struct target *target = NULL, *guest = NULL;
    struct error error;

    for (size_t i = 0; i < rig->target_count; i++) {
        if (rig->targets[i]->process.pid == order->pid)
            target = rig->targets[i];
    }
    if (!target && (guest = target_for_process(order->pid, &error)) && target_hold(guest, &error))
        target = guest;

    struct fault fault = rig_make_fault(rig, order->step, target, NULL);

    if (!target)
        json_object_update_new(fault.record,
                               json_pack("{s:o,s:o}", "target", json_sprintf("pid %d", order->pid),
                                         "error", text_to_json(error.text)));
    run_round(session, order, &fault, 1);
    target_free(guest);
}

static bool obey(struct session *session, const char *line, uint64_t number, struct error *error)
{
    char *where = xasprintf("stdin:%" PRIu64, number);
    struct order order = {0};
    json_error_t why;
    json_t *json = json_loads(line, JSON_REJECT_DUPLICATES, &why);
    bool ok = json ? parse_order(json, where, &session->rig.settings->schedule, &order, error)
                   : error_set(error, "%s: not valid JSON: %s", where, why.text);

    if (ok && order.pid)
        run_on_process(session, &order);
    else if (ok)
        run_on_interfaces(session, &order);
    strlist_free(&order.interfaces);
    json_decref(json);
    free(where);
    return ok;
}

enum exit_code mode_driven(const struct settings *settings)
{
    static struct input input;
    struct session session;
    struct error error;
    bool ok = true;

    if (!session_open(&session, settings))
        return session_close(&session, EXIT_USAGE);
    ev_io_init(&input.watcher, on_input, STDIN_FILENO, EV_READ);
    ev_io_start(event_loop, &input.watcher);
    for (char *line; ok && (line = next_line(&input)); free(line))
        ok = !line[strspn(line, " \t\r")] || obey(&session, line, input.lines, &error);
    if (input.overflowed)
        ok = error_set(&error, "stdin: more than %d MiB is waiting", MOST_WAITING >> 20);
    if (!ok)
        report_error(error.text);
    return session_close(&session, ok ? EXIT_PASS : EXIT_USAGE);
}
