#include "runner/suite.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "common/base/child.h"
#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/records/run_files.h"
#include "runner/archive.h"
#include "runner/control.h"
#include "runner/judging.h"
#include "runner/plan/demo_flags.h"
#include "runner/run/console.h"
#include "runner/run/dry_run.h"
#include "runner/run/rundir.h"
#include "runner/waiting.h"

/* Its command for one test, or with `test` NULL for a matrix. */
static struct strlist analyzer_command(const struct suite *suite, const struct suite_test *test,
                                       const char *directory, bool reports)
{
    AUTO_FREE char *program = files_in_prefix("bin/io_analyzer");
    struct strlist argv = {0};

    strlist_add(&argv, program);
    if (test) {
        strlist_addf(&argv, "--dir=%s", directory);
        strlist_extend(&argv, &test->scenario.analyzer_args);
    }
    if (reports)
        strlist_addf(&argv, "--out=%s", directory);
    if (reports && test && suite->metrics_file)
        strlist_addf(&argv, "--metrics-file=%s", suite->metrics_file);
    if (reports && suite->azure)
        strlist_add(&argv, "--azure");
    return argv;
}

/* Runs run_execute in a supervisor process, or with no judge run_undo. Returns as waiting_for. */
static int call_supervisor(struct run_state *state, enum run_mode mode, struct live_judge *judge,
                           struct error *how)
{
    const struct scenario *scenario = state->plan->scenario;
    pid_t parent = getpid();

    state->pulse = mmap(NULL, sizeof(*state->pulse), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    pid_t pid = state->pulse == MAP_FAILED ? -1 : fork();

    if (pid == 0) {
        /* It outlives a killed io_run just long enough to end the run, and to undo its faults. */
        prctl(PR_SET_NAME, "io_supervisor");
        if (!child_tie(parent, SIGTERM))
            exit(EXIT_INCONCLUSIVE);
        exit(judge ? run_execute(state, mode) : run_undo(state));
    }
    if (pid < 0)
        die(EXIT_USAGE, "cannot start a process: %s", strerror(errno));

    int status =
        waiting_for((struct awaited){.pid = pid,
                                     .name = "the run's supervisor",
                                     .patience = scenario->start_timeout + scenario->silence,
                                     .pulse = state->pulse,
                                     .tend = judge ? judging_tend : NULL,
                                     .argument = judge},
                    how);

    munmap(state->pulse, sizeof(*state->pulse));
    return status;
}

static bool is_complete(int status)
{
    return status >= RUN_COMPLETE && status <= (RUN_COMPLETE | EXIT_INCONCLUSIVE);
}

/* Returns the status of run_execute, with a code of its kind even if the supervisor dies. */
static int supervise(struct run_state *state, enum run_mode mode, struct live_judge *judge)
{
    struct error how;
    int status = call_supervisor(state, mode, judge, &how);

    if (is_complete(status))
        return status;
    if (status >= 0)
        error_format(&how, "%s, and had not recorded the end of the run", how.text);
    console_error("%s", how.text);
    state->ended = clock_steady();
    if (mode == RUN_TRAFFIC) {
        state_save_abandoned(state, how.text);
        if (!is_complete(call_supervisor(state, mode, NULL, &how)))
            console_error("a fault may be left on any host; run this scenario with --reset");
    }
    return status == EXIT_FAIL || status == EXIT_USAGE ? status : EXIT_INCONCLUSIVE;
}

/* Shorter, if it lies under the current directory. */
static const char *shown(const char *directory)
{
    AUTO_FREE char *here = get_current_dir_name();
    size_t length = here ? strlen(here) : 0;
    bool under = here && !strncmp(directory, here, length) && directory[length] == '/';

    return under ? directory + length + 1 : directory;
}

/* The indexes of the steps that get no turn, or NULL if there are none. */
static json_t *steps_left_out(const struct plan *plan)
{
    json_auto_t *steps = json_array();

    for (size_t i = 0; i < plan->scenario->schedule.count; i++) {
        if (plan->steps[i].left_out)
            json_array_append_new(steps, json_integer((json_int_t)i));
    }
    return json_array_size(steps) ? json_incref(steps) : NULL;
}

static void warn_of_idle_steps(const struct plan *plan)
{
    const struct scenario *scenario = plan->scenario;
    const struct schedule *schedule = &scenario->schedule;
    bool validates = demo_flags_have(&scenario->args, 'q') ||
                     demo_flags_have(&scenario->roles[ROLE_CLIENT].args, 'q');

    for (size_t i = 0; i < schedule->count; i++) {
        if (plan->steps[i].left_out)
            console_error("warning: the schedule's faults[%zu] gets no turn within \"duration\", "
                          "so this run cannot pass",
                          i);
        else if (schedule->steps[i].kind == FAULT_CORRUPT && schedule->steps[i].cycles &&
                 !validates)
            console_error("warning: the schedule's faults[%zu] corrupts data that nothing checks, "
                          "so this run cannot pass; add -q to \"args\"",
                          i);
    }
}

static void announce(const struct suite *suite, const struct suite_test *test)
{
    const struct scenario *scenario = &test->scenario;
    char place[64] = "";

    if (suite->is_matrix) {
        if (test > suite->tests)
            console_line("%s", "");
        snprintf(place, sizeof(place), "Test %zu of %zu, ", (size_t)(test - suite->tests) + 1,
                 suite->count);
    }
    console_line("%s%s: %g s%s, seed %" PRIu64, place, scenario->name, scenario->duration,
                 scenario->lab ? " in the local lab" : "", scenario->seed);
    warn_of_idle_steps(&test->plan);
}

/* Returns the status of run_execute. A test interrupted before it begins is recorded too. */
static int execute(const struct suite *suite, struct suite_test *test, const char *directory,
                   struct live_judge *judge)
{
    bool outside_faults = suite->no_analyze && !test->scenario.schedule.count;
    struct run_state state = {
        .plan = &test->plan,
        .directory = directory,
        .stopped_early = waiting_was_interrupted() ? STOP_INTERRUPTED : STOP_NONE,
        .faults_planned = outside_faults ? -1 : plan_count_faults(&test->plan),
        .steps_left_out = steps_left_out(&test->plan),
        .lives = json_array(),
    };
    int status = EXIT_INCONCLUSIVE;

    if (!state.stopped_early)
        status = supervise(&state, suite->mode, judge);
    else if (suite->mode == RUN_TRAFFIC)
        state_save(&state);
    json_decref(state.steps_left_out);
    json_decref(state.lives);
    strlist_free(&state.problems);
    return status;
}

static int run_test(const struct suite *suite, struct suite_test *test, const char *directory)
{
    AUTO_STRLIST trial = analyzer_command(suite, test, directory, false);
    AUTO_STRLIST argv = analyzer_command(suite, test, directory, true);
    struct live_judge judge = {0};
    bool skipped = waiting_was_interrupted();
    struct error error;

    /* The local lab's links end with each run. */
    if (suite->mode == RUN_RESET && test->scenario.lab && !skipped)
        return EXIT_PASS;
    if (suite->mode != RUN_RESET && !skipped) {
        announce(suite, test);
        /* A bad allow-list should be found before the run, and not after it. */
        if (suite->mode != RUN_WRITE_SCRIPTS && !suite->no_analyze && judging_refuses(&trial))
            return EXIT_USAGE;
    }
    if (suite->mode != RUN_TRAFFIC)
        return execute(suite, test, directory, &judge) & ~RUN_COMPLETE;
    if (!rundir_claim(directory, &error)) {
        console_error("%s", error.text);
        return EXIT_USAGE;
    }
    if (!skipped &&
        rundir_publish(directory, &test->scenario, json_pack("{ss}", "phase", "starting")) &&
        !suite->no_analyze)
        judging_follow(&judge, &argv);

    int status = execute(suite, test, directory, &judge);

    /* A bad set-up is not judged, nor is a run of which no run.json could be written. */
    if (rundir_release(directory) || status == (EXIT_USAGE | RUN_COMPLETE) || suite->no_analyze) {
        judging_abandon(&judge, directory);
        return status & ~RUN_COMPLETE;
    }
    /* The matrix's summary is enough for a test that never began. */
    status = judging_conclude(&judge, &argv, directory, skipped ? 0 : STDOUT_FILENO);
    if (status == EXIT_FAIL && archive_write(directory, &error))
        console_line("To attach to a bug report: %s/" RUN_ARCHIVE, shown(directory));
    else if (status == EXIT_FAIL)
        console_error("there is no " RUN_ARCHIVE ": %s", error.text);
    return status;
}

static int worse(int a, int b)
{
    static const int rank[] = {[EXIT_INCONCLUSIVE] = 1, [EXIT_USAGE] = 2, [EXIT_FAIL] = 3};

    return rank[b] > rank[a] ? b : a;
}

static char *test_directory(const struct suite *suite, const struct suite_test *test,
                            const char *top)
{
    return suite->is_matrix ? rundir_of_test(top, test->index, test->scenario.name) : xstrdup(top);
}

static void show_suite(const struct suite *suite)
{
    for (const struct suite_test *test = suite->tests; test < suite->tests + suite->count; test++) {
        AUTO_FREE char *directory =
            test_directory(suite, test, suite->log_dir ? suite->log_dir : "<log-dir>");
        AUTO_STRLIST argv = analyzer_command(suite, test, directory, true);

        announce(suite, test);
        dry_run(&test->plan, directory, suite->no_analyze ? NULL : &argv);
    }
}

static int run_tests(const struct suite *suite, const char *top)
{
    bool judged = suite->mode == RUN_TRAFFIC && !suite->no_analyze;
    AUTO_STRLIST combine = analyzer_command(suite, NULL, top, true);
    struct error error;
    int code = EXIT_PASS;

    strlist_add(&combine, "--combine");
    for (struct suite_test *test = suite->tests; test < suite->tests + suite->count; test++) {
        AUTO_FREE char *path = test_directory(suite, test, top);
        AUTO_FREE char *directory = rundir_create(path, "", false, &error);

        strlist_add(&combine, path);
        if (!directory)
            console_error("%s", error.text);
        code = worse(code, directory ? run_test(suite, test, directory) : EXIT_USAGE);
        if (suite->is_matrix && !judged)
            rmdir(path);
    }
    if (suite->is_matrix && judged)
        return worse(code, judging_conclude(&(struct live_judge){0}, &combine, top, STDOUT_FILENO));
    return code;
}

int suite_run(const struct suite *suite)
{
    struct error error;

    if (suite->mode == RUN_DRY) {
        show_suite(suite);
        return EXIT_PASS;
    }

    bool existed = suite->log_dir && !access(suite->log_dir, F_OK);
    AUTO_FREE char *top =
        rundir_create(suite->log_dir, suite->name,
                      suite->mode == RUN_TRAFFIC || suite->mode == RUN_CHECK_ONLY, &error);

    if (!top) {
        console_error("%s", error.text);
        return EXIT_USAGE;
    }
    if (suite->detach)
        control_detach(top, !existed);
    waiting_hold_signals();
    if (suite->mode == RUN_TRAFFIC)
        control_claim(top);

    int code = run_tests(suite, top);

    control_release();
    if (suite->mode == RUN_CHECK_ONLY && code == EXIT_PASS)
        console_line("The hosts are ready.");
    if ((existed || rmdir(top)) && suite->mode == RUN_TRAFFIC && (code != EXIT_USAGE || !existed))
        console_line("Logs: %s", shown(top));
    return code;
}
