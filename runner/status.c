#include "runner/status.h"

#include <ctype.h>

#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/records/run_files.h"
#include "runner/run/console.h"
#include "runner/run/rundir.h"

#define STALE 30 /* seconds; it also allows for the clocks of two hosts */

static json_t *load(const char *directory, const char *name)
{
    AUTO_FREE char *path = xasprintf("%s/%s", directory, name);

    return json_load_file(path, 0, NULL);
}

static bool has(const char *directory, const char *name)
{
    AUTO_FREE char *path = xasprintf("%s/%s", directory, name);

    return !access(path, F_OK);
}

/* The directory itself, or those of its matrix's tests that have begun. */
static void list_tests(const char *directory, struct strlist *tests)
{
    AUTO_STRLIST names = {0};

    if (has(directory, RUNDIR_MANIFEST)) {
        strlist_add(tests, directory);
        return;
    }
    files_list(&names, "%s", directory);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *test = xasprintf("%s/%s", directory, names.items[i]);

        if (isdigit((unsigned char)*names.items[i]) && has(test, RUNDIR_MANIFEST))
            strlist_add(tests, test);
    }
}

json_t *status_progress(const char *directory)
{
    AUTO_STRLIST tests = {0};

    list_tests(directory, &tests);
    return tests.count ? load(tests.items[tests.count - 1], RUN_PROGRESS) : NULL;
}

struct clock_text {
    char text[48];
};

static struct clock_text clock_text(double seconds)
{
    long whole = lround(fmin(seconds, 1e12));
    struct clock_text clock = {""};
    int length = whole >= 86400 ? sprintf(clock.text, "%ld d ", whole / 86400) : 0;

    sprintf(clock.text + length, "%ld:%02ld:%02ld", whole / 3600 % 24, whole / 60 % 60, whole % 60);
    return clock;
}

static const char *word_of(const json_t *verdict)
{
    if (field_is(verdict, "verdict", "pass"))
        return "PASS";
    return field_is(verdict, "verdict", "fail") ? "FAIL" : "INCONCLUSIVE";
}

static int print_so_far(const json_t *so_far)
{
    const char *name;
    json_t *claim;

    if (!so_far)
        console_line("Verdict:  none yet");
    else if (field_is(so_far, "verdict", "running"))
        console_line("Verdict:  %s", field_text(so_far, "reason"));
    else
        console_line("Verdict:  %s so far: %s", word_of(so_far), field_text(so_far, "reason"));
    json_object_foreach(json_object_get(so_far, "claims"), name, claim)
        console_line("  %-10s  %-11s  %s", name, field_text(claim, "state"),
                     field_text(claim, "summary"));
    return field_is(so_far, "verdict", "fail") ? EXIT_FAIL : EXIT_PASS;
}

static int print_under_way(const char *test, const json_t *progress)
{
    json_auto_t *so_far = load(test, RUN_SO_FAR);
    double age = clock_wall() - field_number(progress, "t");
    double seconds = field_amount(progress, "seconds");
    double lag = seconds - field_amount(so_far, "seconds");

    console_line("%s: %s", field_text(progress, "name"), field_text(progress, "phase"));
    if (age > STALE)
        console_line("Warning:  io_run has given no sign for %s", clock_text(age).text);
    if (field_is(progress, "phase", "running")) {
        console_line("Progress: %.0f%%, %s of %s", floor(100 * field_amount(progress, "done")),
                     clock_text(seconds).text, clock_text(field_amount(progress, "duration")).text);
        console_line("Speed:    %.1f MiB/s", field_amount(progress, "speed") / (1 << 20));
        console_line("Fault:    %s; %.0f so far",
                     *field_text(progress, "fault") ? field_text(progress, "fault") : "none now",
                     field_amount(progress, "faults"));
        if (so_far && lag > STALE)
            console_line("Warning:  the analyzer is %s behind", clock_text(lag).text);
    }
    return print_so_far(so_far);
}

static int print_test(const char *test, bool is_alive)
{
    json_auto_t *progress = load(test, RUN_PROGRESS);

    if (progress && is_alive)
        return print_under_way(test, progress);

    json_auto_t *verdict = load(test, "verdict.json");

    if (verdict) {
        console_line("%s: ended. %s: %s", field_text(verdict, "name"), word_of(verdict),
                     field_text(verdict, "reason"));
        return (int)field_integer(verdict, "exit");
    }
    if (is_alive) {
        json_auto_t *so_far = load(test, RUN_SO_FAR);

        console_line("%s: being judged", test);
        return print_so_far(so_far);
    }
    console_line("%s: %s, and there is no verdict; io_analyzer -d gives one", test,
                 progress ? "its io_run was killed" : "ended");
    return EXIT_INCONCLUSIVE;
}

/* It also counts the tests that were refused, which have no run.json. */
static int print_matrix(const char *directory)
{
    json_auto_t *verdict = load(directory, "verdict.json");

    if (!verdict) {
        console_line("The matrix has no verdict, and may not have run all its tests.");
        return EXIT_INCONCLUSIVE;
    }
    console_line("%s: %s", word_of(verdict), field_text(verdict, "reason"));
    return (int)field_integer(verdict, "exit");
}

int status_print(const char *directory, bool is_alive)
{
    AUTO_STRLIST tests = {0};
    int worst = EXIT_PASS;

    list_tests(directory, &tests);
    if (!tests.count && is_alive) {
        console_line("%s: starting", directory);
    } else if (!tests.count) {
        console_error("%s holds no run: there is no " RUNDIR_MANIFEST, directory);
        return EXIT_USAGE;
    }
    for (size_t i = 0; i < tests.count; i++) {
        int code = print_test(tests.items[i], is_alive);

        if (worst != EXIT_FAIL && code != EXIT_PASS)
            worst = code;
    }
    if (is_alive || has(directory, RUNDIR_MANIFEST))
        return worst;

    int code = print_matrix(directory);

    return worst == EXIT_FAIL ? worst : code;
}
