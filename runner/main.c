/* io_run: the command line, and from it the tests to run. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/random.h"
#include "common/options/config.h"
#include "common/options/options.h"
#include "common/options/words.h"
#include "runner/agent/agent.h"
#include "runner/run/console.h"
#include "runner/scenario/matrix.h"
#include "runner/suite.h"

struct settings {
    struct suite suite;
    json_t *overrides;
    struct strlist only;
    bool list, check, reset, write_scripts;
    double agent_silence;
    const char *agent_orders;
};

static bool add_override(const char *text, bool as_text, json_t **overrides, struct error *error)
{
    if (!*overrides)
        *overrides = json_array();
    return !json_array_append_new(*overrides, matrix_parse_override(text, as_text, error));
}

static bool parse_set(const char *text, void *field, struct error *error)
{
    return add_override(text, false, field, error);
}

static bool parse_set_string(const char *text, void *field, struct error *error)
{
    return add_override(text, true, field, error);
}

#define AT(field) offsetof(struct settings, field)

static const struct option_row rows[] = {
    {.type = OPTION_HEADING, .help = "Started by io_run itself, on each host"},
    {"agent", 0, OPTION_TIME, AT(agent_silence), "TIME", .min = 1,
     .help = "Be the agent, which ends its processes after this long without an order"},
    {"agent-orders", 0, OPTION_TEXT, AT(agent_orders), "FILE",
     .help = "Take orders from this file, and not from stdin"},
    {.type = OPTION_HEADING, .help = "Options"},
    {"log-dir", 0, OPTION_TEXT, AT(suite.log_dir), "DIR",
     .help = "Where logs and reports go. It must not hold an earlier run (default: a new "
             "directory under ./runs)"},
    {"set", 0, OPTION_CUSTOM, AT(overrides), "KEY=VALUE", .parse = parse_set,
     .help = "Override a key, as in duration=10m, client.count=4 or env.UCX_TLS=rc_x. The value is "
             "JSON if it reads as that. Repeatable"},
    {"set-string", 0, OPTION_CUSTOM, AT(overrides), "KEY=TEXT", .parse = parse_set_string,
     .help = "The same, with a value that is always a string"},
    {"test", 0, OPTION_LIST, AT(only), "NAME",
     .help = "Run only this test of a matrix. Repeatable"},
    {"dry-run", 0, OPTION_FLAG, AT(suite.dry_run),
     .help = "Print every command and the faults, and contact no host"},
    {"check", 0, OPTION_FLAG, AT(check), .help = "Check the hosts, and run no traffic"},
    {"reset", 0, OPTION_FLAG, AT(reset),
     .help = "Undo faults left on the hosts, raise the schedule's ports, and run no traffic"},
    {"write-scripts", 0, OPTION_FLAG, AT(write_scripts),
     .help = "Check the hosts, and write a script for each that runs its traffic by hand"},
    {"no-analyze", 0, OPTION_FLAG, AT(suite.no_analyze),
     .help = "Only collect the logs. Exit 0 then means that no process failed"},
    {"azure", 0, OPTION_FLAG, AT(suite.azure), .help = "Also print Azure Pipelines annotations"},
    {"list", 0, OPTION_FLAG, AT(list), .help = "List the shipped scenarios"},
};

static const struct option_table table = {
    "[options] SCENARIO",
    "Runs verified UCX traffic through faults, on lab hosts or in network namespaces, and gives a\n"
    "verdict. SCENARIO is a JSON file, - for stdin, or the name of a shipped one, such as demo.",
    "Exit codes: 0 pass, 1 fail, 2 bad usage, scenario or set-up, 3 inconclusive.",
    rows,
    ARRAY_SIZE(rows),
};

static _Noreturn void refuse(const struct error *error)
{
    console_error("%s", error->text);
    exit(EXIT_USAGE);
}

/* The file's name without its directory and ".json". The caller frees it. */
static char *stem(const char *path)
{
    const char *name = basename(path), *dot = strrchr(name, '.');

    return xstrndup(name, dot && !strcasecmp(dot, ".json") ? (size_t)(dot - name) : strlen(name));
}

static void find_shipped(struct strlist *names, struct strlist *paths)
{
    char *directory = files_in_prefix("share/iodemo/scenarios");
    struct dirent **entries;
    int count = scandir(directory, &entries, NULL, alphasort);

    for (int i = 0; i < count; i++) {
        char *name = stem(entries[i]->d_name);

        if (strcmp(name, entries[i]->d_name) != 0) {
            strlist_add(names, name);
            strlist_addf(paths, "%s/%s", directory, entries[i]->d_name);
        }
        free(name);
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
    free(directory);
}

static void list_shipped(void)
{
    struct strlist names = {0}, paths = {0};
    struct error error;

    find_shipped(&names, &paths);
    for (size_t i = 0; i < names.count; i++) {
        json_t *file = config_load(paths.items[i], &error);
        const char *description = json_string_value(json_object_get(file, "description"));

        console_line("%-12s %s", names.items[i], description ? description : "");
        json_decref(file);
    }
    strlist_free(&names);
    strlist_free(&paths);
}

static json_t *load_file(const char *operand, const char *name)
{
    struct strlist names = {0}, paths = {0};
    const char *path = strcmp(operand, "-") ? operand : "/dev/stdin";
    struct stat status;
    struct error error;

    if (!strchr(path, '/') && (stat(path, &status) || S_ISDIR(status.st_mode)))
        find_shipped(&names, &paths);
    if (names.count) {
        const char *const *words = (const char *const *)names.items;
        int index = words_find(words, name);

        if (index < 0) {
            error_format(&error, "%s is neither a file nor a shipped scenario; the nearest is %s",
                         operand, words_nearest(words, name));
            refuse(&error);
        }
        path = paths.items[index];
    }

    json_t *file = config_load(path, &error);

    if (!file)
        refuse(&error);
    strlist_free(&names);
    strlist_free(&paths);
    return file;
}

/* Every test is checked, whichever are run. */
static void load_tests(struct settings *settings, const char *operand)
{
    struct suite *suite = &settings->suite;
    const char *label = strcmp(operand, "-") ? operand : "stdin";
    char *directory = get_current_dir_name();
    static char *prefix; /* the scenarios keep it */
    struct error error, where;

    if (!directory)
        die(EXIT_USAGE, "cannot find the current directory: %s", strerror(errno));
    prefix = files_in_prefix("");
    prefix[strlen(prefix) - 1] = 0;
    suite->name = stem(label);

    json_t *file = load_file(operand, suite->name);
    json_t *tests = matrix_expand(file, label, settings->overrides, &suite->is_matrix, &error);
    struct surroundings surroundings = {suite->name, directory, prefix, environ,
                                        random_mix(clock_mono_ns() ^ getpid()) % 1000000000};

    if (!tests)
        refuse(&error);
    suite->tests = xcalloc(json_array_size(tests), sizeof(*suite->tests));
    for (size_t i = 0; i < json_array_size(tests); i++) {
        struct test *test = &suite->tests[suite->count++];

        error_format(&where, "%s%s", label, settings->overrides ? " with --set" : "");
        if (suite->is_matrix)
            error_format(&where, "%s: matrix[%zu]", where.text, i);
        test->index = i;
        if (!scenario_parse(&test->scenario, json_array_get(tests, i), where.text, &surroundings,
                            &error) ||
            !plan_make(&test->plan, &test->scenario, &error))
            refuse(&error);
    }
    json_decref(tests);
    json_decref(file);
    free(directory);
}

static void select_tests(struct suite *suite, const struct strlist *only)
{
    struct strlist names = {0};
    struct error error;
    size_t kept = 0;

    for (size_t i = 0; i < suite->count; i++)
        strlist_add(&names, suite->tests[i].scenario.name);
    for (size_t i = 0; i < only->count; i++) {
        if (strlist_contains(&names, only->items[i]))
            continue;
        error_format(&error, "--test: there is no test \"%s\"; the nearest is \"%s\"",
                     only->items[i],
                     words_nearest((const char *const *)names.items, only->items[i]));
        refuse(&error);
    }
    for (size_t i = 0; i < suite->count; i++) {
        struct test *test = &suite->tests[i];

        if (strlist_contains(only, test->scenario.name)) {
            suite->tests[kept] = *test;
            suite->tests[kept].plan.scenario = &suite->tests[kept].scenario;
            kept++;
        } else {
            plan_free(&test->plan);
            scenario_free(&test->scenario);
        }
    }
    suite->count = kept;
    strlist_free(&names);
}

/* A run holds two files for each process, and three pipes for each host. */
static void prepare_descriptors(void)
{
    struct rlimit limit;
    int fd;

    /* No log may take the place of a closed stdout. */
    while ((fd = open("/dev/null", O_RDWR)) >= 0 && fd <= STDERR_FILENO)
        continue;
    if (fd >= 0)
        close(fd);
    if (!getrlimit(RLIMIT_NOFILE, &limit))
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

int main(int argc, char **argv)
{
    static struct settings settings;
    const struct suite *suite = &settings.suite;
    int first = options_parse(&table, argc, argv, &settings);

    prepare_descriptors();
    if (!suite->dry_run)
        signal(SIGPIPE, SIG_IGN);
    if (settings.agent_silence != 0)
        return agent_main(settings.agent_orders, settings.agent_silence);
    if (settings.list) {
        list_shipped();
        return EXIT_PASS;
    }
    if (argc - first != 1)
        die(EXIT_USAGE, "give one scenario: a JSON file, or a name from --list, such as demo");
    if (suite->dry_run + settings.check + settings.reset + settings.write_scripts > 1)
        die(EXIT_USAGE, "give only one of --dry-run, --check, --reset and --write-scripts");
    settings.suite.mode = settings.check           ? RUN_CHECK_ONLY
                          : settings.reset         ? RUN_RESET
                          : settings.write_scripts ? RUN_WRITE_SCRIPTS
                                                   : RUN_TRAFFIC;
    load_tests(&settings, argv[first]);
    if (settings.only.count)
        select_tests(&settings.suite, &settings.only);
    for (size_t i = 0; settings.write_scripts && i < suite->count; i++) {
        if (suite->tests[i].scenario.lab)
            die(EXIT_USAGE, "--write-scripts: needs \"hosts\"; the local lab ends with io_run");
    }
    return suite_run(suite);
}
