#include "runner/agent/agent.h"

#include <fcntl.h>
#include <ftw.h>

#include "common/base/child.h"
#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/wake.h"
#include "runner/agent/cores.h"
#include "runner/agent/facts.h"
#include "runner/agent/job.h"

#define TICK 0.1
#define FIRST_ORDER_WAIT 30.0 /* a launcher may be slow to connect stdin */
#define KILL_AFTER 1.0        /* for io_demo, once the run is abandoned */
#define INJECTOR_WAIT 120.0   /* a site's command may be slow to raise a port */
#define FOLLOW_US 10000
#define BACKLOG_LIMIT (4 << 20)

/* Time is counted in ticks, so that a host which stalls does not take that for silence. */
static struct {
    struct pipe_reader orders;
    struct lines line;
    struct pipe_writer reports;
    char *scratch;
    double silence, time_left, ending_for;
    bool ending, asked_to_quit;
} agent;

static void report(enum message_op op, json_t *fields)
{
    message_send(&agent.reports, op, fields);
    if (agent.reports.queue.length > BACKLOG_LIMIT)
        job_pause_all(true);
}

/* `why` is NULL if io_run asked for it. It comes first, so that no end is taken for a crash. */
static void begin_ending(const char *why)
{
    if (agent.ending)
        return;
    agent.ending = true;
    agent.asked_to_quit = !why;
    if (why)
        report(REPORT_ABANDON, json_pack("{ss}", "why", why));
    job_end_all(SIGINT);
}

static void probe(const json_t *order)
{
    json_t *facts = facts_gather(order);
    json_t *ports =
        facts_reserve_ports((int)field_integer(order, "port"), field_integer(order, "ports"));

    field_set_text(facts, "scratch", agent.scratch);
    field_set_text(facts, "core_pattern", files_line("/proc/sys/kernel/core_pattern").text);
    json_object_set_new(facts, "ports", ports);
    report(REPORT_FACTS, facts);
}

static void pong(const json_t *order)
{
    struct clock_reading now = clock_read();

    report(REPORT_PONG, json_pack("{sO* sf sf}", "sent", json_object_get(order, "sent"), "now",
                                  now.wall, "mono", now.mono));
}

static void on_line(void *context, const char *line)
{
    json_auto_t *order = message_parse(MESSAGE_ORDER, line);
    enum message_op op = message_op_of(order);

    if (order)
        agent.time_left = agent.silence;
    if (op == ORDER_PING)
        pong(order);
    else if (op == ORDER_PROBE)
        probe(order);
    else if (op == ORDER_START && !agent.ending)
        job_start(order, agent.scratch, report);
    else if (op == ORDER_INPUT)
        job_input(order);
    else if (op == ORDER_SIGNAL)
        job_signal(order);
    else if (op == ORDER_QUIT)
        begin_ending(NULL);
}

static void on_orders(struct pipe_reader *reader, const char *data, size_t length)
{
    lines_feed(&agent.line, data, length, on_line, NULL);
    if (!length)
        begin_ending("its agent's orders ended; does the launcher pass stdin?");
}

static void on_signal(struct ev_loop *loop, ev_signal *watcher, int events)
{
    begin_ending("its agent was told to end, by a signal");
}

static void on_tick(struct ev_loop *loop, ev_timer *watcher, int events)
{
    wake_after(agent.silence + MESSAGE_WAKE_MARGIN);
    agent.time_left -= TICK;
    if (agent.time_left < 0 || !agent.reports.open)
        begin_ending("its agent heard nothing from io_run (\"timeouts.silence\")");
    if (agent.ending && (agent.ending_for += TICK) > KILL_AFTER)
        job_end_all(SIGKILL);
    job_pause_all(!agent.ending && agent.reports.queue.length > BACKLOG_LIMIT);
}

/*
 * Returns a pipe that a child fills from the file: a file server that hangs then causes silence,
 * and does not stop the agent. Each open makes NFS look for new data.
 */
static int follow(const char *path)
{
    pid_t parent = getpid();
    char data[4096];
    int fds[2];

    if (access(path, R_OK))
        die(EXIT_USAGE,
            "%s: %s; this launcher passes no stdin, so the log directory must be on a "
            "file system that the hosts share",
            path, strerror(errno));
    pipe_make(fds);
    if (fork()) {
        close(fds[1]);
        return fds[0];
    }
    if (!child_tie(parent, SIGKILL))
        _exit(0);
    close(fds[0]);
    for (off_t offset = 0;;) {
        int fd = open(path, O_RDONLY);
        ssize_t length = pread(fd, data, sizeof(data), offset);

        close(fd);
        if (length < 0 || write(fds[1], data, length) != length)
            _exit(0);
        offset += length;
        if (!length)
            usleep(FOLLOW_US);
    }
}

static void flush_reports(void)
{
    while (agent.reports.queue.length && agent.time_left >= 0)
        ev_run(EV_DEFAULT, EVRUN_ONCE);
}

static void answer_pings(void)
{
    ev_run(EV_DEFAULT, EVRUN_NOWAIT);
}

static void send_file(const char *path, const char *name)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    char data[8192];

    for (ssize_t length; agent.time_left >= 0 && (length = read(fd, data, sizeof(data))) > 0;) {
        report(REPORT_FILE, json_pack("{so so}", "name", text_to_json(name), "data",
                                      message_pack_bytes(data, length)));
        flush_reports();
        answer_pings();
    }
    close(fd);
}

static int clear_scratch(const char *path, const struct stat *status, int type, struct FTW *where)
{
    if (agent.asked_to_quit && type == FTW_F && where->level == 1)
        send_file(path, path + where->base);
    remove(path);
    return 0;
}

int agent_main(const char *orders, double silence)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    static ev_signal signals[ARRAY_SIZE(numbers)];
    static ev_timer tick;
    const char *temporary = getenv("TMPDIR");
    int input = orders ? follow(orders) : STDIN_FILENO;

    /* Signals are caught before there is anything to clean up. */
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
        ev_signal_init(&signals[i], on_signal, numbers[i]);
        ev_signal_start(EV_DEFAULT, &signals[i]);
    }
    agent.scratch = xasprintf("%s/io_run.XXXXXX", temporary && *temporary ? temporary : "/tmp");
    if (!mkdtemp(agent.scratch))
        die(EXIT_USAGE, "cannot create %s: %s; set TMPDIR", agent.scratch, strerror(errno));
    agent.silence = silence;
    agent.time_left = silence + FIRST_ORDER_WAIT;
    pipe_reader_open(&agent.orders, input, NULL, on_orders);
    pipe_writer_open(&agent.reports, STDOUT_FILENO);
    ev_timer_init(&tick, on_tick, 0, TICK);
    ev_timer_start(EV_DEFAULT, &tick);
    report(REPORT_HELLO, json_pack("{si}", "protocol", MESSAGE_PROTOCOL));

    while (!agent.ending || (job_any_running() && agent.ending_for < INJECTOR_WAIT))
        ev_run(EV_DEFAULT, EVRUN_ONCE);

    if (agent.asked_to_quit)
        cores_compress(agent.scratch, answer_pings);
    nftw(agent.scratch, clear_scratch, 4, FTW_DEPTH | FTW_PHYS);
    if (!agent.asked_to_quit)
        return EXIT_INCONCLUSIVE;
    report(REPORT_BYE, NULL);
    flush_reports();
    return EXIT_PASS;
}
