/* io_run: the command line, and from it the tests to run. */
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/random.h"
#include "common/options/options.h"
#include "common/options/words.h"
#include "runner/agent/agent.h"
#include "runner/control.h"
#include "runner/examine/examine.h"
#include "runner/run/console.h"
#include "runner/scenario/matrix.h"
#include "runner/suite.h"

struct settings {
    struct suite suite;
    struct surroundings surroundings;
    json_t *overrides;
    struct strlist only;
    bool list, modes[RUN_MODES];
    double agent_silence;
    const char *agent_orders, *examine, *status, *stop;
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

#define FIELD(its_type, member) .type = (its_type), .offset = offsetof(struct settings, member)

static const struct option_row rows[] = {
    {.type = OPTION_HEADING, .help = "Started by io_run itself, on each host"},
    {FIELD(OPTION_TIME, agent_silence), .name = "agent", .value = "TIME", .min = 1,
     .help = "Be the agent, which ends its processes after this long without an order"},
    {FIELD(OPTION_TEXT, agent_orders), .name = "agent-orders", .value = "FILE",
     .help = "Take orders from this file, and not from stdin"},
    {FIELD(OPTION_TEXT, examine), .name = "examine", .value = "WHAT",
     .help = "Take evidence: stacks SESSION, frames LINE... or host [UCX_PREFIX]"},
    {.type = OPTION_HEADING, .help = "Long runs"},
    {FIELD(OPTION_FLAG, suite.detach), .name = "detach",
     .help = "Return once traffic has started. The run goes on, whatever becomes of the terminal"},
    {FIELD(OPTION_TEXT, status), .name = "status", .value = "DIR",
     .help = "Show the progress, speed, fault and verdict so far of the run in this log directory"},
    {FIELD(OPTION_TEXT, stop), .name = "stop", .value = "DIR",
     .help = "End that run in good order, as Ctrl-C would, and wait for its verdict"},
    {FIELD(OPTION_TEXT, suite.metrics_file), .name = "metrics-file", .value = "FILE",
     .help =
         "Keep the metrics for node_exporter here (default: metrics.prom in the log directory)"},
    {.type = OPTION_HEADING, .help = "Options"},
    {FIELD(OPTION_TEXT, suite.log_dir), .name = "log-dir", .value = "DIR",
     .help = "Where logs and reports go. It must not hold an earlier run (default: a new "
             "directory under ./runs)"},
    {FIELD(OPTION_CUSTOM, overrides), .name = "set", .value = "KEY=VALUE", .parse = parse_set,
     .help = "Override a key, as in duration=10m, client.count=4 or env.UCX_TLS=rc_x. The value is "
             "JSON if it reads as that. Repeatable"},
    {FIELD(OPTION_CUSTOM, overrides), .name = "set-string", .value = "KEY=TEXT",
     .parse = parse_set_string, .help = "The same, with a value that is always a string"},
    {FIELD(OPTION_LIST, only), .name = "test", .value = "NAME",
     .help = "Run only this test of a matrix. Repeatable"},
    {FIELD(OPTION_FLAG, modes[RUN_DRY]), .name = "dry-run",
     .help = "Print every command and the faults, and contact no host"},
    {FIELD(OPTION_FLAG, modes[RUN_CHECK_ONLY]), .name = "check",
     .help = "Check the hosts, and run no traffic"},
    {FIELD(OPTION_FLAG, modes[RUN_RESET]), .name = "reset",
     .help = "Undo faults left on the hosts, raise the schedule's ports, and run no traffic"},
    {FIELD(OPTION_FLAG, modes[RUN_WRITE_SCRIPTS]), .name = "write-scripts",
     .help = "Check the hosts, and write a script for each that runs its traffic by hand"},
    {FIELD(OPTION_FLAG, suite.no_analyze), .name = "no-analyze",
     .help = "Only collect the logs. Exit 0 then means that no process failed"},
    {FIELD(OPTION_FLAG, suite.azure), .name = "azure",
     .help = "Also print Azure Pipelines annotations"},
    {FIELD(OPTION_FLAG, list), .name = "list", .help = "List the shipped scenarios"},
};

static const struct option_table table = {
    .usage = "[options] SCENARIO | --status DIR | --stop DIR",
    .summary = "Runs verified UCX traffic through faults, on lab hosts or in network namespaces, "
               "and gives a\n"
               "verdict. SCENARIO is a JSON file, - for stdin, or the name of a shipped one, such "
               "as demo.",
    .closing = "Exit codes: 0 pass, 1 fail, 2 bad usage, scenario or set-up, 3 inconclusive.",
    .rows = rows,
    .count = ARRAY_SIZE(rows),
};

/* Of a file's name without ".json". */
static int stem_length(const char *name)
{
    const char *dot = strrchr(name, '.');

    return dot && !strcasecmp(dot, ".json") ? (int)(dot - name) : (int)strlen(name);
}

static void find_shipped(struct strlist *names, struct strlist *paths)
{
    AUTO_FREE char *folder = files_in_prefix("share/iodemo/scenarios");
    AUTO_STRLIST files = {0};

    files_list(&files, "%s", folder);
    for (size_t i = 0; i < files.count; i++) {
        int length = stem_length(files.items[i]);

        if (files.items[i][length]) {
            strlist_addf(names, "%.*s", length, files.items[i]);
            strlist_addf(paths, "%s/%s", folder, files.items[i]);
        }
    }
}

static void list_shipped(void)
{
    AUTO_STRLIST names = {0}, paths = {0};
    struct error error;

    find_shipped(&names, &paths);
    for (size_t i = 0; i < names.count; i++) {
        json_auto_t *file = config_load(paths.items[i], &error);

        console_line("%-12s %s", names.items[i], field_text(file, "description"));
    }
}

static json_t *load_file(const char *operand, const char *name)
{
    AUTO_STRLIST names = {0}, paths = {0};
    const char *path = strcmp(operand, "-") ? operand : "/dev/stdin";
    struct stat status;
    struct error error;

    if (!strchr(path, '/') && (stat(path, &status) || S_ISDIR(status.st_mode)))
        find_shipped(&names, &paths);
    if (names.count) {
        const char *const *words = (const char *const *)names.items;
        int index = words_find(words, name);

        if (index < 0)
            die(EXIT_USAGE, "%s is neither a file nor a shipped scenario; the nearest is %s",
                operand, words_nearest(words, name));
        path = paths.items[index];
    }

    json_t *file = config_load(path, &error);

    if (!file)
        die(EXIT_USAGE, "%s", error.text);
    return file;
}

/* Every test is checked, and those that are wanted are kept. */
static void load_tests(struct settings *settings, const char *operand)
{
    const char *label = strcmp(operand, "-") ? operand : "stdin";
    char *prefix = files_in_prefix("");
    const struct strlist *only = &settings->only;
    struct suite *suite = &settings->suite;
    AUTO_STRLIST names = {0};
    struct error error, where;

    prefix[strlen(prefix) - 1] = 0;
    suite->name = xstrndup(basename(label), stem_length(basename(label)));
    settings->surroundings = (struct surroundings){
        .name = suite->name,
        .directory = get_current_dir_name(),
        .prefix = prefix,
        .environment = environ,
        .seed = random_mix(clock_mono_ns() ^ getpid()) % 1000000000,
    };
    if (!settings->surroundings.directory)
        die(EXIT_USAGE, "cannot find the current directory: %s", strerror(errno));

    json_auto_t *file = load_file(operand, suite->name);
    json_auto_t *tests = matrix_expand(file, label, settings->overrides, &suite->is_matrix, &error);

    if (!tests)
        die(EXIT_USAGE, "%s", error.text);
    suite->tests = xcalloc(json_array_size(tests), sizeof(*suite->tests));
    for (size_t i = 0; i < json_array_size(tests); i++) {
        struct suite_test *test = &suite->tests[suite->count];

        error_format(&where, "%s%s", label, settings->overrides ? " with --set" : "");
        if (suite->is_matrix)
            error_format(&where, "%s: matrix[%zu]", where.text, i);
        test->index = i;
        if (!scenario_parse(&test->scenario, json_array_get(tests, i), where.text,
                            &settings->surroundings, &error) ||
            !plan_make(&test->plan, &test->scenario, &error))
            die(EXIT_USAGE, "%s", error.text);
        strlist_add(&names, test->scenario.name);
        if (!only->count || strlist_contains(only, test->scenario.name)) {
            suite->count++;
        } else {
            plan_free(&test->plan);
            scenario_free(&test->scenario);
        }
    }
    for (size_t i = 0; i < only->count; i++) {
        if (!strlist_contains(&names, only->items[i]))
            die(EXIT_USAGE, "--test: there is no test \"%s\"; the nearest is \"%s\"",
                only->items[i], words_nearest((const char *const *)names.items, only->items[i]));
    }
}

/* A run holds two files for each process, and three pipes for each host. */
static void prepare_descriptors(void)
{
    int fd;

    /* No log may take the place of a closed stdout. */
    while ((fd = open("/dev/null", O_RDWR)) >= 0 && fd <= STDERR_FILENO)
        continue;
    if (fd >= 0)
        close(fd);
    files_raise_limit();
}

static int examine(const char *what, char *const words[])
{
    long session = *words ? strtol(*words, NULL, 10) : 0;

    /* What it has printed counts, even if it hangs later. */
    setlinebuf(stdout);
    if (!strcmp(what, "stacks") && session > 0)
        examine_stacks((pid_t)session);
    else if (!strcmp(what, "frames"))
        examine_frames(words);
    else if (!strcmp(what, "host"))
        examine_host(*words);
    else
        die(EXIT_USAGE, "--examine: give stacks SESSION, frames LINE... or host [UCX_PREFIX]");
    return EXIT_PASS;
}

static void check_long_run_flags(const struct suite *suite)
{
    if (suite->detach && suite->mode != RUN_TRAFFIC)
        die(EXIT_USAGE, "--detach is only for a run with traffic");
    if (suite->metrics_file && suite->no_analyze)
        die(EXIT_USAGE, "--metrics-file does not go with --no-analyze");
    if (suite->metrics_file && !files_can_create(suite->metrics_file))
        die(EXIT_USAGE, "--metrics-file: cannot write %s: %s", suite->metrics_file,
            strerror(errno));
}

int main(int argc, char **argv)
{
    static struct settings settings;
    struct suite *suite = &settings.suite;
    int first = options_parse(&table, argc, argv, &settings);

    prepare_descriptors();
    if (!settings.modes[RUN_DRY])
        signal(SIGPIPE, SIG_IGN);
    if (settings.agent_silence != 0)
        return agent_main(settings.agent_orders, settings.agent_silence);
    if (settings.examine)
        return examine(settings.examine, argv + first);
    if ((settings.status || settings.stop) && (first < argc || (settings.status && settings.stop)))
        die(EXIT_USAGE, "--status and --stop each take one log directory, and nothing else");
    if (settings.status || settings.stop)
        return settings.stop ? control_stop(settings.stop) : control_status(settings.status);
    if (settings.list) {
        list_shipped();
        return EXIT_PASS;
    }
    if (argc - first != 1)
        die(EXIT_USAGE, "give one scenario: a JSON file, or a name from --list, such as demo");
    for (enum run_mode mode = 0; mode < RUN_MODES; mode++) {
        if (settings.modes[mode] && suite->mode != RUN_TRAFFIC)
            die(EXIT_USAGE, "give only one of --dry-run, --check, --reset and --write-scripts");
        if (settings.modes[mode])
            suite->mode = mode;
    }
    check_long_run_flags(suite);
    load_tests(&settings, argv[first]);
    for (size_t i = 0; suite->mode == RUN_WRITE_SCRIPTS && i < suite->count; i++) {
        if (suite->tests[i].scenario.lab)
            die(EXIT_USAGE, "--write-scripts: needs \"hosts\"; the local lab ends with io_run");
    }
    return suite_run(suite);
}
