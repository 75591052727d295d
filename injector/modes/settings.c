#include "injector/modes/settings.h"

#include "common/base/clock.h"
#include "common/base/random.h"
#include "common/options/config.h"
#include "common/options/options.h"
#include "common/options/units.h"
#include "common/options/words.h"
#include "common/records/fields.h"

/* The schedule's flags stay text, so that the schedule's parser is the one judge of them. */
struct flags {
    struct settings settings;
    const char *schedule, *seed;
    struct strlist interfaces;
    const char *initial_delay, *cycles, *downtime, *uptime;
    const char *kind, *expect, *mode, *down, *up, *timeout, *direction, *percent, *packets, *pid;
    bool has_words;
};

#define FIELD(its_type, member) .type = (its_type), .offset = offsetof(struct flags, member)

static const struct option_row rows[] = {
    {.type = OPTION_HEADING, .help = "Schedule (a time may be a range, MIN:MAX)"},
    {FIELD(OPTION_LIST, interfaces), .name = "interfaces", .letter = 'i', .value = "A,B",
     .help = "Interfaces (eth0) or RDMA ports (mlx5_0:1)"},
    {FIELD(OPTION_TEXT, initial_delay), .name = "initial-delay", .value = "TIME",
     .help = "Time before the first fault (default: 10)"},
    {FIELD(OPTION_TEXT, cycles), .name = "cycles", .value = "N",
     .help = "How many faults, or inf (default: 1000)"},
    {FIELD(OPTION_TEXT, downtime), .name = "downtime", .value = "TIME",
     .help = "How long each lasts; inf holds it until stopped (default: 5)"},
    {FIELD(OPTION_TEXT, uptime), .name = "uptime", .value = "TIME",
     .help = "Time between faults (default: 20)"},
    {FIELD(OPTION_TEXT, mode), .name = "mode", .value = "MODE",
     .help = "Take the interfaces together or in_turn (default: together)"},
    {FIELD(OPTION_TEXT, seed), .name = "seed", .value = "N",
     .help = "For ranges and a random order"},
    {FIELD(OPTION_TEXT, schedule), .name = "schedule", .value = "FILE|JSON",
     .help = "A schedule in JSON, in place of the other schedule and fault flags"},

    {.type = OPTION_HEADING, .help = "Fault"},
    {FIELD(OPTION_TEXT, kind), .name = "kind", .value = "KIND",
     .help = "link, exec, blackhole, loss, corrupt or pause (default: link)"},
    {FIELD(OPTION_TEXT, expect), .name = "expect", .value = "EFFECT",
     .help = "What traffic may do under it: outage or slowdown (default: by its kind)"},
    {FIELD(OPTION_TEXT, down), .name = "down", .value = "COMMAND",
     .help = "exec: the command that cuts the link, split at blanks; {interface} is filled in, and "
             "{member} runs it for each member of a bond"},
    {FIELD(OPTION_TEXT, up), .name = "up", .value = "COMMAND",
     .help = "exec: the command that brings it back"},
    {FIELD(OPTION_TEXT, timeout), .name = "timeout", .value = "TIME",
     .help = "exec: for each command (default: 30)"},
    {FIELD(OPTION_TEXT, direction), .name = "direction", .value = "WAY",
     .help = "blackhole, loss, corrupt: both, in or out (default: both)"},
    {FIELD(OPTION_TEXT, percent), .name = "percent", .value = "N",
     .help = "loss, corrupt: the share of packets"},
    {FIELD(OPTION_TEXT, packets), .name = "packets", .value = "N",
     .help = "corrupt: how many to alter in each fault, or inf (default: 1)"},
    {FIELD(OPTION_TEXT, pid), .name = "pid", .value = "PID", .help = "pause: the process"},

    {.type = OPTION_HEADING, .help = "Confirming and undoing"},
    {FIELD(OPTION_TEXT, settings.events), .name = "events", .value = "FILE",
     .help = "Append fault records to FILE"},
    {FIELD(OPTION_TEXT, settings.probe), .name = "probe", .value = "ADDR",
     .help = "A fault ends once librdmacm finds a route to this peer; A,B gives each interface its "
             "own"},
    {FIELD(OPTION_TIME, settings.confirm_timeout), .name = "confirm-timeout", .value = "TIME",
     .initial = "10", .min = 0.001, .max = SCHEDULE_MAX_SECONDS,
     .help = "How long a fault may take to show"},
    {FIELD(OPTION_TIME, settings.restore_timeout), .name = "restore-timeout", .value = "TIME",
     .initial = "180", .min = 0.001, .max = SCHEDULE_MAX_SECONDS,
     .help = "How long the path may take to come back"},
    {FIELD(OPTION_TEXT, settings.journal_dir), .name = "journal-dir", .value = "DIR",
     .help = "Where undos are kept (default: $IO_INJECTOR_JOURNAL_DIR, or /run/io_injector)"},
    {FIELD(OPTION_FLAG, settings.force), .name = "force",
     .help = "Allow the interface of the default route or of your SSH connection"},

    {.type = OPTION_HEADING, .help = "In place of running the schedule"},
    {FIELD(OPTION_FLAG, settings.list), .name = "list",
     .help = "Show interfaces and their RDMA ports"},
    {FIELD(OPTION_FLAG, settings.json), .name = "json", .help = "With --list: as JSON"},
    {FIELD(OPTION_FLAG, settings.dry_run), .name = "dry-run", .help = "Print the timeline"},
    {FIELD(OPTION_FLAG, settings.check), .name = "check",
     .help = "Make every refusal, and change nothing"},
    {FIELD(OPTION_FLAG, settings.reset), .name = "reset",
     .help = "Undo what the journal holds, then raise the given interfaces"},
    {FIELD(OPTION_FLAG, settings.driven), .name = "driven",
     .help = "Run one fault for each JSON line on stdin, as io_run does"},
};

static const struct option_table table = {
    .usage = "[options] [KEY=VALUE ...]",
    .summary = "Applies network faults on a schedule, confirms each, and undoes it however the "
               "injector ends.",
    .closing = "The stock corrupter's words work too: interfaces=\"a b\" (default: bond0), "
               "initial_delay=,\n"
               "cycles=, downtime=, uptime= and reset=yes.\n\n"
               "Exit status: 0 done or stopped, 2 refused, 3 a fault did not take or did not end.",
    .rows = rows,
    .count = ARRAY_SIZE(rows),
};

static void parse_word(struct flags *flags, const char *word)
{
    static const char *const keys[] = {"initial_delay", "cycles", "downtime", "uptime",
                                       "interfaces",    "reset",  NULL};
    static const char *const answers[] = {"no", "yes", NULL};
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
    if (!strcmp(keys[index], "initial_delay"))
        flags->initial_delay = value;
    else if (!strcmp(keys[index], "cycles"))
        flags->cycles = value;
    else if (!strcmp(keys[index], "downtime"))
        flags->downtime = value;
    else if (!strcmp(keys[index], "uptime"))
        flags->uptime = value;
    else if (!strcmp(keys[index], "interfaces"))
        strlist_add(&flags->interfaces, value);
    else if (!words_choose(answers, value, &answer, &error))
        die(EXIT_USAGE, "reset=: %s", error.text);
    else if (answer)
        flags->settings.reset = true;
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
    return json_pack("[o,o]", as_text(strndupa(text, colon - text)), as_text(colon + 1));
}

static json_t *as_argv(const char *text)
{
    AUTO_STRLIST words = {0};

    if (!text)
        return NULL;
    strlist_split(&words, text, BLANKS);
    return texts_to_json(words.items);
}

/* The schedule's only step, as the flags give it: empty if they give nothing. */
static json_t *step_from_flags(const struct flags *flags)
{
    return json_pack(
        "{s:o*,s:o*,s:o*,s:o*,s:o*,s:o*,s:o*,s:o*,s:o*,s:o*,s:o*,s:o*,s:o*}", "interfaces",
        flags->interfaces.count ? texts_to_json(flags->interfaces.items) : NULL, "kind",
        as_text(flags->kind), "expect", as_text(flags->expect), "mode", as_text(flags->mode),
        "downtime", as_range(flags->downtime), "uptime", as_range(flags->uptime), "down",
        as_argv(flags->down), "up", as_argv(flags->up), "timeout", as_text(flags->timeout),
        "direction", as_text(flags->direction), "percent", as_text(flags->percent), "packets",
        as_text(flags->packets), "pid", as_text(flags->pid));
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
    json_auto_t *json = NULL;

    if (flags->has_words && !flags->schedule && !flags->interfaces.count && !flags->pid)
        strlist_add(&flags->interfaces, "bond0");

    json_auto_t *step = step_from_flags(flags);
    bool has_flags = json_object_size(step) || flags->initial_delay || flags->cycles;

    if (flags->schedule && has_flags)
        die(EXIT_USAGE, "--schedule takes the place of the other schedule and fault flags; give "
                        "one or the other");
    if (flags->schedule)
        json = load_schedule(flags->schedule, &where);
    else if (has_flags || !(settings->list || settings->reset))
        json = json_pack("{s:o*,s:o,s:[O]}", "initial_delay", as_range(flags->initial_delay),
                         "cycles", as_text(flags->cycles ? flags->cycles : "1000"), "faults", step);
    if (json && !schedule_parse(json, where, dialect, &settings->schedule, &error))
        die(EXIT_USAGE, "%s", error.text);
}

static void fill_defaults(const struct settings *settings)
{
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

static int count_modes(const struct settings *settings)
{
    const bool modes[] = {settings->list, settings->dry_run, settings->reset,
                          settings->check || settings->driven};
    int count = 0;

    for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
        if (modes[i])
            count++;
    }
    return count;
}

const struct settings *settings_parse(int argc, char **argv)
{
    static struct flags flags;
    struct settings *settings = &flags.settings;

    settings->journal_dir = getenv("IO_INJECTOR_JOURNAL_DIR");
    settings->argv = memcpy(xcalloc(argc + 1, sizeof(*argv)), argv, argc * sizeof(*argv));
    for (int i = options_parse(&table, argc, argv, &flags); i < argc; i++)
        parse_word(&flags, argv[i]);
    if (count_modes(settings) > 1)
        die(EXIT_USAGE, "give only one of --list, --dry-run, --reset, and --check or --driven");
    if (settings->json && !settings->list)
        die(EXIT_USAGE, "--json goes with --list");
    if (!settings->journal_dir || !*settings->journal_dir)
        settings->journal_dir = "/run/io_injector";
    make_schedule(&flags);
    fill_defaults(settings);
    settings->seed = choose_seed(&flags);
    return settings;
}
