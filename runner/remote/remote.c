#include "runner/remote/remote.h"

#include <fcntl.h>
#include <sys/wait.h>

#include "common/base/child.h"
#include "common/base/clock.h"
#include "runner/plan/command.h"
#include "runner/remote/lab.h"

#define TICK 0.5
#define CLOCK_SAMPLES 8
#define MOST_STEPS 1000
#define STRAY_LINES 4
#define LONGEST_OUTPUT (4 << 20)

static void ping(struct remote *remote)
{
    message_send(&remote->orders, ORDER_PING, json_pack("{sf}", "sent", clock_steady()));
}

static void end_task(struct task *task)
{
    LIST_REMOVE(task, link);
    task->running = false;
    if (task->ops)
        task->ops->on_end(task);
}

/* The agent takes the end of its orders, or of their file, as the end of the run. */
static void disconnect(struct remote *remote, enum remote_state state)
{
    remote->state = state;
    ev_timer_stop(EV_DEFAULT, &remote->tick);
    pipe_writer_close(&remote->orders);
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
    for (size_t i = 0; i < remote->stray_lines.count; i++)
        error_format(&remote->why_lost, "%s%s%s", remote->why_lost.text, i ? " / " : ": ",
                     remote->stray_lines.items[i]);
    disconnect(remote, REMOTE_LOST);
}

static void on_hello(struct remote *remote, const json_t *report)
{
    const struct plan_host *host = remote->host;

    remote->heard_hello = true;
    message_send(&remote->orders, ORDER_PROBE,
                 json_pack("{so si si}", "interfaces", texts_to_json(host->spec->interfaces.items),
                           "port", (int)remote->scenario->port, "ports",
                           (int)host->processes[ROLE_SERVER]));
    if (field_integer(report, "protocol") != MESSAGE_PROTOCOL) {
        error_format(&remote->why_lost, "its io_run is of another release; install %s there",
                     IODEMO_VERSION);
        lose(remote);
    }
}

/* Its wall clock stepped if that has moved against its monotonic one since the last answer. */
static void follow_steps(struct remote *remote, double wall_ahead, double mono)
{
    struct plan_host *host = remote->host;

    if (!remote->clock_steps) {
        remote->clock_steps = host->clock_steps = json_array();
        remote->first_wall_ahead = remote->wall_ahead = wall_ahead;
    } else if (fabs(wall_ahead - remote->wall_ahead) >= CLOCK_LEAST_STEP) {
        if (json_array_size(remote->clock_steps) < MOST_STEPS)
            json_array_append_new(
                remote->clock_steps,
                json_pack("{sf sf sf}", "after", remote->last_mono - host->mono_offset, "before",
                          mono - host->mono_offset, "seconds", wall_ahead - remote->wall_ahead));
        remote->wall_ahead = wall_ahead;
    }
    remote->last_mono = mono;
}

/* The quickest exchange gives the best reading, and an offset within its error counts as none. */
static void on_pong(struct remote *remote, const json_t *report)
{
    struct plan_host *host = remote->host;
    double sent = field_number(report, "sent"), round_trip = clock_steady() - sent;
    double now = field_number(report, "now"), mono = field_number(report, "mono");
    double middle = sent + round_trip / 2;

    remote->last_heard = sent;
    /* A released agent tells only its wall clock. */
    if (!isnan(mono)) {
        follow_steps(remote, now - mono, mono);
        now = mono + remote->first_wall_ahead;
    }
    if (round_trip >= 0 && round_trip < remote->best_round_trip && !host->clock_fixed) {
        remote->best_round_trip = round_trip;
        host->clock_offset = fabs(now - middle) <= round_trip / 2 ? 0 : now - middle;
        host->mono_offset = isnan(mono) ? 0 : host->clock_offset - remote->first_wall_ahead;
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
    AUTO_FREE char *path =
        xasprintf("%s/%s", remote->directory, basename(field_text(report, "name")));
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0644);

    if (fd < 0 || write(fd, data->data, data->length) != (ssize_t)data->length)
        complain("cannot write %s: %s", path, strerror(errno));
    if (fd >= 0)
        close(fd);
}

static void on_task_report(struct remote *remote, const json_t *report, const struct bytes *data)
{
    enum task_stream stream = field_integer(report, "stream") ? STREAM_RECORDS : STREAM_LOG;
    enum message_op op = message_op_of(report);
    struct task *task = LIST_FIRST(&remote->tasks);

    while (task && task->id != field_integer(report, "id"))
        task = LIST_NEXT(task, link);
    if (!task)
        return;
    if (op == REPORT_STARTED) {
        task->pid = (pid_t)field_integer(report, "pid");
        if (task->ops)
            task->ops->on_start(task);
    } else if (op == REPORT_OUTPUT) {
        if (task->ops)
            task->ops->on_output(task, stream, data->data, data->length);
        else if (task->output[stream].length < LONGEST_OUTPUT)
            bytes_add(&task->output[stream], data->data, data->length);
    } else if (op == REPORT_ENDED) {
        if (json_object_get(report, "exit"))
            task->exit = (int)field_integer(report, "exit");
        task->signal = (int)field_integer(report, "signal");
        error_format(&task->failure, "%s", field_text(report, "error"));
        end_task(task);
    }
}

static void on_report(struct remote *remote, json_t *report)
{
    enum message_op op = message_op_of(report);
    AUTO_BYTES data = {0};

    remote->time_left = remote->scenario->silence;
    if (remote->state == REMOTE_STARTING)
        remote->time_left = fmax(remote->time_left, remote->start_timeout);
    message_unpack_bytes(field_text(report, "data"), &data);
    if (op == REPORT_HELLO) {
        on_hello(remote, report);
    } else if (op == REPORT_FACTS && !remote->facts) {
        remote->facts = json_incref(report);
        ping(remote);
    } else if (op == REPORT_PONG) {
        on_pong(remote, report);
    } else if (op == REPORT_FILE) {
        on_file(remote, report, &data);
    } else if (op == REPORT_ABANDON) {
        error_format(&remote->why_lost, "%s", field_text(report, "why"));
        lose(remote);
    } else if (op == REPORT_BYE) {
        disconnect(remote, REMOTE_DONE);
    } else {
        on_task_report(remote, report, &data);
    }
}

static void on_stray_line(void *context, const char *line)
{
    struct strlist *kept = &((struct remote *)context)->stray_lines;

    if (!line[strspn(line, " \t-")])
        return;
    if (kept->count == STRAY_LINES)
        strlist_remove(kept, 0);
    strlist_addf(kept, "%.240s", line);
}

static void on_line(void *context, const char *line)
{
    struct remote *remote = context;
    json_auto_t *report = is_live(remote) ? message_parse(MESSAGE_REPORT, line) : NULL;

    if (report) {
        on_report(remote, report);
    } else if (is_live(remote) && strstr(line, MESSAGE_REPORT)) {
        /* Going on would leave a hole in a log, and the hole might have held the failure. */
        error_format(&remote->why_lost, "the launcher cut or mixed up the agent's output");
        lose(remote);
    } else {
        on_stray_line(remote, line);
    }
}

static void on_data(struct pipe_reader *reader, const char *data, size_t length)
{
    struct remote *remote = reader->owner;

    if (reader == &remote->reports)
        lines_feed(&remote->report_line, data, length, on_line, remote);
    else if (length)
        lines_feed(&remote->error_line, data, length, on_stray_line, remote);
    else /* The launcher's last words may lack their newline. */
        lines_feed(&remote->error_line, "\n", 1, on_stray_line, remote);
}

static void on_launcher_end(struct ev_loop *loop, ev_child *watcher, int events)
{
    struct remote *remote = container_of(watcher, struct remote, launcher);
    int status = watcher->rstatus;

    ev_child_stop(loop, watcher);
    pipe_reader_finish(&remote->reports);
    pipe_reader_finish(&remote->errors);
    if (!is_live(remote))
        return;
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

    if ((remote->time_left -= TICK) < 0) {
        error_format(&remote->why_lost, "no answer for %g s (\"timeouts.%s\")",
                     starting ? remote->start_timeout : remote->scenario->silence,
                     starting ? "start" : "silence");
        remote->fell_silent = true;
        lose(remote);
    } else if (remote->heard_hello) {
        ping(remote);
    }
}

/* Returns the launcher's stdin: a descriptor, 0 for none, or -1 on failure. */
static int open_orders(struct remote *remote)
{
    int fds[2];

    if (remote->host->spec->launcher.passes_stdin) {
        pipe_make(fds);
        pipe_writer_open(&remote->orders, fds[1]);
        return fds[0];
    }
    remote->orders_path = xasprintf("%s/.orders.XXXXXX", remote->directory);
    fds[1] = mkostemp(remote->orders_path, O_CLOEXEC | O_DSYNC);
    if (fds[1] < 0) {
        error_format(&remote->why_lost, "cannot write in %s: %s", remote->directory,
                     strerror(errno));
        return -1;
    }
    pipe_writer_open(&remote->orders, fds[1]);
    return 0;
}

void remote_open(struct remote *remote, const struct plan *plan, struct plan_host *host,
                 const char *directory, double start_timeout)
{
    AUTO_STRLIST argv = {0};
    int reports[2], errors[2];

    *remote = (struct remote){
        .host = host,
        .directory = directory,
        .state = REMOTE_STARTING,
        .scenario = plan->scenario,
        .start_timeout = start_timeout,
        .time_left = start_timeout,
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
    struct child_spec spec = {
        .argv = argv.items,
        .in = input,
        .out = reports[1],
        .err = errors[1],
        .new_session = true,
        .prepare = plan->scenario->lab ? lab_enter : NULL,
        .argument = host,
    };
    pid_t pid = child_start(&spec, &remote->why_lost);

    if (input)
        close(input);
    close(reports[1]);
    close(errors[1]);
    pipe_reader_open(&remote->reports, reports[0], remote, on_data);
    pipe_reader_open(&remote->errors, errors[0], remote, on_data);
    if (pid < 0) {
        lose(remote);
        return;
    }
    ev_child_init(&remote->launcher, on_launcher_end, pid, 0);
    ev_child_start(EV_DEFAULT, &remote->launcher);
    ev_timer_init(&remote->tick, on_tick, TICK, TICK);
    ev_timer_start(EV_DEFAULT, &remote->tick);
}

bool remote_is_busy(const struct remote *remote)
{
    return remote->state == REMOTE_STARTING || !LIST_EMPTY(&remote->tasks);
}

void remote_quit(struct remote *remote)
{
    if (is_live(remote) && remote->heard_hello)
        message_send(&remote->orders, ORDER_QUIT, NULL);
    else if (is_live(remote))
        disconnect(remote, REMOTE_DONE);
}

bool remote_launcher_running(const struct remote *remote)
{
    return ev_is_active(&remote->launcher);
}

void remote_close(struct remote *remote)
{
    if (remote_launcher_running(remote)) {
        kill(-remote->launcher.pid, SIGTERM);
        kill(-remote->launcher.pid, SIGCONT);
        ev_child_stop(EV_DEFAULT, &remote->launcher);
    }
    while (!LIST_EMPTY(&remote->tasks))
        task_forget(LIST_FIRST(&remote->tasks));
    if (is_live(remote))
        disconnect(remote, REMOTE_DONE);
    pipe_reader_close(&remote->reports);
    pipe_reader_close(&remote->errors);
    lines_free(&remote->report_line);
    lines_free(&remote->error_line);
    strlist_free(&remote->stray_lines);
    json_decref(remote->facts);
    free(remote->orders_path);
}

void task_start(struct task *task, const struct task_ops *ops, struct remote *remote,
                json_t *command)
{
    *task = (struct task){
        .ops = ops, .remote = remote, .id = ++remote->last_id, .running = true, .exit = -1};
    LIST_INSERT_HEAD(&remote->tasks, task, link);
    field_set_number(command, "id", task->id);
    message_send(&remote->orders, ORDER_START, command);
    if (!is_live(remote))
        end_task(task);
}

void task_input(struct task *task, const char *line)
{
    if (task->running)
        message_send(&task->remote->orders, ORDER_INPUT,
                     json_pack("{si so*}", "id", task->id, "text",
                               line ? json_sprintf("%s\n", line) : NULL));
}

void task_signal(struct task *task, int signal)
{
    if (task->running)
        message_send(&task->remote->orders, ORDER_SIGNAL,
                     json_pack("{si si}", "id", task->id, "signal", signal));
}

const char *task_output(const struct task *task, enum task_stream stream)
{
    return task->output[stream].data ? task->output[stream].data : "";
}

void task_forget(struct task *task)
{
    if (task->running)
        LIST_REMOVE(task, link);
    task->running = false;
    bytes_free(&task->output[STREAM_LOG]);
    bytes_free(&task->output[STREAM_RECORDS]);
}

struct error task_describe_end(const struct task *task)
{
    struct error how;

    if (*task->failure.text)
        error_format(&how, "did not start: %s", task->failure.text);
    else if (task->signal)
        error_format(&how, "was ended by signal %d (%s)", task->signal, strsignal(task->signal));
    else if (task->exit >= 0)
        error_format(&how, "exited with status %d", task->exit);
    else
        error_format(&how, "%s", task->running ? "did not end in time" : "was lost with its host");
    return how;
}
