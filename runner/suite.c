#include "runner/suite.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "common/base/child.h"
#include "common/base/clock.h"
#include "common/base/files.h"
#include "runner/plan/demo_flags.h"
#include "runner/run/console.h"
#include "runner/run/dry_run.h"
#include "runner/run/rundir.h"
#include "runner/waiting.h"

#define LEAST_ANALYSIS 300 /* seconds that the analyzer gets, besides as long as the runs took */

static double suite_started;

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
    if (reports && suite->azure)
        strlist_add(&argv, "--azure");
    return argv;
}

/* One signal does not stop it, so that an interrupted run is still judged. */
static int call_analyzer(const struct strlist *argv, int out)
{
    struct child_spec spec = {.argv = argv->items,
                              .out = out,
                              .err = STDERR_FILENO,
                              .new_session = true,
                              .orphan_signal = SIGKILL};
    struct error how;
    pid_t pid = child_start(&spec, &how);
    struct awaited child = {.pid = pid,
                            .name = "io_analyzer",
                            .spared_signals = 1,
                            .patience = LEAST_ANALYSIS + clock_mono() - suite_started};
    int status = pid < 0 ? EXIT_USAGE : waiting_for(child, &how);

    if (pid < 0 || status < 0 || status > EXIT_INCONCLUSIVE)
        console_error("%s", how.text);
    return status;
}

/* Returns the exit code. The analyzer prints to `out`, or with 0 nowhere. */
static int get_verdict(const struct strlist *argv, const char *directory, int out)
{
    AUTO_FREE char *path = xasprintf("%s/verdict.json", directory);

    if (out)
        console_line("%s", "");
    unlink(path);

    int status = call_analyzer(argv, out);

    if (status == EXIT_PASS || status == EXIT_FAIL || status == EXIT_INCONCLUSIVE)
        return status;

    /* One that could not print, as into a closed pipe, had written its reports by then. */
    json_auto_t *verdict = json_load_file(path, 0, NULL);

    if (json_object_get(verdict, "exit"))
        return (int)field_integer(verdict, "exit");
    console_error("there is no verdict, since io_analyzer has failed");
    return status == EXIT_USAGE ? EXIT_USAGE : EXIT_INCONCLUSIVE;
}

/* Runs run_execute in a supervisor process, or run_undo with `undoing`. Returns as waiting_for. */
static int call_supervisor(struct run_state *state, enum run_mode mode, bool undoing,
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
        exit(undoing ? run_undo(state) : run_execute(state, mode));
    }
    if (pid < 0)
        die(EXIT_USAGE, "cannot start a process: %s", strerror(errno));

    int status =
        waiting_for((struct awaited){.pid = pid,
                                     .name = "the run's supervisor",
                                     .patience = scenario->start_timeout + scenario->silence,
                                     .pulse = state->pulse},
                    how);

    munmap(state->pulse, sizeof(*state->pulse));
    return status;
}

static bool is_complete(int status)
{
    return status >= RUN_COMPLETE && status <= (RUN_COMPLETE | EXIT_INCONCLUSIVE);
}

/* Returns the status of run_execute, with a code of its kind even if the supervisor dies. */
static int supervise(struct run_state *state, enum run_mode mode)
{
    struct error how;
    int status = call_supervisor(state, mode, false, &how);

    if (is_complete(status))
        return status;
    if (status >= 0)
        error_format(&how, "%s, and had not recorded the end of the run", how.text);
    console_error("%s", how.text);
    state->ended = clock_steady();
    if (mode == RUN_TRAFFIC) {
        state_save_abandoned(state, how.text);
        if (!is_complete(call_supervisor(state, mode, true, &how)))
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
static int execute(const struct suite *suite, struct suite_test *test, const char *directory)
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
        status = supervise(&state, suite->mode);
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
    AUTO_STRLIST judge = analyzer_command(suite, test, directory, true);
    bool skipped = waiting_was_interrupted();
    struct error error;

    /* The local lab's links end with each run. */
    if (suite->mode == RUN_RESET && test->scenario.lab && !skipped)
        return EXIT_PASS;
    if (suite->mode != RUN_RESET && !skipped) {
        announce(suite, test);
        /* A bad allow-list should be found before the run, and not after it. */
        if (suite->mode != RUN_WRITE_SCRIPTS && !suite->no_analyze &&
            call_analyzer(&trial, 0) == EXIT_USAGE)
            return EXIT_USAGE;
    }
    if (suite->mode != RUN_TRAFFIC)
        return execute(suite, test, directory) & ~RUN_COMPLETE;
    if (!rundir_claim(directory, &error)) {
        console_error("%s", error.text);
        return EXIT_USAGE;
    }

    int status = execute(suite, test, directory);

    /* A bad set-up is not judged, nor is a run of which no run.json could be written. */
    if (rundir_release(directory) || status == (EXIT_USAGE | RUN_COMPLETE) || suite->no_analyze)
        return status & ~RUN_COMPLETE;
    /* The matrix's summary is enough for a test that never began. */
    return get_verdict(&judge, directory, skipped ? 0 : STDOUT_FILENO);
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
        return worse(code, get_verdict(&combine, top, STDOUT_FILENO));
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
    waiting_hold_signals();
    suite_started = clock_mono();

    int code = run_tests(suite, top);

    if (suite->mode == RUN_CHECK_ONLY && code == EXIT_PASS)
        console_line("The hosts are ready.");
    if ((existed || rmdir(top)) && suite->mode == RUN_TRAFFIC && (code != EXIT_USAGE || !existed))
        console_line("Logs: %s", shown(top));
    return code;
}
