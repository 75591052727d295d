#include "analyzer/input/settings.h"

#include <math.h>

#include "analyzer/input/allow.h"
#include "common/options/options.h"
#include "common/options/units.h"

#define AT(field) offsetof(struct settings, field)

static bool parse_minutes(const char *text, void *field, struct error *error)
{
    double *seconds = field;

    return units_parse_time(text, 60, seconds, error) &&
           (*seconds > 0 || error_set(error, "must be more than 0"));
}

static const char *const roles[] = {[ROLE_SERVER] = "server", [ROLE_CLIENT] = "client", NULL};

static const struct option_row rows[] = {
    {.type = OPTION_HEADING, .help = "The run"},
    {"dir", 'd', OPTION_TEXT, AT(dir), "DIR", NULL,
     "The run directory. Logs have _client_ or _server_ in their names"},
    {"file", 'f', OPTION_LIST, AT(files), "FILE", NULL, "One log; repeatable"},
    {"role", 'r', OPTION_CHOICE, AT(role), "ROLE", NULL,
     "client or server, for -f (default: from the file's name)", .choices = roles},
    {"faults", 0, OPTION_LIST, AT(fault_files), "FILE", NULL,
     "Fault records or a corrupter.log, instead of those in the directory; repeatable"},
    {"duration", 0, OPTION_TIME, AT(duration), "TIME", NULL,
     "How long the clients were meant to run (default: from run.json)", .max = 1e9},
    {"state", 's', OPTION_TEXT, AT(state), "FILE", NULL,
     "The logs are still growing. FILE remembers their sizes, so that a later call notices one "
     "that has stopped"},

    {.type = OPTION_HEADING, .help = "Limits"},
    {"no-traffic", 't', OPTION_CUSTOM, AT(no_traffic), "TIME", "3m",
     "The longest time with no completed I/O, not counting time under a fault. A bare number is "
     "MINUTES",
     .parse = parse_minutes},
    {"grace", 0, OPTION_TIME, AT(grace), "TIME", "10s",
     "How long after its end a fault still excuses errors"},
    {"max-detect", 0, OPTION_TIME, AT(max_detect), "TIME", NULL,
     "The longest time from a fault to a connection's error"},
    {"max-recovery", 0, OPTION_TIME, AT(max_recovery), "TIME", NULL,
     "The longest time from a fault's end until a connection moves data"},
    {"min-throughput", 0, OPTION_NUMBER, AT(min_throughput), "RATIO", NULL,
     "The least throughput after a fault, as a share of that before it, such as 0.5", .max = 1},
    {"max-growth", 0, OPTION_SIZE, AT(max_growth), "SIZE", NULL,
     "Steady growth of a process's memory over the fault cycles that is tolerated (default: 4M)"},
    {"baseline", 0, OPTION_TEXT, AT(baseline), "FILE", NULL,
     "An earlier verdict.json to compare throughput, latency and recovery with"},
    {"max-regression", 0, OPTION_NUMBER, AT(max_regression), "RATIO", NULL,
     "Fail if one of those is worse than the baseline by more than this share, such as 0.2"},

    {.type = OPTION_HEADING, .help = "Allow-lists"},
    {"allow_list", 0, OPTION_LIST, AT(branches), "BRANCH", NULL,
     "The branch whose list excuses errors, or several with commas (default: default)"},
    {"allow-list", 0, OPTION_LIST, AT(branches), "BRANCH", NULL, "The same"},
    {"no-allow-list", 0, OPTION_FLAG, AT(no_allow_list),
     .help = "Excuse nothing. It wins over --allow_list"},
    {"allow-list-dir", 0, OPTION_TEXT, AT(allow_list_dir), "DIR", NULL,
     "Where the lists are (default: share/iodemo/allowlists)"},
    {"suggest", 0, OPTION_FLAG, AT(suggest),
     .help = "Print draft entries for what failed, as JSON. The verdict goes to stderr"},

    {.type = OPTION_HEADING, .help = "Output"},
    {"out", 0, OPTION_TEXT, AT(out), "DIR", NULL,
     "Write verdict.json, junit.xml, summary.md and report.html"},
    {"name", 0, OPTION_TEXT, AT(name), "TEXT", NULL,
     "The test's name in reports (default: from run.json, or the directory's)"},
    {"azure", 0, OPTION_FLAG, AT(azure), .help = "Also print Azure Pipelines annotations"},
    {"combine", 0, OPTION_FLAG, AT(combine),
     .help = "Merge the verdict.json files of the directories that are given as operands"},
    {"jobs", 'j', OPTION_COUNT, AT(jobs), "N", NULL,
     "Logs read at a time (default: the cores, at most 8)", .min = 1, .max = 256},
};

static const struct option_table table = {
    .usage = "-d DIR [options] | -f FILE [options] | --combine DIR... [--out DIR]",
    .summary =
        "Judges the logs of an io_demo run: did correct data keep moving through the faults?",
    .closing =
        "Times take h, m, s or ms. Exit status: 0 pass, 1 fail, 2 bad usage, 3 inconclusive.",
    .rows = rows,
    .count = ARRAY_SIZE(rows),
};

void settings_parse(struct settings *settings, int argc, char **argv)
{
    *settings = (struct settings){.role = ROLE_ANY,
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
    if (!isnan(settings->max_regression) && !settings->baseline)
        die(EXIT_USAGE, "--max-regression needs --baseline");
}

void settings_free(struct settings *settings)
{
    strlist_free(&settings->files);
    strlist_free(&settings->fault_files);
    strlist_free(&settings->branches);
    strlist_free(&settings->operands);
}
