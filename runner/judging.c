#include "runner/judging.h"

#include <signal.h>
#include <sys/wait.h>

#include "common/base/child.h"
#include "common/base/clock.h"
#include "common/records/fields.h"
#include "common/records/run_files.h"
#include "runner/run/console.h"
#include "runner/waiting.h"

#define LEAST_ANALYSIS 300 /* seconds that the analyzer gets, besides as long as the runs took */
#define RESTARTS_MOST 3

static double first_call;

static pid_t start(const struct strlist *argv, int out)
{
    struct child_spec spec = {.argv = argv->items,
                              .out = out,
                              .err = STDERR_FILENO,
                              .new_session = true,
                              .orphan_signal = SIGKILL};
    struct error error;
    pid_t pid = child_start(&spec, &error);

    if (first_call == 0)
        first_call = clock_mono();
    if (pid < 0)
        console_error("%s", error.text);
    return pid < 0 ? 0 : pid;
}

/* One signal does not stop it, so that an interrupted run is still judged. */
static int await(pid_t pid, double patience)
{
    struct awaited child = {
        .pid = pid, .name = "io_analyzer", .spared_signals = 1, .patience = patience};
    struct error how;
    int status = pid ? waiting_for(child, &how) : EXIT_USAGE;

    if (status < 0 || status > EXIT_INCONCLUSIVE)
        console_error("%s", how.text);
    return status;
}

static int call(const struct strlist *argv, int out)
{
    pid_t pid = start(argv, out);

    return await(pid, LEAST_ANALYSIS + clock_mono() - first_call);
}

bool judging_refuses(const struct strlist *argv)
{
    return call(argv, 0) == EXIT_USAGE;
}

void judging_follow(struct live_judge *judge, const struct strlist *argv)
{
    strlist_extend(&judge->argv, argv);
    strlist_add(&judge->argv, "--follow");
    judge->pid = start(&judge->argv, STDOUT_FILENO);
}

static bool has_died(struct live_judge *judge)
{
    if (!judge->pid || !waitpid(judge->pid, NULL, WNOHANG))
        return false;
    judge->pid = 0;
    return true;
}

void judging_tend(void *argument)
{
    struct live_judge *judge = argument;

    if (!has_died(judge))
        return;
    if (judge->restarts++ < RESTARTS_MOST)
        judge->pid = start(&judge->argv, STDOUT_FILENO);
    else
        console_error("io_analyzer keeps ending, so this run is judged only at its end");
}

static void remove_file(const char *directory, const char *name)
{
    AUTO_FREE char *path = xasprintf("%s/%s", directory, name);

    unlink(path);
}

void judging_abandon(struct live_judge *judge, const char *directory)
{
    if (judge->pid) {
        kill(judge->pid, SIGKILL);
        waiting_for((struct awaited){.pid = judge->pid, .name = "", .patience = 1},
                    &(struct error){0});
        remove_file(directory, "report.html");
        remove_file(directory, RUN_METRICS);
    }
    remove_file(directory, RUN_PROGRESS);
    remove_file(directory, RUN_SO_FAR);
    strlist_free(&judge->argv);
}

int judging_conclude(struct live_judge *judge, const struct strlist *argv, const char *directory,
                     int out)
{
    AUTO_FREE char *path = xasprintf("%s/verdict.json", directory);

    if (out)
        console_line("%s", "");
    unlink(path);
    has_died(judge);
    remove_file(directory, RUN_PROGRESS);

    int status = judge->pid ? await(judge->pid, LEAST_ANALYSIS) : -1;

    if (status < 0)
        status = call(argv, out);
    remove_file(directory, RUN_SO_FAR);
    strlist_free(&judge->argv);
    if (status == EXIT_PASS || status == EXIT_FAIL || status == EXIT_INCONCLUSIVE)
        return status;

    /* One that could not print, as into a closed pipe, had written its reports by then. */
    json_auto_t *verdict = json_load_file(path, 0, NULL);

    if (json_object_get(verdict, "exit"))
        return (int)field_integer(verdict, "exit");
    console_error("there is no verdict, since io_analyzer has failed");
    return status == EXIT_USAGE ? EXIT_USAGE : EXIT_INCONCLUSIVE;
}
