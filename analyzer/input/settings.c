#include "analyzer/input/settings.h"

#include "common/base/files.h"
#include "common/options/options.h"
#include "common/options/units.h"
#include "common/options/words.h"

#define FIELD(its_type, member) .type = (its_type), .offset = offsetof(struct settings, member)

static bool parse_minutes(const char *text, void *field, struct error *error)
{
    double *seconds = field;

    return units_parse_time(text, 60, seconds, error) &&
           (*seconds > 0 || error_set(error, "must be more than 0"));
}

static bool parse_role(const char *text, void *field, struct error *error)
{
    static const char *const roles[] = {"client", "server", NULL};
    int index;

    if (!words_choose(roles, text, &index, error))
        return false;
    *(enum role *)field = name_index(role_names, roles[index]);
    return true;
}

static const struct option_row rows[] = {
    {.type = OPTION_HEADING, .help = "The run"},
    {FIELD(OPTION_TEXT, dir), .name = "dir", .letter = 'd', .value = "DIR",
     .help = "The run directory. Logs have _client_ or _server_ in their names"},
    {FIELD(OPTION_LIST, files), .name = "file", .letter = 'f', .value = "FILE",
     .help = "One log; repeatable"},
    {FIELD(OPTION_CUSTOM, role), .name = "role", .letter = 'r', .value = "ROLE",
     .help = "client or server, for -f (default: from the file's name)", .parse = parse_role},
    {FIELD(OPTION_LIST, fault_files), .name = "faults", .value = "FILE",
     .help = "Fault records or a corrupter.log, instead of those in the directory; repeatable"},
    {FIELD(OPTION_TIME, duration), .name = "duration", .value = "TIME",
     .help = "How long the clients were meant to run (default: from run.json)", .max = 1e9},
    {FIELD(OPTION_TEXT, state), .name = "state", .letter = 's', .value = "FILE",
     .help =
         "The logs are still growing. FILE remembers their sizes, so that a later call notices one "
         "that has stopped"},
    {FIELD(OPTION_FLAG, follow), .name = "follow",
     .help = "Judge a run of io_run as it goes, keep report.html and the metrics current, and give "
             "the verdict at its end"},

    {.type = OPTION_HEADING,
     .help = "Limits (with -d, those in the run's run.json come before these defaults)"},
    {FIELD(OPTION_CUSTOM, no_traffic), .name = "no-traffic", .letter = 't', .value = "TIME",
     .initial = "3m",
     .help = "The longest time with no completed I/O, not counting time under a fault. A bare "
             "number is "
             "MINUTES",
     .parse = parse_minutes},
    {FIELD(OPTION_TIME, max_pause), .name = "max-pause", .value = "TIME", .initial = "2.5s",
     .min = 1e-3,
     .help = "The longest that a connection may complete nothing while no fault gives it cause"},
    {FIELD(OPTION_TIME, grace), .name = "grace", .value = "TIME", .initial = "10s",
     .help = "How long after its end a fault still excuses errors"},
    {FIELD(OPTION_TIME, max_detect), .name = "max-detect", .value = "TIME",
     .help = "The longest time from a fault to a connection's error"},
    {FIELD(OPTION_TIME, max_recovery), .name = "max-recovery", .value = "TIME",
     .help = "The longest time from a fault's end until a connection moves data"},
    {FIELD(OPTION_NUMBER, min_throughput), .name = "min-throughput", .value = "RATIO",
     .help = "The least throughput, as a share of the healthy start's and of that before the last "
             "fault, such as 0.5",
     .max = 1},
    {FIELD(OPTION_SIZE, max_growth), .name = "max-growth", .value = "SIZE",
     .help = "Steady growth of a process's memory that is tolerated "
             "(default: 4M)"},
    {FIELD(OPTION_TEXT, baseline), .name = "baseline", .value = "FILE",
     .help = "An earlier verdict.json to compare throughput, latency and recovery with"},
    {FIELD(OPTION_NUMBER, max_regression), .name = "max-regression", .value = "RATIO",
     .help =
         "Fail if one of those is worse than the baseline by more than this share, such as 0.2"},

    {.type = OPTION_HEADING, .help = "Allow-lists"},
    {FIELD(OPTION_LIST, branches), .name = "allow_list", .value = "BRANCH",
     .help = "The branch whose list excuses errors, or several with commas (default: default)"},
    {FIELD(OPTION_LIST, branches), .name = "allow-list", .value = "BRANCH", .help = "The same"},
    {FIELD(OPTION_FLAG, no_allow_list), .name = "no-allow-list",
     .help = "Excuse nothing. It wins over --allow_list"},
    {FIELD(OPTION_TEXT, allow_list_dir), .name = "allow-list-dir", .value = "DIR",
     .help = "Where the lists are (default: share/iodemo/allowlists)"},
    {FIELD(OPTION_FLAG, suggest), .name = "suggest",
     .help = "Print draft entries for what failed, as JSON. The verdict goes to stderr"},

    {.type = OPTION_HEADING, .help = "Output"},
    {FIELD(OPTION_TEXT, out), .name = "out", .value = "DIR",
     .help = "Write verdict.json, junit.xml, summary.md, report.html and metrics.prom"},
    {FIELD(OPTION_TEXT, metrics_file), .name = "metrics-file", .value = "FILE",
     .help = "Write the metrics, for node_exporter's textfile collector, here instead"},
    {FIELD(OPTION_TEXT, name), .name = "name", .value = "TEXT",
     .help = "The test's name in reports (default: from run.json, or the directory's)"},
    {FIELD(OPTION_FLAG, azure), .name = "azure", .help = "Also print Azure Pipelines annotations"},
    {FIELD(OPTION_FLAG, combine), .name = "combine",
     .help = "Merge the verdict.json files of the directories that are given as operands"},
    {FIELD(OPTION_COUNT, jobs), .name = "jobs", .letter = 'j', .value = "N",
     .help = "Logs read at a time (default: the cores, at most 8)", .min = 1, .max = 256},
};

static const struct option_table table = {
    .usage = "-d DIR [options] | -f FILE [options] | --combine DIR... [--out DIR]",
    .summary =
        "Judges the logs of an io_demo run: did correct data keep moving through the faults?",
    .closing =
        "Times take d, h, m, s or ms. Exit status: 0 pass, 1 fail, 2 bad usage, 3 inconclusive.",
    .rows = rows,
    .count = ARRAY_SIZE(rows),
};

static void parse_flags(struct settings *settings, int argc, char **argv)
{
    *settings = (struct settings){.role = ROLE_UNKNOWN,
                                  .duration = NAN,
                                  .max_detect = NAN,
                                  .max_recovery = NAN,
                                  .min_throughput = NAN,
                                  .max_growth = UINT64_MAX,
                                  .max_regression = NAN};
    for (int i = options_parse(&table, argc, argv, settings); i < argc; i++)
        strlist_add(&settings->operands, argv[i]);
    settings->growth_asked = settings->max_growth != UINT64_MAX;
    if (!settings->growth_asked)
        settings->max_growth = 4 << 20;
}

/* Parses the command line again, behind the flags that the run was made with. */
static void add_run_limits(struct settings *settings, int argc, char **argv)
{
    struct given_flags given = {.branches = settings->branches.count,
                                .lists = settings->allow_list_dir || settings->no_allow_list,
                                .baseline = settings->baseline};
    struct run_limits limits;
    struct error error;

    if (!run_limits_load(&limits, settings->dir, given, &error))
        die(EXIT_USAGE, "%s", error.text);

    size_t count = limits.flags.count;
    AUTO_FREE char **words = xcalloc(count + argc + 1, sizeof(*words));

    for (size_t i = 0; i < count; i++)
        words[i + 1] = limits.flags.items[i];
    for (int i = 0; i < argc; i++)
        words[i ? count + i : 0] = argv[i];
    settings_free(settings);
    parse_flags(settings, (int)count + argc, words);
    settings->from_run = limits;
    /* Other lists than the run's own might excuse what those did not. */
    if (limits.lost_lists)
        settings->no_allow_list = true;
}

void settings_parse(struct settings *settings, int argc, char **argv)
{
    parse_flags(settings, argc, argv);
    if (settings->dir && !settings->combine)
        add_run_limits(settings, argc, argv);

    bool has_run = settings->dir || settings->files.count;

    if (settings->combine && (has_run || settings->suggest || settings->baseline))
        die(EXIT_USAGE, "--combine does not go with -d, -f, --suggest or --baseline");
    if (settings->combine && !settings->operands.count)
        die(EXIT_USAGE, "--combine needs the directories that hold the verdicts");
    if (!settings->combine && settings->operands.count)
        die(EXIT_USAGE, "unexpected '%s'; give a run directory with -d, or a log with -f",
            settings->operands.items[0]);
    if (!settings->combine && !has_run)
        die(EXIT_USAGE, "give a run directory with -d, or a log with -f; see --help");
    if (settings->follow && (!settings->dir || settings->files.count || settings->state))
        die(EXIT_USAGE, "--follow needs -d, and does not go with -f or -s");
    if (settings->metrics_file && !files_can_create(settings->metrics_file))
        die(EXIT_USAGE, "--metrics-file: cannot write %s: %s", settings->metrics_file,
            strerror(errno));
    if (!isnan(settings->max_regression) && !settings->baseline &&
        !settings->from_run.lost_baseline)
        die(EXIT_USAGE, "--max-regression needs --baseline");
}

void settings_free(struct settings *settings)
{
    strlist_free(&settings->files);
    strlist_free(&settings->fault_files);
    strlist_free(&settings->branches);
    strlist_free(&settings->operands);
    run_limits_free(&settings->from_run);
}
