#include "runner/remote/remote.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/child.h"
#include "common/base/clock.h"
#include "runner/plan/command.h"

#define TICK 0.5
#define CLOCK_SAMPLES 8
#define SAID_LINES 4

static void order(struct remote *remote, json_t *message)
{
    message_send(&remote->orders, MESSAGE_ORDER, message);
}

static void ping(struct remote *remote)
{
    order(remote, json_pack("{ss sf}", "op", "ping", "sent", clock_wall()));
}

static void end_task(struct task *task)
{
    LIST_REMOVE(task, link);
    task->running = false;
    if (task->on_end)
        task->on_end(task);
}

/* The agent takes the end of its orders, or of their file, as the end of the run. */
static void hang_up(struct remote *remote, enum remote_state state)
{
    remote->state = state;
    ev_timer_stop(EV_DEFAULT, &remote->tick);
    writer_close(&remote->orders);
    if (remote->orders_path)
        unlink(remote->orders_path);
    while (!LIST_EMPTY(&remote->tasks))
        end_task(LIST_FIRST(&remote->tasks));
}

static bool is_live(const struct remote *remote)
{
    return remote->state == REMOTE_STARTING || remote->state == REMOTE_READY;
}

/* why_lost has been set. */
static void lose(struct remote *remote)
{
    for (size_t i = 0; i < remote->said.count; i++)
        error_format(&remote->why_lost, "%s%s%s", remote->why_lost.text, i ? " / " : ": ",
                     remote->said.items[i]);
    hang_up(remote, REMOTE_LOST);
}

static void on_hello(struct remote *remote, const json_t *report)
{
    const struct plan_host *host = remote->host;
    json_t *interfaces = json_array();

    for (size_t i = 0; i < host->interface_count; i++)
        json_array_append_new(interfaces, json_string(host->interfaces[i].name));
    remote->greeted = true;
    order(remote,
          json_pack("{ss so si si}", "op", "probe", "interfaces", interfaces, "port",
                    (int)remote->scenario->port, "ports", (int)host->processes[ROLE_SERVER]));
    if (field_amount(report, "protocol") != MESSAGE_PROTOCOL) {
        error_format(&remote->why_lost, "its io_run is of another release; install %s there",
                     IODEMO_VERSION);
        lose(remote);
    }
}

/* The quickest exchange gives the best reading, and an offset within its error counts as none. */
static void on_pong(struct remote *remote, const json_t *report)
{
    double sent = field_amount(report, "sent"), round_trip = clock_wall() - sent;
    double offset = field_amount(report, "now") - (sent + round_trip / 2);

    if (round_trip >= 0 && round_trip < remote->best_round_trip) {
        remote->best_round_trip = round_trip;
        remote->clock_offset = fabs(offset) <= round_trip / 2 ? 0 : offset;
    }
    if (remote->state != REMOTE_STARTING || !remote->facts)
        return;
    if (++remote->pongs < CLOCK_SAMPLES)
        ping(remote);
    else
        remote->state = REMOTE_READY;
}

static void on_file(const struct remote *remote, const json_t *report, const struct bytes *data)
{
    char *path = xasprintf("%s/%s", remote->directory, basename(field_text(report, "name")));
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0644);

    if (fd < 0 || write(fd, data->data, data->length) != (ssize_t)data->length)
        complain("cannot write %s: %s", path, strerror(errno));
    if (fd >= 0)
        close(fd);
    free(path);
}

static void on_task_report(struct remote *remote, const json_t *report, const struct bytes *data)
{
    struct task *task;

    LIST_FOREACH(task, &remote->tasks, link) {
        if (task->id == (int)field_amount(report, "id"))
            break;
    }
    if (!task)
        return;
    if (field_is(report, "op", "started")) {
        task->pid = (pid_t)field_amount(report, "pid");
    } else if (field_is(report, "op", "output")) {
        task->on_output(task, field_amount(report, "stream") != 0 ? STREAM_RECORDS : STREAM_LOG,
                        data->data, data->length);
    } else if (field_is(report, "op", "ended")) {
        if (json_object_get(report, "exit"))
            task->exit = (int)field_amount(report, "exit");
        task->signal = (int)field_amount(report, "signal");
        error_format(&task->failure, "%s", field_text(report, "error"));
        end_task(task);
    }
}

static void on_report(struct remote *remote, json_t *report)
{
    struct bytes data = {0};

    remote->patience = remote->scenario->silence;
    if (remote->state == REMOTE_STARTING)
        remote->patience = fmax(remote->patience, remote->scenario->start_timeout);
    remote->last_heard = clock_wall();
    message_unpack_bytes(field_text(report, "data"), &data);
    if (field_is(report, "op", "hello")) {
        on_hello(remote, report);
    } else if (field_is(report, "op", "facts") && !remote->facts) {
        remote->facts = json_incref(report);
        ping(remote);
    } else if (field_is(report, "op", "pong")) {
        on_pong(remote, report);
    } else if (field_is(report, "op", "file")) {
        on_file(remote, report, &data);
    } else if (field_is(report, "op", "abandon")) {
        error_format(&remote->why_lost, "%s", field_text(report, "why"));
        lose(remote);
    } else if (field_is(report, "op", "bye")) {
        hang_up(remote, REMOTE_DONE);
    } else {
        on_task_report(remote, report, &data);
    }
    bytes_free(&data);
}

static void on_other_line(void *context, const char *line)
{
    struct strlist *said = &((struct remote *)context)->said;

    if (!line[strspn(line, " \t-")])
        return;
    if (said->count == SAID_LINES) {
        free(said->items[0]);
        memmove(said->items, said->items + 1, said->count-- * sizeof(*said->items));
    }
    strlist_addf(said, "%.240s", line);
}

static void on_line(void *context, const char *line)
{
    struct remote *remote = context;
    json_t *report = is_live(remote) ? message_parse(MESSAGE_REPORT, line) : NULL;

    if (report) {
        on_report(remote, report);
    } else if (is_live(remote) && strstr(line, MESSAGE_REPORT)) {
        /* Going on would leave a hole in a log, and the hole might have held the failure. */
        error_format(&remote->why_lost, "the launcher cut or mixed up the agent's output");
        lose(remote);
    } else {
        on_other_line(remote, line);
    }
    json_decref(report);
}

static void on_reports(struct reader *reader, const char *data, size_t length)
{
    struct remote *remote = container_of(reader, struct remote, reports);

    lines_feed(&remote->report_line, data, length, on_line, remote);
}

static void on_errors(struct reader *reader, const char *data, size_t length)
{
    struct remote *remote = container_of(reader, struct remote, errors);

    lines_feed(&remote->error_line, length ? data : "\n", length ? length : 1, on_other_line,
               remote);
}

static void on_launcher_end(struct ev_loop *loop, ev_child *watcher, int events)
{
    struct remote *remote = container_of(watcher, struct remote, launcher);
    int status = watcher->rstatus;

    ev_child_stop(loop, watcher);
    reader_finish(&remote->reports);
    reader_finish(&remote->errors);
    if (!is_live(remote))
        return;
    remote->launcher_died = true;
    error_format(&remote->why_lost, "%s ended with %s %d",
                 remote->scenario->lab ? "its agent" : "the launcher",
                 WIFEXITED(status) ? "status" : "signal",
                 WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
    lose(remote);
}

static void on_tick(struct ev_loop *loop, ev_timer *watcher, int events)
{
    struct remote *remote = container_of(watcher, struct remote, tick);
    bool starting = remote->state == REMOTE_STARTING;

    if ((remote->patience -= TICK) < 0) {
        error_format(&remote->why_lost, "no answer for %g s (\"timeouts.%s\")",
                     starting ? remote->scenario->start_timeout : remote->scenario->silence,
                     starting ? "start" : "silence");
        lose(remote);
    } else if (remote->greeted) {
        ping(remote);
    }
}

/* Returns the launcher's stdin: a descriptor, 0 for none, or -1 on failure. */
static int open_orders(struct remote *remote)
{
    int fds[2];

    if (remote->host->spec->launcher.passes_stdin) {
        pipe_make(fds);
        writer_open(&remote->orders, fds[1]);
        return fds[0];
    }
    remote->orders_path = xasprintf("%s/.orders.XXXXXX", remote->directory);
    fds[1] = mkostemp(remote->orders_path, O_CLOEXEC | O_DSYNC);
    if (fds[1] < 0) {
        error_format(&remote->why_lost, "cannot write in %s: %s", remote->directory,
                     strerror(errno));
        return -1;
    }
    writer_open(&remote->orders, fds[1]);
    return 0;
}

void remote_open(struct remote *remote, const struct plan *plan, const struct plan_host *host,
                 struct lab_host *lab, const char *directory)
{
    struct strlist argv = {0};
    int reports[2], errors[2];

    *remote = (struct remote){
        .host = host,
        .directory = directory,
        .state = REMOTE_STARTING,
        .scenario = plan->scenario,
        .patience = plan->scenario->start_timeout,
        .best_round_trip = INFINITY,
    };

    int input = open_orders(remote);

    if (input < 0) {
        lose(remote);
        return;
    }
    pipe_make(reports);
    pipe_make(errors);
    command_agent(plan, host, remote->orders_path, &argv);

    /* No signal when io_run dies: srun would answer it by killing the agent before it cleans up. */
    pid_t pid = child_start(
        &(struct child_spec){argv.items, NULL, input, reports[1], errors[1], .new_session = true,
                             .prepare = lab ? lab_enter : NULL, .argument = lab},
        &remote->why_lost);

    strlist_free(&argv);
    if (input)
        close(input);
    close(reports[1]);
    close(errors[1]);
    reader_open(&remote->reports, reports[0], on_reports);
    reader_open(&remote->errors, errors[0], on_errors);
    if (pid < 0) {
        lose(remote);
        return;
    }
    ev_child_init(&remote->launcher, on_launcher_end, pid, 0);
    ev_child_start(EV_DEFAULT, &remote->launcher);
    ev_timer_init(&remote->tick, on_tick, TICK, TICK);
    ev_timer_start(EV_DEFAULT, &remote->tick);
}

void remote_quit(struct remote *remote)
{
    if (is_live(remote) && remote->greeted)
        order(remote, json_pack("{ss}", "op", "quit"));
    else if (is_live(remote))
        hang_up(remote, REMOTE_DONE);
}

bool remote_launcher_running(const struct remote *remote)
{
    return ev_is_active(&remote->launcher);
}

void remote_close(struct remote *remote)
{
    if (remote_launcher_running(remote)) {
        kill(-remote->launcher.pid, SIGTERM);
        ev_child_stop(EV_DEFAULT, &remote->launcher);
    }
    if (is_live(remote))
        hang_up(remote, REMOTE_DONE);
    reader_close(&remote->reports);
    reader_close(&remote->errors);
    lines_free(&remote->report_line);
    lines_free(&remote->error_line);
    strlist_free(&remote->said);
    json_decref(remote->facts);
    free(remote->orders_path);
}

void task_start(struct task *task, struct remote *remote, json_t *command)
{
    *task = (struct task){task->on_output,         task->on_end,    .remote = remote,
                          .id = ++remote->last_id, .running = true, .exit = -1};
    LIST_INSERT_HEAD(&remote->tasks, task, link);
    json_object_update_new(command, json_pack("{ss si}", "op", "start", "id", task->id));
    order(remote, command);
    if (!is_live(remote))
        end_task(task);
}

void task_input(struct task *task, const char *text)
{
    if (task->running)
        order(task->remote, json_pack("{ss si ss*}", "op", "input", "id", task->id, "text", text));
}

void task_signal(struct task *task, int signal)
{
    if (task->running)
        order(task->remote,
              json_pack("{ss si si}", "op", "signal", "id", task->id, "signal", signal));
}

void task_forget(struct task *task)
{
    if (task->running)
        LIST_REMOVE(task, link);
    task->running = false;
}

char *task_describe_end(const struct task *task)
{
    if (*task->failure.text)
        return xasprintf("did not start: %s", task->failure.text);
    if (task->signal)
        return xasprintf("was ended by signal %d (%s)", task->signal, strsignal(task->signal));
    if (task->exit >= 0)
        return xasprintf("exited with status %d", task->exit);
    return xstrdup(task->running ? "did not end in time" : "was lost with its host");
}
