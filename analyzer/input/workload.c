#include "analyzer/input/workload.h"

#include <getopt.h>

#include "common/options/units.h"

#define OPERAND 1     /* from getopt_long */
#define FIRST_ROW 256 /* what it returns for the first row's long name */

/* Every flag of io_demo, since a value cannot otherwise be told from an address. */
static const struct flag {
    const char *name;
    char letter;
    bool has_value;
    const char *initial; /* NULL if it does not shape the traffic */
} flags[] = {
    {"am", 'A', false, "off"},
    {"wireup", 0, true, "sockaddr"},
    {"operations", 'o', true, "write"},
    {"read-ratio", 0, true, "none"},
    {"size", 'd', true, "4096"},
    {"window", 'w', true, "16"},
    {"conn-window", 'a', true, "16"},
    {"chunk", 'k', true, "none"},
    {"control-size", 'r', true, "256"},
    {"rate", 0, true, "none"},
    {"arrival", 0, true, "fixed"},
    {"churn", 0, true, "inf"},
    {"churn-mode", 0, true, "orderly"},
    {"validate", 'q', false, "off"},
    {"poison", 0, true, "sparse"},
    {"memory", 'm', true, "host"},
    {"preregister", 'z', false, "off"},
    {"extra-buffers", 'b', true, "0"},
    {"event-driven", 'e', false, "off"},
    {"poll", 0, false, "off"},
    {"progress-calls", 'L', true, "1"},

    {"port", 'p', true},
    {"listen", 0, true},
    {"source", 'I', true},
    {"client-id", 'C', true},
    {"iterations", 'i', true},
    {"run-time", 'l', true},
    {"seed", 's', true},
    {"dump-dir", 0, true},
    {"abort-on-corruption"},
    {"connect-timeout", 'n', true},
    {"timeout", 't', true},
    {"retries", 'c', true},
    {"retry-interval", 'y', true},
    {"keep-on-timeout", 'D'},
    {"stall-time", 0, true},
    {"exit-time", 0, true},
    {"cuda-device", 0, true},
    {"max-payload", 0, true},
    {"max-connections", 0, true},
    {"max-window", 0, true},
    {"max-memory", 0, true},
    {"report-interval", 'P', true},
    {"events", 0, true},
    {"per-connection", 'V'},
    {"verbose", 'v'},
    {"human-time", 'H'},
};

struct syntax {
    char letters[2 * ARRAY_SIZE(flags) + 2];
    struct option options[ARRAY_SIZE(flags) + 1];
};

static struct syntax syntax_of_flags(void)
{
    struct syntax syntax = {.letters = "-"};
    char *letter = syntax.letters + 1;

    for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
        syntax.options[i] = (struct option){
            .name = flags[i].name, .has_arg = flags[i].has_value, .val = FIRST_ROW + (int)i};
        if (flags[i].letter)
            *letter++ = flags[i].letter;
        if (flags[i].letter && flags[i].has_value)
            *letter++ = ':';
    }
    return syntax;
}

/* With plain numbers for sizes and times: "4K:1M" becomes "4096:1048576". */
static struct error plain_value(const struct flag *flag, const char *value)
{
    struct error plain = {0}, ignored;

    while (*value) {
        size_t length = strcspn(value, ",:@");
        AUTO_FREE char *word = xstrndup(value, length);
        uint64_t size;
        double number;

        if (!strcmp(flag->name, "churn") && units_parse_time(word, 1, &number, &ignored))
            error_format(&plain, "%s%g", plain.text, number);
        else if (units_parse_size(word, &size, &ignored))
            error_format(&plain, "%s%llu", plain.text, (unsigned long long)size);
        else if (units_parse_number(word, &number, &ignored))
            error_format(&plain, "%s%.15g", plain.text, number);
        else
            error_format(&plain, "%s%s", plain.text, word);
        value += length;
        if (*value)
            error_format(&plain, "%s%c", plain.text, *value++);
    }
    return plain;
}

static void set_flag(json_t *workload, const struct flag *flag, const char *value)
{
    AUTO_FREE char *key = xasprintf("--%s", flag->name);

    if (flag->initial)
        field_set_text(workload, key, plain_value(flag, value).text);
}

/* Of HOST[:PORT[:COUNT]]. A word with a slash is a part of a path that has a space in it. */
static double connections_of(const char *operand)
{
    const char *port = strchr(strrchr(operand, ']') ?: operand, ':');
    const char *count = port && port[1] != ':' ? strchr(port + 1, ':') : NULL;

    if (strchr(operand, '/'))
        return 0;
    return count ? strtod(count + 1, NULL) : 1;
}

json_t *workload_describe(const char *command)
{
    struct syntax syntax = syntax_of_flags();
    json_t *workload = json_object();
    AUTO_STRLIST words = {0};
    double connections = 0;
    int found;

    for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
        set_flag(workload, &flags[i], flags[i].initial);
    strlist_split(&words, command, " \t");
    optind = opterr = 0;
    while (words.count && (found = getopt_long((int)words.count, words.items, syntax.letters,
                                               syntax.options, NULL)) != -1) {
        if (found == OPERAND)
            connections += connections_of(optarg);
        for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
            if (found == flags[i].letter || found == FIRST_ROW + (int)i)
                set_flag(workload, &flags[i], flags[i].has_value ? optarg : "on");
        }
    }
    if (words.count && !strstr(words.items[words.count - 1], "..."))
        json_object_set_new(workload, "connections", json_sprintf("%.0f", connections));
    return workload;
}

double workload_largest(const char *command)
{
    json_auto_t *workload = command ? workload_describe(command) : NULL;
    AUTO_STRLIST bounds = {0};
    double largest = 0;

    strlist_split(&bounds, field_text(workload, "--size"), ",:");
    for (size_t i = 0; i < bounds.count; i++)
        largest = fmax(largest, strtod(bounds.items[i], NULL));
    return largest;
}
