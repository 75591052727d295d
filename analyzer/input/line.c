#include "analyzer/input/line.h"

#include <time.h>

#define USUAL_STAMP "[1000000000.000000]"
#define HUMAN_STAMP "[Fri Dec 25 17:02:56]"
#define HOST_MAX 255

static bool read_digits(const char *at, int width, int64_t *value)
{
    *value = 0;
#pragma GCC unroll 10
    for (int i = 0; i < width; i++) {
        uint64_t digit = (unsigned char)at[i] - (uint64_t)'0';

        if (digit > 9)
            return false;
        *value = *value * 10 + (int64_t)digit;
    }
    return true;
}

/* Only for speed: nearly every line starts with a stamp of these widths. */
static bool take_usual_stamp(struct text *text, struct log_line *line)
{
    const char *at = text->at;
    int64_t seconds, micros;

    if (text_length(*text) < strlen(USUAL_STAMP) || at[0] != '[' || at[11] != '.' ||
        at[18] != ']' || !read_digits(at + 1, 10, &seconds) || !read_digits(at + 12, 6, &micros))
        return false;
    line->stamp = STAMP_EPOCH;
    line->time = (double)seconds + (double)micros * 1e-6;
    text->at += strlen(USUAL_STAMP);
    return true;
}

static bool take_epoch_stamp(struct text *text, struct log_line *line)
{
    struct text rest = *text;
    uint64_t seconds, micros;

    if (!text_skip(&rest, "[") || !text_count(&rest, &seconds) || seconds >= 10000000000 ||
        !text_skip(&rest, "."))
        return false;

    const char *fraction = rest.at;

    if (!text_count(&rest, &micros))
        return false;

    double unit = pow(10, (double)(fraction - rest.at));

    if (!text_skip(&rest, "]"))
        return false;
    line->stamp = STAMP_EPOCH;
    line->time = (double)(int64_t)seconds + (double)(int64_t)micros * unit;
    *text = rest;
    return true;
}

static int two_digits(const char *at)
{
    return (is_digit(at[0]) ? at[0] - '0' : 0) * 10 + at[1] - '0';
}

static bool take_human_stamp(struct text *text, struct log_line *line)
{
    static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    const char *at = text->at;

    if (text_length(*text) < strlen(HUMAN_STAMP) || at[0] != '[' || at[20] != ']' ||
        at[14] != ':' || at[17] != ':' || !is_digit(at[10]) || !is_digit(at[13]) ||
        !is_digit(at[16]) || !is_digit(at[19]))
        return false;
    for (int month = 0; month < 12; month++) {
        if (memcmp(at + 5, months + 3 * month, 3) != 0)
            continue;
        line->stamp = STAMP_HUMAN;
        line->month = month;
        line->day = two_digits(at + 9);
        line->time = two_digits(at + 12) * 3600 + two_digits(at + 15) * 60 + two_digits(at + 18);
        text->at += strlen(HUMAN_STAMP);
        return true;
    }
    return false;
}

static bool is_name(char c)
{
    return (unsigned char)((c | 0x20) - 'a') < 26 || is_digit(c) || c == '-' || c == '.' ||
           c == '_';
}

static bool take_name(struct text *text)
{
    const char *from = text->at;

    while (text->at < text->end && text->at - from < HOST_MAX && is_name(*text->at))
        text->at++;
    return text->at > from;
}

/* [host:pid:thread:tid], in which the pid and the tid may be padded. */
static bool take_fatal_envelope(struct text *text)
{
    struct text rest = *text;
    uint64_t number;

    if (!text_skip(&rest, "[") || !take_name(&rest) || !text_skip(&rest, ":") ||
        !text_count(&rest, &number))
        return false;
    text_skip_blanks(&rest);
    if (!text_skip(&rest, ":") || !take_name(&rest) || !text_skip(&rest, ":"))
        return false;
    text_skip_blanks(&rest);
    if (!text_count(&rest, &number))
        return false;
    text_skip_blanks(&rest);
    if (!text_skip(&rest, "] "))
        return false;
    *text = rest;
    return true;
}

/* Azure's time, and "name: " from pdsh, clush or srun where an envelope follows it. */
static void skip_prefixes(struct text *text, struct log_line *line)
{
    double ignored;

    text_skip_blanks(text);
    if (text_iso_time(text, &ignored))
        text_skip_blanks(text);

    struct text rest = *text;

    if (!take_name(&rest) || !text_skip(&rest, ": "))
        return;

    struct text label = {text->at, rest.at};

    text_iso_time(&rest, &ignored);
    text_skip_blanks(&rest);
    if (text_starts(rest, "[")) {
        line->label = label;
        *text = rest;
    }
}

/* The rest of a library line: "file.c:12 UCX  LEVEL message". Protocol tables have none of it. */
static void take_level(struct text *text, struct log_line *line)
{
    struct text rest = *text, place;

    text_skip_blanks(&rest);
    if (!text_starts(rest, "UCX ") && text_until(&rest, ' ', &place))
        text_skip_blanks(&rest);
    if (!text_skip(&rest, "UCX "))
        return;
    text_skip_blanks(&rest);
    if (text_skip(&rest, "DIAG"))
        line->level = LEVEL_DIAG;
    else if (text_skip(&rest, "WARN"))
        line->level = LEVEL_WARN;
    else if (text_skip(&rest, "ERROR"))
        line->level = LEVEL_ERROR;
    else if (text_skip(&rest, "FATAL"))
        line->level = LEVEL_FATAL;
    else
        take_name(&rest);
    *text = rest;
}

/* Moves past the "] " that closes an envelope, in which an IPv6 address may have brackets. */
static bool close_envelope(struct text *text)
{
    struct text rest = *text, inside;

    while (text_until(&rest, ']', &inside)) {
        if (text_starts(rest, ":"))
            continue;
        /* In a torn envelope, this bracket closes the stamp of the line that was glued on. */
        if (memchr(inside.at, '[', text_length(inside)))
            return false;
        *text = rest;
        return true;
    }
    return false;
}

static void take_envelope(struct text *text, struct log_line *line)
{
    struct text rest = *text;

    if (text_skip(&rest, "[UCX-connection ")) {
        if (close_envelope(&rest))
            line->source = SOURCE_CONNECTION;
    } else if (text_skip(&rest, "[DEMO]")) {
        line->source = SOURCE_DEMO;
    } else if (text_skip(&rest, "[UCX]")) {
        line->source = SOURCE_UCX;
    } else if (line->stamp == STAMP_NONE) {
        if (take_fatal_envelope(&rest))
            line->source = SOURCE_FATAL;
    } else if (text_skip(&rest, "[") && close_envelope(&rest)) {
        line->source = SOURCE_LIBRARY;
        take_level(&rest, line);
    }
    if (line->source != SOURCE_BARE)
        *text = rest;
}

static bool starts_line(struct text text)
{
    const char *from = text.at;
    struct log_line ignored;

    if (take_epoch_stamp(&text, &ignored))
        return text.at - from >= (ptrdiff_t)strlen(USUAL_STAMP);
    return take_human_stamp(&text, &ignored) || take_fatal_envelope(&text);
}

static const char *find_glued_line(struct text text)
{
    while ((text.at = memchr(text.at, '[', text_length(text)))) {
        if (!text_starts(text, "[UCX-") && starts_line(text))
            return text.at;
        text.at++;
    }
    return text.end;
}

void line_parse(struct text *text, struct log_line *line)
{
    struct text rest = *text;

    *line = (struct log_line){.label = {rest.at, rest.at}};
    if (!text_starts(rest, "["))
        skip_prefixes(&rest, line);
    if (take_usual_stamp(&rest, line) || take_epoch_stamp(&rest, line) ||
        take_human_stamp(&rest, line))
        text_skip_blanks(&rest);
    line->body.at = rest.at;
    take_envelope(&rest, line);
    text_skip_blanks(&rest);
    text->at = find_glued_line(rest);
    for (rest.end = text->at; rest.end > rest.at && rest.end[-1] == '\r';)
        rest.end--;
    line->body.end = rest.end;
    line->message = rest;
}

bool line_find_peer(struct text text, struct text *address)
{
    if (!text_skip_past(&text, "[UCX-connection ") || !text_skip_past(&text, "#") ||
        !text_until(&text, ' ', address))
        return false;
    if (!text_until(&text, ' ', address))
        *address = text;
    if (!text_length(*address))
        return false;
    address->end--;
    return true;
}

void calendar_anchor(struct calendar *calendar, double time)
{
    calendar->anchored = calendar->fresh = true;
    calendar->last = time;
}

/* The day's start in the year that puts it nearest to the last stamp. */
static double nearest_midnight(const struct calendar *calendar, const struct log_line *line)
{
    time_t last = (time_t)calendar->last;
    struct tm then;
    double best = INFINITY;

    gmtime_r(&last, &then);
    for (int year = then.tm_year - 1; year <= then.tm_year + 1; year++) {
        double midnight = (double)timegm(
            &(struct tm){.tm_year = year, .tm_mon = line->month, .tm_mday = line->day});

        if (fabs(midnight - calendar->last) < fabs(best - calendar->last))
            best = midnight;
    }
    return best;
}

double calendar_time(struct calendar *calendar, const struct log_line *line)
{
    if (line->stamp == STAMP_EPOCH) {
        calendar_anchor(calendar, line->time);
        return line->time;
    }
    if (!calendar->zoned || calendar->month != line->month || calendar->day != line->day) {
        calendar->midnight = nearest_midnight(calendar, line);
        calendar->month = line->month;
        calendar->day = line->day;
    }

    double local = calendar->midnight + line->time;
    double step = local - calendar->zone - calendar->last;

    /* Zones are whole quarters of an hour. Daylight saving moves the zone by an hour. */
    if (!calendar->zoned)
        calendar->zone = round((local - calendar->last) / 900) * 900;
    else if (fabs(step + 3600) < 60 || (calendar->fresh && fabs(step - 3600) < 60))
        calendar->zone += copysign(3600, step);
    calendar->zoned = true;
    calendar->fresh = false;
    return calendar->last = local - calendar->zone;
}
