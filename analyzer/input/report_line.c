#include "analyzer/input/report_line.h"

#include <sys/param.h>

#include "common/base/strlist.h"
#include "common/options/units.h"

struct op_counts {
    uint64_t least, most, total;
    struct text slowest;
};

/* "min:1(192.0.2.1:20000) max:2 total:3", in which the address is optional. */
static bool take_counts(struct text *text, struct op_counts *counts)
{
    if (!text_skip(text, "min:") || !text_count(text, &counts->least))
        return false;
    counts->slowest = (struct text){text->at, text->at};
    text_skip_blanks(text);
    if (text_skip(text, "(") && !text_until(text, ')', &counts->slowest))
        return false;
    text_skip_blanks(text);
    return text_skip(text, "max:") && text_count(text, &counts->most) &&
           text_skip(text, " total:") && text_count(text, &counts->total) && text_skip(text, " | ");
}

bool report_line_parse(struct text text, struct report_line *report)
{
    struct report_line parsed = {.slowest = {text.at, text.at}, .p50 = NAN, .p99 = NAN};
    struct op_counts all, part;
    bool has_total = text_skip(&text, "total ");
    uint64_t busiest = 0;

    if (has_total && !take_counts(&text, &all))
        return false;
    while (text_skip(&text, "read ") || text_skip(&text, "write ")) {
        struct text ignored;
        double rate = 0;

        /* An interval of no length has a rate of "nan". */
        text_number(&text, &rate);
        if (!text_until(&text, ' ', &ignored) || !text_skip(&text, "MBs ") ||
            !take_counts(&text, &part))
            return false;
        parsed.rate += rate * MEBIBYTE;
        parsed.ops += part.total;
        parsed.least += part.least;
        parsed.most += part.most;
        /* Among few operations of one kind, a connection can have none by chance. */
        if (!part.least && part.total >= busiest) {
            parsed.slowest = part.slowest;
            busiest = part.total;
        }
    }
    if (!text_skip(&text, "active:"))
        return false;
    text_skip_blanks(&text);
    if (!text_count(&text, &parsed.active))
        return false;
    if (has_total) {
        parsed.ops = all.total;
        parsed.least = all.least;
        parsed.most = all.most;
    }
    if (text_skip_past(&text, "p50:")) {
        if (text_number(&text, &parsed.p50) && text_skip(&text, "us p99:"))
            text_number(&text, &parsed.p99);
    } else if (text_skip_past(&text, "latency:")) {
        text_number(&text, &parsed.p50);
    }
    parsed.p50 /= 1e6;
    parsed.p99 /= 1e6;
    *report = parsed;
    return true;
}

/* The time that the last use of an option gives, as in "-P 2", "-P2" and "--name=2". */
static double option_time(const struct strlist *words, const char *letter, const char *name,
                          double value)
{
    for (size_t i = 0; i < words->count; i++) {
        struct text word = text_of(words->items[i]);
        struct error ignored;

        if (!text_skip(&word, letter) && !text_skip(&word, name))
            continue;
        text_skip(&word, "=");
        if (!text_length(word) && i + 1 < words->count)
            word = text_of(words->items[++i]);
        units_parse_time(word.at, 1, &value, &ignored);
    }
    return value;
}

/* "-q", also after other flags that take no value, as in "-Aq"; or "--validate", cut short or not.
 */
static bool has_validate(const struct strlist *words)
{
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];

        if ((word[0] == '-' && word[1 + strspn(word + 1, "ADHVevz")] == 'q') ||
            !strncmp(word, "--validate", MAX(strlen(word), strlen("--va"))))
            return true;
    }
    return false;
}

struct cadence cadence_parse(struct text command)
{
    AUTO_FREE char *copy = xstrndup(command.at, text_length(command));
    AUTO_STRLIST words = {0};

    strlist_split(&words, copy, " \t");
    return (struct cadence){
        .interval = option_time(&words, "-P", "--report-interval", CADENCE_DEFAULT.interval),
        .patience = fmax(option_time(&words, "-t", "--timeout", CADENCE_DEFAULT.patience),
                         option_time(&words, "-n", "--connect-timeout", 20)),
        .retry_interval =
            option_time(&words, "-y", "--retry-interval", CADENCE_DEFAULT.retry_interval),
        .validates = has_validate(&words),
        .rate = option_time(&words, "--rate", "--rate", 0),
    };
}
