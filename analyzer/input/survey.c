#include "analyzer/input/survey.h"

#include "analyzer/input/file_reader.h"
#include "common/base/clock.h"
#include "common/base/text_scan.h"
#include "common/records/vocabulary.h"

/* An interval is stamped a little after it was measured, and on a busy host by more. */
#define LEAST_RELEASED_STEP 0.5

struct surveyor {
    struct survey *survey; /* its own, since others correct the clock of what it hands out */
    struct file_reader reader;
    uint64_t line;
    double offset; /* of the latest record */
    char boot[sizeof(((struct survey *)0)->boot)];
    double mono_offset;

    /* Of the present life. */
    double next_number;
    double began;        /* when its first interval began at the latest, or NAN */
    double interval_end; /* that of the latest, or NAN */
    double seconds;      /* of all its intervals */
    double interval;     /* the length of the latest */
    uint64_t jump;       /* the first line that came later than its interval explains, or 0 */
    size_t spans;        /* in the map before that */
};

/* Moves to the value of the first key of that name, which comes with its quotes. */
static bool find_value(struct text *text, const char *key)
{
    const char *at = memmem(text->at, text_length(*text), key, strlen(key));

    if (!at)
        return false;
    text->at = at + strlen(key);
    text_skip_blanks(text);
    return true;
}

static double number_in(struct text record, const char *key)
{
    double number;

    return find_value(&record, key) && text_number(&record, &number) && number < 1e10 ? number
                                                                                      : NAN;
}

static void copy_text(char *copy, size_t size, struct text record, const char *key)
{
    struct text value;

    if (!find_value(&record, key) || !text_skip(&record, "\"") || !text_until(&record, '"', &value))
        value = text_of("");
    snprintf(copy, size, "%.*s", (int)text_length(value), value.at);
}

static double last_moment(const struct surveyor *at)
{
    const struct clock_map *clock = &at->survey->clock;

    return clock->count ? clock->spans[clock->count - 1].until : NAN;
}

static void add_moment(struct surveyor *at, double wall, double time, double least_step)
{
    struct clock_map *clock = &at->survey->clock;

    if (fabs(wall - time - at->offset) < least_step)
        time = wall - at->offset;
    clock_map_add(clock, wall, time, least_step);
    at->offset = clock->spans[clock->count - 1].offset;
}

static void follow_numbered(struct surveyor *at, struct text record, double wall, double mono)
{
    struct survey *survey = at->survey;
    double number = number_in(record, "\"seq\":");

    if (isnan(at->mono_offset))
        at->mono_offset = mono - (wall - at->offset);
    if (!survey->numbered)
        survey->mono_offset = at->mono_offset;
    survey->numbered = true;
    add_moment(at, wall, mono - at->mono_offset, CLOCK_LEAST_STEP);

    /* An injector's guardian adds records with numbers of its own, which are lower. */
    if (number > at->next_number && !survey->hole)
        survey->hole = at->line;
    at->next_number = fmax(at->next_number, number + 1);
}

static void keep_spans(struct surveyor *at, size_t count)
{
    at->survey->clock.count = count;
    at->offset = at->survey->clock.spans[count - 1].offset;
}

/*
 * A process that is stopped between measuring an interval and stamping it seems to step ahead, and
 * with the next interval back.
 */
static void forget_late_stamp(struct surveyor *at, double offset)
{
    const struct clock_map *clock = &at->survey->clock;

    if (clock->count < 2)
        return;

    const struct clock_span *last = &clock->spans[clock->count - 1];

    if (last->from < last->until || last->offset < last[-1].offset ||
        fabs(offset - last[-1].offset) >= LEAST_RELEASED_STEP)
        return;
    keep_spans(at, clock->count - 1);
    if (at->spans == clock->count)
        at->jump = 0;
}

/* An interval begins where the last one ended, and its length comes from the monotonic clock. */
static void follow_interval(struct surveyor *at, double wall, double seconds)
{
    const struct clock_map *clock = &at->survey->clock;
    double from = wall - at->offset - seconds;

    if (!isnan(at->interval_end))
        from = at->interval_end;
    else
        from = fmax(fmin(from, at->began), last_moment(at));
    forget_late_stamp(at, wall - (from + seconds));
    if (wall - at->offset - (from + seconds) >= LEAST_RELEASED_STEP && !at->jump) {
        at->jump = at->line;
        at->spans = clock->count;
    }
    add_moment(at, wall, from + seconds, LEAST_RELEASED_STEP);
    at->interval_end = wall - at->offset;
    at->interval = seconds;
    at->seconds += seconds;
}

/* Intervals that add up to less than the life were not parted by a step: some are missing. */
static void check_length(struct surveyor *at, double seconds)
{
    struct survey *survey = at->survey;

    if (!(at->seconds + at->interval / 2 < seconds) || !at->jump || !at->spans)
        return;
    if (!survey->hole)
        survey->hole = at->jump;
    keep_spans(at, at->spans);
}

static void begin_life(struct surveyor *at, struct text record)
{
    struct survey *survey = at->survey;
    char boot[sizeof(at->boot)] = "";

    copy_text(boot, sizeof(boot), record, "\"boot\":");
    if (strcmp(boot, at->boot) != 0)
        at->mono_offset = NAN;
    memcpy(at->boot, boot, sizeof(boot));
    if (!survey->starts++) {
        memcpy(survey->boot, boot, sizeof(boot));
        copy_text(survey->host, sizeof(survey->host), record, "\"host\":");
    }
    survey->earlier += survey->concluded;
    survey->concluded = false;
    at->next_number = at->seconds = 0;
    at->began = at->interval_end = NAN;
    at->jump = 0;
}

static void follow_released(struct surveyor *at, struct text record, enum record_type type,
                            double wall, double duration)
{
    double seconds = number_in(record, "\"seconds\":");

    /* Nothing tells how long a process was down, but that it came back no sooner than it went. */
    if (type == RECORD_START)
        add_moment(at, wall, fmax(wall - at->offset, last_moment(at)), LEAST_RELEASED_STEP);
    else if ((type == RECORD_LISTEN || type == RECORD_CONN) && isnan(at->began))
        at->began = wall - at->offset;
    else if (type == RECORD_INTERVAL && !isnan(seconds))
        follow_interval(at, wall, seconds);
    else if (type == RECORD_SUMMARY)
        check_length(at, isnan(seconds) && at->survey->starts == 1 ? duration : seconds);
}

static void take(struct surveyor *at, struct text record, double duration)
{
    double wall = number_in(record, "\"t\":"), mono = number_in(record, "\"mono\":");
    struct survey *survey = at->survey;
    char name[16];

    copy_text(name, sizeof(name), record, "\"type\":");
    if (!*name || isnan(wall) || !text_ends(record, "}"))
        return;

    enum record_type type = name_index(record_type_names, name);

    if (type == RECORD_START) {
        begin_life(at, record);
    } else if (type == RECORD_SUMMARY) {
        survey->concluded = true;
    } else if (type == RECORD_ERROR && survey->failed_at == 0) {
        survey->failed_at = wall;
        copy_text(survey->failure, sizeof(survey->failure), record, "\"message\":");
    }
    if (isnan(mono))
        follow_released(at, record, type, wall, duration);
    else
        follow_numbered(at, record, wall, mono);
}

static struct surveyor *surveyor_new(const char *path, double offset)
{
    struct surveyor *at = xcalloc(1, sizeof(*at));

    *at = (struct surveyor){.survey = xcalloc(1, sizeof(*at->survey)),
                            .offset = offset,
                            .mono_offset = NAN,
                            .began = NAN,
                            .interval_end = NAN};
    file_reader_open(&at->reader, path);
    return at;
}

static void surveyor_free(struct surveyor *at)
{
    if (!at)
        return;
    file_reader_close(&at->reader);
    clock_map_free(&at->survey->clock);
    free(at->survey);
    free(at);
}

void survey_records(struct survey *survey, const char *path, double offset, double duration)
{
    struct surveyor *at = survey->surveyor ? survey->surveyor : surveyor_new(path, offset);
    bool growing = at->reader.growing = survey->growing;

    for (struct text line; file_reader_next(&at->reader, &line);) {
        at->line = at->reader.number;
        if (text_starts(line, "{"))
            take(at, line, duration);
    }
    clock_map_free(&survey->clock);
    *survey = *at->survey;
    survey->clock = clock_map_copy(&at->survey->clock);
    survey->lines = file_reader_whole_lines(&at->reader);
    survey->growing = growing;
    if (growing)
        survey->surveyor = at;
    else
        surveyor_free(at);
}

void survey_free(struct survey *survey)
{
    surveyor_free(survey->surveyor);
    clock_map_free(&survey->clock);
}

double survey_failure(const struct survey *survey)
{
    if (survey->failed_at == 0 || !survey->clock.count)
        return NAN;
    return survey->failed_at - clock_map_offset(&survey->clock, survey->failed_at, NAN);
}
