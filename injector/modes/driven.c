/* Runs one round of faults for each line on stdin. */
#include <inttypes.h>

#include "common/base/clock.h"
#include "common/base/lines.h"
#include "common/options/config.h"
#include "injector/base/loop.h"
#include "injector/base/report.h"
#include "injector/modes/modes.h"

#define MOST_WAITING (1 << 20)

/* It is read during faults too, since its end must cut them short. */
static struct lines input;
static bool overflowed;

static void on_input(struct ev_loop *loop, ev_io *watcher, int events)
{
    static char bytes[MOST_WAITING];
    ssize_t got = read(watcher->fd, bytes, sizeof(bytes));

    if (got < 0 && errno == EAGAIN)
        return;
    if (got > 0) {
        lines_add(&input, bytes, got);
        overflowed = input.queue.length >= MOST_WAITING;
    }
    if (got <= 0 || overflowed) {
        ev_io_stop(loop, watcher);
        loop_stop("End of input");
    }
}

/* False once the loop has stopped. The line is valid until the loop runs again. */
static bool next_line(struct text *line)
{
    ev_run(event_loop, EVRUN_NOWAIT);
    while (!loop_stopping()) {
        if (lines_next(&input, line))
            return true;
        loop_run_once(INFINITY);
    }
    return false;
}

/* Runs the round that a line asks for. What it leaves out is as its step has it. */
static bool run_request(struct fault_run *run, json_t *json, const char *where, struct error *error)
{
    static const char *const keys[] = {"step", "downtime", "interfaces", "pid", "process", NULL};
    const struct schedule *schedule = &run->set.settings->schedule;
    uint64_t index = 0;

    if (!config_check_keys(json, where, keys, error) ||
        !config_require(json, where, "step", error) ||
        !config_get_count(json, where, "step", &index, error))
        return false;
    if (index >= schedule->count)
        return error_set(error, "%s: \"step\": must be from 0 to %zu", where, schedule->count - 1);

    const struct schedule_step *step = &schedule->steps[index];
    struct timeline_fault round = {.step = index, .downtime = step->downtime.min, .uptime = NAN};
    AUTO_STRLIST names = {0};
    const char *process = NULL;
    pid_t pid = step->pid;

    if (!config_get_time(json, where, "downtime", &round.downtime, error) ||
        !schedule_get_interfaces(json, where, &names, error) ||
        !schedule_get_pid(json, where, &pid, error) ||
        !config_get_string(json, where, "process", &process, error))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        if (!strlist_contains(&step->interfaces, names.items[i]))
            return error_set(error, "%s: \"interfaces\": %s is not one of the step's", where,
                             names.items[i]);
    }
    if (pid && fault_kinds[step->kind].reach == REACH_INTERFACE)
        return error_set(error, "%s: \"pid\" goes only with a pause", where);
    if (!pid && fault_kinds[step->kind].reach == REACH_PROCESS)
        return config_require(json, where, "pid", error);
    round.interfaces = names.count ? names.items : step->interfaces.items;
    round.interface_count = names.count ? names.count : step->interfaces.count;
    round.start = clock_mono();
    fault_run_round(run, &round, pid, process);
    return true;
}

static bool run_line(struct fault_run *run, const char *line, uint64_t number, struct error *error)
{
    AUTO_FREE char *where = xasprintf("stdin:%" PRIu64, number);
    json_error_t why;
    json_auto_t *json = json_loads(line, JSON_REJECT_DUPLICATES, &why);

    if (!json)
        return error_set(error, "%s: not valid JSON: %s", where, why.text);
    return run_request(run, json, where, error);
}

bool mode_driven(struct fault_run *run)
{
    static ev_io watcher;
    struct error error;
    struct text line;
    bool ok = true;

    ev_io_init(&watcher, on_input, STDIN_FILENO, EV_READ);
    ev_io_start(event_loop, &watcher);
    for (uint64_t number = 1; ok && next_line(&line); number++) {
        if (line.at[strspn(line.at, " \t\r")])
            ok = run_line(run, line.at, number, &error);
    }
    if (overflowed)
        ok = error_set(&error, "stdin: more than %d MiB is waiting", MOST_WAITING >> 20);
    if (!ok)
        report_error(error.text);
    return ok;
}
