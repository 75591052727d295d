#include "analyzer/follow.h"

#include <signal.h>
#include <sys/wait.h>

#include "analyzer/report/output.h"
#include "analyzer/report/timeline.h"
#include "analyzer/report/verdict.h"
#include "common/base/child.h"
#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/wake.h"
#include "common/records/run_files.h"

#define POLL_US 50000
#define LONGEST_STOP 5
#define ABANDONED_AFTER 600 /* without progress, as when io_run and its supervisor were killed */

#define LAG TEARDOWN      /* what is older than this cannot turn out to be part of the run's end */
#define STRIDE 600.0      /* of catching up, so that few lines wait for their excuse */
#define LONGEST_HOLD 600. /* behind a fault, whose last record the model should have first */
#define TRAIL 900.0       /* a finding is seldom dated further back */

/* A stalled host's reports, which may excuse a pause, come within this long of its waking. */
#define CERTAIN_AFTER 2.0

/* Looks and reports take at most about one part in so many of a core. */
#define LOOK_SHARE 4
#define REPORT_SHARE 20
#define REPORT_PERIOD 5.0

struct follower {
    struct analysis *analysis;
    char *const *argv;
    bool open;
    double horizon;       /* the files are complete up to then */
    double failing_since; /* the horizon of the first in a row of looks that failed, or NAN */
    double first_finding; /* the earliest time of one in the last look, or NAN */
    double next_look, next_report; /* on the monotonic clock */
};

static json_t *load(const struct follower *follower, const char *name)
{
    AUTO_FREE char *path = xasprintf("%s/%s", follower->analysis->inputs.settings->dir, name);

    return json_load_file(path, 0, NULL);
}

static bool is_under_way(const struct follower *follower)
{
    AUTO_FREE char *path = xasprintf("%s/" RUN_PROGRESS, follower->analysis->inputs.settings->dir);

    return !access(path, F_OK) || errno != ENOENT;
}

static void advance(const struct follower *follower)
{
    struct analysis *analysis = follower->analysis;
    struct run *run = &analysis->run;

    run->history.now = follower->horizon;
    analysis_read_faults(analysis);

    double open_since = history_open_since(&run->history), limit = follower->horizon - LAG;

    if (follower->horizon - open_since < LONGEST_HOLD)
        limit = fmin(limit, open_since - 2 * FAULT_LEAD);
    while (analysis->until < limit) {
        double from = isinf(analysis->until) ? run->manifest->started : analysis->until;

        analysis_read_until(analysis, fmin(limit, from + STRIDE));
        for (size_t i = 0; i < run->count && run_is_under_way(run); i++)
            excuses_settle_until(analysis->judges[i].excuses, analysis->until - 2 * FAULT_LEAD);
    }
    if (limit - TRAIL > run->manifest->started)
        excerpts_skip(&analysis->excerpts, &analysis->inputs,
                      fmin(limit - TRAIL, follower->first_finding));
}

/* In the child. A file that cannot be written now is no reason to disturb the run. */
static enum exit_code conclude(const struct follower *follower, bool with_reports)
{
    struct analysis *analysis = follower->analysis;
    struct manifest *manifest = &analysis->inputs.manifest;
    struct error error;

    analysis_detach(analysis);
    manifest->ended = fmin(manifest->ended, follower->horizon - FAULT_LEAD);
    analysis_read_until(analysis, manifest->ended);
    if (!analysis_finish(analysis, &error))
        return EXIT_USAGE;

    json_t *verdict = verdict_build(&analysis->run, &analysis->findings, follower->argv);
    enum exit_code code = verdict_exit(verdict);
    bool in_doubt =
        code == EXIT_FAIL && !(follower->horizon >= follower->failing_since + CERTAIN_AFTER);

    output_write_so_far(verdict, &analysis->run, in_doubt);
    if (with_reports && !in_doubt) {
        timeline_add(verdict, &analysis->run, &analysis->findings, &analysis->excerpts);
        output_write_current(verdict, &analysis->run);
    }
    return code;
}

/* Returns whether the run fails so far. */
static bool look(const struct follower *follower, bool with_reports)
{
    pid_t parent = getpid(), pid = fork();
    int status = 0;

    if (pid == 0)
        _exit(child_tie(parent, SIGKILL) ? (int)conclude(follower, with_reports) : EXIT_USAGE);
    while (pid > 0 && waitpid(pid, &status, WUNTRACED) > 0 && WIFSTOPPED(status))
        kill(pid, SIGCONT);
    return WIFEXITED(status) && WEXITSTATUS(status) == EXIT_FAIL;
}

static void judge_so_far(struct follower *follower)
{
    double began = clock_mono();
    bool with_reports = began >= follower->next_report, failing = look(follower, with_reports);
    double cost = clock_mono() - began;
    json_auto_t *so_far = load(follower, RUN_SO_FAR);

    follower->first_finding = NAN;
    FOR_EACH_ITEM(finding, json_object_get(so_far, "findings"))
        follower->first_finding = fmin(follower->first_finding, field_number(finding, "t"));
    follower->failing_since = failing ? fmin(follower->failing_since, follower->horizon) : NAN;
    follower->next_look = failing && follower->horizon < follower->failing_since + CERTAIN_AFTER
                              ? 0
                              : began + LOOK_SHARE * cost;
    if (with_reports)
        follower->next_report = began + fmax(REPORT_PERIOD, REPORT_SHARE * cost);
}

static bool update(struct follower *follower, struct error *error)
{
    bool was_open = follower->open;

    follower->open = true;
    return was_open ? analysis_refresh(follower->analysis, error)
                    : analysis_open(follower->analysis, error);
}

bool follow_run(struct analysis *analysis, char *const argv[], struct error *error)
{
    struct follower follower = {
        .analysis = analysis, .argv = argv, .failing_since = NAN, .first_finding = NAN};
    double stamp = 0, heard = clock_mono();

    files_raise_limit();
    analysis->inputs.following = true;
    for (; is_under_way(&follower) && clock_mono() < heard + ABANDONED_AFTER; usleep(POLL_US)) {
        json_auto_t *progress = load(&follower, RUN_PROGRESS);
        double horizon = field_time(progress, "complete_until", 0);

        wake_after(LONGEST_STOP);
        if (field_amount(progress, "t") != stamp)
            heard = clock_mono();
        stamp = field_amount(progress, "t");
        if (!(horizon > follower.horizon) || clock_mono() < follower.next_look)
            continue;
        follower.horizon = horizon;
        if (!update(&follower, error))
            return false;
        advance(&follower);
        judge_so_far(&follower);
        heard = clock_mono();
    }
    analysis->inputs.following = false;
    return update(&follower, error);
}
