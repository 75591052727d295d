#include "runner/suite.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/child.h"
#include "common/base/files.h"
#include "runner/run/console.h"
#include "runner/run/dry_run.h"
#include "runner/run/rundir.h"
#include "runner/scenario/shell.h"

static sigset_t stop_signals;
static bool interrupted;

/* The signals stay blocked, and are taken while waiting for a child. nohup keeps its meaning. */
static void hold_signals(void)
{
    struct sigaction hangup;

    sigemptyset(&stop_signals);
    sigaddset(&stop_signals, SIGINT);
    sigaddset(&stop_signals, SIGTERM);
    sigaction(SIGHUP, NULL, &hangup);
    if (hangup.sa_handler != SIG_IGN)
        sigaddset(&stop_signals, SIGHUP);
    signal(SIGCHLD, SIG_DFL);
    sigaddset(&stop_signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &stop_signals, NULL);
}

/*
 * Passes signals on to the child, but for the first `spare` of them. Returns its exit code, or -1
 * after saying what ended it.
 */
static int wait_for(pid_t pid, const char *what, int spare)
{
    int status;

    while (!waitpid(pid, &status, WNOHANG)) {
        int number = sigwaitinfo(&stop_signals, NULL);

        if (number < 0 || number == SIGCHLD)
            continue;
        interrupted = true;
        if (spare-- <= 0)
            kill(pid, number);
    }
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    console_error("%s was ended by signal %d (%s)", what, WTERMSIG(status),
                  strsignal(WTERMSIG(status)));
    return -1;
}

static void begin_analyzer(struct strlist *argv)
{
    char *program = files_in_prefix("bin/io_analyzer");

    strlist_add(argv, program);
    free(program);
}

static void add_outputs(struct strlist *argv, const struct suite *suite, const char *directory)
{
    strlist_addf(argv, "--out=%s", directory);
    if (suite->azure)
        strlist_add(argv, "--azure");
}

static void analyzer_for(struct strlist *argv, const struct test *test, const char *directory)
{
    begin_analyzer(argv);
    strlist_addf(argv, "--dir=%s", directory);
    shell_append(argv, &test->scenario.analyzer_args);
}

/* Empties the argv. One signal does not stop it, so that an interrupted run is still judged. */
static int call_analyzer(struct strlist *argv, bool quietly)
{
    struct error error;
    pid_t pid = child_start(&(struct child_spec){argv->items, .out = quietly ? 0 : STDOUT_FILENO,
                                                 .err = STDERR_FILENO, .new_session = true,
                                                 .orphan_signal = SIGKILL},
                            &error);

    strlist_free(argv);
    if (pid < 0) {
        console_error("%s", error.text);
        return EXIT_USAGE;
    }

    int code = wait_for(pid, "io_analyzer", 1);

    return code < 0 || code > EXIT_INCONCLUSIVE ? EXIT_INCONCLUSIVE : code;
}

/* A bad allow-list should be found before the run, and not after it. */
static bool analyzer_accepts(const struct test *test, const char *empty_directory)
{
    struct strlist argv = {0};

    analyzer_for(&argv, test, empty_directory);
    return call_analyzer(&argv, true) != EXIT_USAGE;
}

static int run_in_child(const struct suite *suite, struct test *test, const char *directory)
{
    pid_t parent = getpid(), pid = fork();

    if (pid == 0) {
        /* It outlives a killed io_run just long enough to end the run, and to mend its hosts. */
        prctl(PR_SET_NAME, "io_supervisor");
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        exit(getppid() == parent
                 ? run_execute(&test->plan, directory, suite->mode, !suite->no_analyze)
                 : EXIT_INCONCLUSIVE);
    }
    if (pid < 0)
        die(EXIT_USAGE, "cannot start a process: %s", strerror(errno));

    int code = wait_for(pid, "the run's supervisor", 0);

    return code < 0 ? EXIT_INCONCLUSIVE | RUN_NOTHING_TO_JUDGE : code;
}

/* Shorter, if it lies under the current directory. */
static const char *shown(const char *directory)
{
    char *here = get_current_dir_name();
    size_t length = here ? strlen(here) : 0;
    bool under = here && !strncmp(directory, here, length) && directory[length] == '/';

    free(here);
    return under ? directory + length + 1 : directory;
}

static void announce(const struct suite *suite, const struct test *test)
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
}

static int run_test(const struct suite *suite, struct test *test, const char *directory)
{
    struct strlist argv = {0};
    struct error error;

    /* The local lab's links end with each run. */
    if (suite->mode == RUN_RESET && test->scenario.lab)
        return EXIT_PASS;
    if ((suite->mode == RUN_TRAFFIC || suite->mode == RUN_CHECK_ONLY) && !suite->no_analyze &&
        !analyzer_accepts(test, directory))
        return EXIT_USAGE;
    if (interrupted)
        return EXIT_INCONCLUSIVE;
    if (suite->mode != RUN_TRAFFIC)
        return run_in_child(suite, test, directory) & ~RUN_NOTHING_TO_JUDGE;
    if (!rundir_claim(directory, &error)) {
        console_error("%s", error.text);
        return EXIT_USAGE;
    }

    int code = run_in_child(suite, test, directory);

    if (code == (EXIT_INCONCLUSIVE | RUN_NOTHING_TO_JUDGE))
        console_line("INCONCLUSIVE: the run was stopped before it could be judged");
    if (code & RUN_NOTHING_TO_JUDGE || suite->no_analyze)
        return code & ~RUN_NOTHING_TO_JUDGE;
    console_line("%s", "");
    analyzer_for(&argv, test, directory);
    add_outputs(&argv, suite, directory);

    int verdict = call_analyzer(&argv, false);

    if (verdict != EXIT_PASS || code == EXIT_PASS)
        return verdict;
    console_line("%s after all: the logs pass, but the run did not go as planned; see above",
                 code == EXIT_FAIL ? "FAIL" : "INCONCLUSIVE");
    return code;
}

static int worse(int a, int b)
{
    static const int rank[] = {[EXIT_INCONCLUSIVE] = 1, [EXIT_USAGE] = 2, [EXIT_FAIL] = 3};

    return rank[b & 3] > rank[a & 3] ? b : a;
}

static char *test_directory(const struct suite *suite, const struct test *test, const char *top)
{
    return suite->is_matrix ? rundir_of_test(top, test->index, test->scenario.name) : xstrdup(top);
}

static void show_suite(const struct suite *suite)
{
    for (const struct test *test = suite->tests; test < suite->tests + suite->count; test++) {
        char *directory =
            test_directory(suite, test, suite->log_dir ? suite->log_dir : "<log-dir>");
        struct strlist argv = {0};

        if (!suite->no_analyze) {
            analyzer_for(&argv, test, directory);
            add_outputs(&argv, suite, directory);
        }
        announce(suite, test);
        dry_run(&test->plan, directory, &argv);
        strlist_free(&argv);
        free(directory);
    }
}

static int run_tests(const struct suite *suite, const char *top)
{
    bool judged = suite->mode == RUN_TRAFFIC && !suite->no_analyze;
    struct strlist combine = {0};
    struct error error;
    int code = EXIT_PASS;

    begin_analyzer(&combine);
    add_outputs(&combine, suite, top);
    strlist_add(&combine, "--combine");
    for (struct test *test = suite->tests; test < suite->tests + suite->count; test++) {
        char *path = test_directory(suite, test, top);
        char *directory = rundir_create(path, "", false, &error);

        /* A test that did not run keeps its empty directory, and so counts as inconclusive. */
        strlist_add(&combine, path);
        if (!directory) {
            console_error("%s", error.text);
            code = worse(code, EXIT_USAGE);
        } else if (interrupted) {
            code = worse(code, EXIT_INCONCLUSIVE);
        } else {
            if (suite->mode != RUN_RESET)
                announce(suite, test);
            code = worse(code, run_test(suite, test, directory));
        }
        if (suite->is_matrix && !judged)
            rmdir(path);
        free(directory);
        free(path);
    }
    if (suite->is_matrix && judged) {
        console_line("%s", "");
        code = worse(code, call_analyzer(&combine, false));
    }
    strlist_free(&combine);
    return code;
}

int suite_run(const struct suite *suite)
{
    struct error error;

    if (suite->dry_run) {
        show_suite(suite);
        return EXIT_PASS;
    }

    bool existed = suite->log_dir && !access(suite->log_dir, F_OK);
    char *top = rundir_create(suite->log_dir, suite->name,
                              suite->mode == RUN_TRAFFIC || suite->mode == RUN_CHECK_ONLY, &error);

    if (!top) {
        console_error("%s", error.text);
        return EXIT_USAGE;
    }
    hold_signals();

    int code = run_tests(suite, top);

    if (suite->mode == RUN_CHECK_ONLY && code == EXIT_PASS)
        console_line("The hosts are ready.");
    if ((existed || rmdir(top)) && suite->mode == RUN_TRAFFIC && (code != EXIT_USAGE || !existed))
        console_line("Logs: %s", shown(top));
    free(top);
    return code;
}
