#include "injector/modes/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/random.h"
#include "common/options/config.h"
#include "common/options/options.h"
#include "common/options/units.h"
#include "common/options/words.h"
#include "common/records/records.h"

#define BLANKS " \t\r\n"

/* The schedule's flags stay text, so that the schedule's parser is the one judge of them. */
struct flags {
    struct settings settings;
    const char *schedule, *seed;
    struct strlist interfaces;
    const char *initial_delay, *cycles, *downtime, *uptime;
    const char *kind, *mode, *down, *up, *timeout, *direction, *percent, *packets, *pid;
    bool has_words;
};

#define AT(field) offsetof(struct flags, field)

static const struct option_row rows[] = {
    {.type = OPTION_HEADING, .help = "Schedule (a time may be a range, MIN:MAX)"},
    {"interfaces", 'i', OPTION_LIST, AT(interfaces), "A,B", NULL,
     "Interfaces (eth0) or RDMA ports (mlx5_0:1)"},
    {"initial-delay", 0, OPTION_TEXT, AT(initial_delay), "TIME", NULL,
     "Time before the first fault (default: 10)"},
    {"cycles", 0, OPTION_TEXT, AT(cycles), "N", NULL, "How many faults, or inf (default: 1000)"},
    {"downtime", 0, OPTION_TEXT, AT(downtime), "TIME", NULL,
     "How long each lasts; inf holds it until stopped (default: 5)"},
    {"uptime", 0, OPTION_TEXT, AT(uptime), "TIME", NULL, "Time between faults (default: 20)"},
    {"mode", 0, OPTION_TEXT, AT(mode), "MODE", NULL,
     "Take the interfaces together or in_turn (default: together)"},
    {"seed", 0, OPTION_TEXT, AT(seed), "N", NULL, "For ranges and a random order"},
    {"schedule", 0, OPTION_TEXT, AT(schedule), "FILE|JSON", NULL,
     "A schedule in JSON, in place of the other schedule and fault flags"},

    {.type = OPTION_HEADING, .help = "Fault"},
    {"kind", 0, OPTION_TEXT, AT(kind), "KIND", NULL,
     "link, exec, blackhole, loss, corrupt or pause (default: link)"},
    {"down", 0, OPTION_TEXT, AT(down), "COMMAND", NULL,
     "exec: the command that cuts the link, split at blanks; {interface} is filled in"},
    {"up", 0, OPTION_TEXT, AT(up), "COMMAND", NULL, "exec: the command that brings it back"},
    {"timeout", 0, OPTION_TEXT, AT(timeout), "TIME", NULL, "exec: for each command (default: 30)"},
    {"direction", 0, OPTION_TEXT, AT(direction), "WAY", NULL,
     "blackhole, loss, corrupt: both, in or out (default: both)"},
    {"percent", 0, OPTION_TEXT, AT(percent), "N", NULL, "loss, corrupt: the share of packets"},
    {"packets", 0, OPTION_TEXT, AT(packets), "N", NULL,
     "corrupt: how many to alter in each fault, or inf (default: 1)"},
    {"pid", 0, OPTION_TEXT, AT(pid), "PID", NULL, "pause: the process"},

    {.type = OPTION_HEADING, .help = "Confirming and undoing"},
    {"events", 0, OPTION_TEXT, AT(settings.events), "FILE", NULL, "Append fault records to FILE"},
    {"probe", 0, OPTION_TEXT, AT(settings.probe), "ADDR", NULL,
     "A fault ends once librdmacm finds a route to this peer; A,B gives each interface its own"},
    {"confirm-timeout", 0, OPTION_TIME, AT(settings.confirm_timeout), "TIME", "10",
     "How long a fault may take to show", 0.001, SCHEDULE_MAX_SECONDS},
    {"restore-timeout", 0, OPTION_TIME, AT(settings.restore_timeout), "TIME", "30",
     "How long the path may take to come back", 0.001, SCHEDULE_MAX_SECONDS},
    {"journal-dir", 0, OPTION_TEXT, AT(settings.journal_dir), "DIR", NULL,
     "Where undos are kept (default: $IO_INJECTOR_JOURNAL_DIR, or /run/io_injector)"},
    {"force", 0, OPTION_FLAG, AT(settings.force), NULL, NULL,
     "Allow the interface of the default route or of your SSH connection"},

    {.type = OPTION_HEADING, .help = "In place of running the schedule"},
    {"list", 0, OPTION_FLAG, AT(settings.list), NULL, NULL, "Show interfaces and their RDMA ports"},
    {"json", 0, OPTION_FLAG, AT(settings.json), NULL, NULL, "With --list: as JSON"},
    {"dry-run", 0, OPTION_FLAG, AT(settings.dry_run), NULL, NULL, "Print the timeline"},
    {"check", 0, OPTION_FLAG, AT(settings.check), NULL, NULL,
     "Make every refusal, and change nothing"},
    {"reset", 0, OPTION_FLAG, AT(settings.reset), NULL, NULL,
     "Undo what the journal holds, then raise the given interfaces"},
    {"driven", 0, OPTION_FLAG, AT(settings.driven), NULL, NULL,
     "Run one fault for each JSON line on stdin, as io_run does"},
};

static const struct option_table table = {
    "[options] [KEY=VALUE ...]",
    "Applies network faults on a schedule, confirms each, and undoes it however the injector ends.",
    "The stock corrupter's words work too: interfaces=\"a b\" (default: bond0), initial_delay=,\n"
    "cycles=, downtime=, uptime= and reset=yes.\n\n"
    "Exit status: 0 done or stopped, 2 refused, 3 a fault did not take or did not end.",
    rows,
    ARRAY_SIZE(rows),
};

static void parse_word(struct flags *flags, const char *word)
{
    static const char *const keys[] = {"initial_delay", "cycles", "downtime", "uptime",
                                       "interfaces",    "reset",  NULL};
    static const char *const answers[] = {"no", "yes", NULL};
    const char **texts[] = {&flags->initial_delay, &flags->cycles, &flags->downtime,
                            &flags->uptime};
    const char *value = strchr(word, '=');
    struct error error;
    char key[64];
    int answer;

    if (!value++)
        die(EXIT_USAGE, "'%s' is neither an option nor KEY=VALUE; see --help", word);
    snprintf(key, sizeof(key), "%.*s", (int)strcspn(word, "="), word);

    int index = words_find(keys, key);

    if (index < 0)
        die(EXIT_USAGE, "unknown key %s=; did you mean %s=?", key, words_nearest(keys, key));
    flags->has_words = true;
    if (index < (int)ARRAY_SIZE(texts))
        *texts[index] = value;
    else if (!strcmp(keys[index], "interfaces"))
        strlist_add(&flags->interfaces, value);
    else if (words_choose(answers, value, &answer, &error))
        flags->settings.reset |= answer;
    else
        die(EXIT_USAGE, "reset=: %s", error.text);
}

static json_t *as_text(const char *text)
{
    return text ? text_to_json(text) : NULL;
}

static json_t *as_range(const char *text)
{
    const char *colon = text ? strchr(text, ':') : NULL;

    if (!colon)
        return as_text(text);

    char *least = xstrndup(text, colon - text);
    json_t *range = json_pack("[o,o]", as_text(least), as_text(colon + 1));

    free(least);
    return range;
}

static json_t *as_argv(const char *text)
{
    struct strlist words = {0};

    if (!text)
        return NULL;
    strlist_split(&words, text, BLANKS);

    json_t *argv = texts_to_json(words.items);

    strlist_free(&words);
    return argv;
}

/* The schedule's only step, as the flags give it: empty if they give nothing. */
static json_t *step_from_flags(const struct flags *flags)
{
    return json_pack(
        "{s:o*,s:o*,s:o*,s:o*,s:o*,s:o*,s:o*,s:o*,s:o*,s:o*,s:o*,s:o*}", "interfaces",
        flags->interfaces.count ? texts_to_json(flags->interfaces.items) : NULL, "kind",
        as_text(flags->kind), "mode", as_text(flags->mode), "downtime", as_range(flags->downtime),
        "uptime", as_range(flags->uptime), "down", as_argv(flags->down), "up", as_argv(flags->up),
        "timeout", as_text(flags->timeout), "direction", as_text(flags->direction), "percent",
        as_text(flags->percent), "packets", as_text(flags->packets), "pid", as_text(flags->pid));
}

static json_t *load_schedule(const char *given, const char **where)
{
    struct error error;
    json_error_t why;
    json_t *json;

    if (given[strspn(given, BLANKS)] == '{') {
        *where = "--schedule";
        if (!(json = json_loads(given, JSON_REJECT_DUPLICATES, &why)))
            die(EXIT_USAGE, "--schedule:%d:%d: not valid JSON: %s", why.line, why.column, why.text);
    } else {
        *where = given;
        if (!(json = config_load(given, &error)))
            die(EXIT_USAGE, "%s", error.text);
    }
    return json;
}

static void make_schedule(struct flags *flags)
{
    struct settings *settings = &flags->settings;
    enum schedule_dialect dialect = settings->driven ? SCHEDULE_DRIVEN : SCHEDULE_STANDALONE;
    const char *where = CONFIG_FLAGS;
    struct error error;
    json_t *json;

    if (flags->has_words && !flags->schedule && !flags->interfaces.count && !flags->pid)
        strlist_add(&flags->interfaces, "bond0");

    json_t *step = step_from_flags(flags);
    bool has_flags = json_object_size(step) || flags->initial_delay || flags->cycles;

    if (flags->schedule && has_flags)
        die(EXIT_USAGE, "--schedule takes the place of the other schedule and fault flags; give "
                        "one or the other");
    if (flags->schedule)
        json = load_schedule(flags->schedule, &where);
    else if (has_flags || !(settings->list || settings->reset))
        json = json_pack("{s:o*,s:o,s:[O]}", "initial_delay", as_range(flags->initial_delay),
                         "cycles", as_text(flags->cycles ? flags->cycles : "1000"), "faults", step);
    else
        json = NULL;
    if (json && !schedule_parse(json, where, dialect, &settings->schedule, &error))
        die(EXIT_USAGE, "%s", error.text);
    json_decref(step);
    json_decref(json);
}

static void fill_defaults(const struct flags *flags)
{
    const struct settings *settings = &flags->settings;

    for (size_t i = 0; i < settings->schedule.count; i++) {
        struct schedule_step *step = &settings->schedule.steps[i];

        if (!step->probe)
            step->probe = settings->probe;
        if (!step->confirm_timeout)
            step->confirm_timeout = settings->confirm_timeout;
        if (!step->restore_timeout)
            step->restore_timeout = settings->restore_timeout;
    }
}

static uint64_t choose_seed(const struct flags *flags)
{
    uint64_t seed = random_mix(clock_mono_ns() ^ getpid()) >> 33;
    struct error error;

    if (flags->settings.schedule.has_seed)
        seed = flags->settings.schedule.seed;
    if (flags->seed && !units_parse_count(flags->seed, &seed, &error))
        die(EXIT_USAGE, "--seed: %s", error.text);
    if (seed > INT64_MAX)
        die(EXIT_USAGE, "--seed: must be below 2^63");
    return seed;
}

void settings_parse(struct settings *settings, int argc, char **argv)
{
    struct flags flags = {.settings.journal_dir = getenv("IO_INJECTOR_JOURNAL_DIR")};
    struct settings *parsed = &flags.settings;

    parsed->argv = memcpy(xcalloc(argc + 1, sizeof(*argv)), argv, argc * sizeof(*argv));
    for (int i = options_parse(&table, argc, argv, &flags); i < argc; i++)
        parse_word(&flags, argv[i]);
    if (parsed->list + parsed->dry_run + parsed->reset + (parsed->check || parsed->driven) > 1)
        die(EXIT_USAGE, "give only one of --list, --dry-run, --reset, and --check or --driven");
    if (parsed->json && !parsed->list)
        die(EXIT_USAGE, "--json goes with --list");
    if (!parsed->journal_dir || !*parsed->journal_dir)
        parsed->journal_dir = "/run/io_injector";
    make_schedule(&flags);
    fill_defaults(&flags);
    parsed->seed = choose_seed(&flags);
    strlist_free(&flags.interfaces);
    *settings = *parsed;
}

void settings_free(struct settings *settings)
{
    schedule_free(&settings->schedule);
    free(settings->argv);
}
