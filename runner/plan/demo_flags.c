#include "runner/plan/demo_flags.h"

#include <getopt.h>

/* Stock's flags, in getopt's form, and those of them that its launcher gives to servers. */
#define STOCK_FLAGS "p:o:d:i:l:w:a:k:r:b:n:t:c:y:s:m:I:C:L:P:qAvVHDze"
#define SERVER_FLAGS "dPkrbnqAvH"

#define CLIENT_ONLY 256
#define UNLISTED '?'

static const struct option long_names[] = {
    {"port", required_argument, NULL, 'p'},
    {"operations", required_argument, NULL, 'o'},
    {"size", required_argument, NULL, 'd'},
    {"iterations", required_argument, NULL, 'i'},
    {"run-time", required_argument, NULL, 'l'},
    {"window", required_argument, NULL, 'w'},
    {"conn-window", required_argument, NULL, 'a'},
    {"chunk", required_argument, NULL, 'k'},
    {"control-size", required_argument, NULL, 'r'},
    {"extra-buffers", required_argument, NULL, 'b'},
    {"connect-timeout", required_argument, NULL, 'n'},
    {"timeout", required_argument, NULL, 't'},
    {"retries", required_argument, NULL, 'c'},
    {"retry-interval", required_argument, NULL, 'y'},
    {"seed", required_argument, NULL, 's'},
    {"memory", required_argument, NULL, 'm'},
    {"source", required_argument, NULL, 'I'},
    {"client-id", required_argument, NULL, 'C'},
    {"progress-calls", required_argument, NULL, 'L'},
    {"report-interval", required_argument, NULL, 'P'},
    {"validate", no_argument, NULL, 'q'},
    {"am", no_argument, NULL, 'A'},
    {"verbose", no_argument, NULL, 'v'},
    {"per-connection", no_argument, NULL, 'V'},
    {"human-time", no_argument, NULL, 'H'},
    {"keep-on-timeout", no_argument, NULL, 'D'},
    {"preregister", no_argument, NULL, 'z'},
    {"event-driven", no_argument, NULL, 'e'},

    {"read-ratio", required_argument, NULL, CLIENT_ONLY},
    {"rate", required_argument, NULL, CLIENT_ONLY},
    {"arrival", required_argument, NULL, CLIENT_ONLY},
    {"churn", required_argument, NULL, CLIENT_ONLY},
    {"churn-mode", required_argument, NULL, CLIENT_ONLY},
    {"stall-time", required_argument, NULL, CLIENT_ONLY},
    {"events", required_argument, NULL, CLIENT_ONLY},
    {0},
};

/* The words after a program's name, with getopt set to start on them. */
static struct strlist begin_scan(const struct strlist *words)
{
    struct strlist line = {0};

    strlist_add(&line, "io_demo");
    strlist_extend(&line, words);
    optind = 0;
    return line;
}

/* Operands come in their place, as 1, and nothing is printed. */
static int next_flag(const struct strlist *line)
{
    return getopt_long((int)line->count, line->items, "-:" STOCK_FLAGS, long_names, NULL);
}

/* The long flag that was just read, and the next word if that can be its value. */
static void pass_unlisted(struct strlist *argv, const struct strlist *line)
{
    const char *flag = line->items[optind - 1], *next = line->items[optind];

    strlist_add(argv, flag);
    if (!strchr(flag, '=') && next && *next != '-')
        strlist_add(argv, next);
}

void demo_flags_for_server(struct strlist *argv, const struct strlist *words, bool stock)
{
    AUTO_STRLIST line = begin_scan(words);

    for (int code; (code = next_flag(&line)) != -1;) {
        if (code == UNLISTED && !optopt && !stock) {
            pass_unlisted(argv, &line);
        } else if (code != CLIENT_ONLY && strchr(SERVER_FLAGS, code)) {
            strlist_addf(argv, "-%c", code);
            if (optarg)
                strlist_add(argv, optarg);
        }
    }
}

bool demo_flags_have(const struct strlist *words, char letter)
{
    AUTO_STRLIST line = begin_scan(words);

    for (int code; (code = next_flag(&line)) != -1;) {
        if (code == letter)
            return true;
    }
    return false;
}

const char *demo_flags_first_long(const struct strlist *words)
{
    for (size_t i = 0; i < words->count; i++) {
        if (!strncmp(words->items[i], "--", 2) && words->items[i][2])
            return words->items[i];
    }
    return NULL;
}
