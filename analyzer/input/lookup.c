#include "analyzer/input/lookup.h"

#include "common/base/clock.h"

#define SLOTS 1024
#define WAYS 4
#define CACHED_LINE_MAX 1024

/*
 * PCRE2's own limit applies to each starting point, so a pattern can stay below it and still take
 * hours over a log. Some matches are timed, and a pattern is given up when those that were far too
 * slow add up.
 */
#define TIMED_ONE_IN 251
#define SLOW_SECONDS 100e-6
#define SLOW_BUDGET 2.0

struct lookup {
    const struct allow_list *allow;
    struct matcher matcher;
    struct shape slots[SLOTS], uncached;
    unsigned evictions;
    char scratch[CACHED_LINE_MAX + 1];

    struct cost {
        uint64_t matches;
        double excess;
    } * costs;
    const struct allow_entry *culprit;

    double now;
    bool lacks_cause;
    double *matched_at; /* the time of each entry's latest line, or NAN */
};

struct lookup *lookup_new(const struct allow_list *allow)
{
    struct lookup *lookup = xcalloc(1, sizeof(*lookup));

    lookup->allow = allow;
    lookup->costs = xcalloc(allow->count, sizeof(*lookup->costs));
    lookup->matched_at = xcalloc(allow->count, sizeof(*lookup->matched_at));
    for (size_t i = 0; i < allow->count; i++)
        lookup->matched_at[i] = NAN;
    matcher_init(&lookup->matcher);
    return lookup;
}

/* The shape of as much of a text as fits. */
static struct text shape_of(struct text text, char buffer[CACHED_LINE_MAX + 1])
{
    if (text_length(text) > CACHED_LINE_MAX)
        text.end = text.at + CACHED_LINE_MAX;
    return (struct text){buffer, text_shape(text, buffer)};
}

static void describe(struct shape *shape, const struct log_line *line)
{
    char buffer[CACHED_LINE_MAX + 1];

    shape->topic = topic_of(line);
    shape->group = text_hash(shape_of(line->message, buffer));
}

static void narrow(const struct allow_list *allow, struct shape *shape)
{
    shape->narrowed = true;
    for (size_t i = 0; i < allow->count; i++) {
        if (regex_may_match(allow->entries[i].pattern, shape->text)) {
            shape->candidates =
                xreallocarray(shape->candidates, shape->candidate_count + 1, sizeof(uint32_t));
            shape->candidates[shape->candidate_count++] = (uint32_t)i;
        }
    }
}

struct shape *lookup_shape(struct lookup *lookup, const struct log_line *line, double time)
{
    lookup->now = time;
    lookup->lacks_cause = false;
    if (text_length(line->body) > CACHED_LINE_MAX) {
        describe(&lookup->uncached, line);
        return &lookup->uncached;
    }

    struct text text = shape_of(line->body, lookup->scratch);
    uint64_t hash = text_hash(text) + line->source;
    struct shape *set = &lookup->slots[hash % (SLOTS / WAYS) * WAYS], *shape;

    for (shape = set; shape < set + WAYS && shape->text; shape++) {
        if (shape->hash != hash ||
            !text_equal(text, (struct text){shape->text, shape->text + shape->length}))
            continue;
        /* Not at first sight: it costs more than one line's matches, and many shapes come once. */
        if (!shape->narrowed && shape->topic != TOPIC_NONE)
            narrow(lookup->allow, shape);
        return shape;
    }
    if (shape == set + WAYS)
        shape = &set[lookup->evictions++ % WAYS];
    free(shape->text);
    free(shape->candidates);

    char *copy = xstrndup(text.at, text_length(text));

    *shape = (struct shape){.text = copy, .length = strlen(copy), .hash = hash};
    describe(shape, line);
    return shape;
}

static bool matches(struct lookup *lookup, size_t index, struct text subject)
{
    const struct allow_entry *entry = &lookup->allow->entries[index];
    struct cost *cost = &lookup->costs[index];
    bool is_long = text_length(subject) > CACHED_LINE_MAX;
    bool timed = is_long || cost->excess > 0 || cost->matches++ % TIMED_ONE_IN == 0;
    double started = timed ? clock_seconds(CLOCK_THREAD_CPUTIME_ID) : 0;

    if (text_length(subject) > ALLOW_SUBJECT_MAX)
        subject.end = subject.at + ALLOW_SUBJECT_MAX;

    enum match match = regex_search(entry->code, subject, &lookup->matcher);

    if (timed)
        cost->excess =
            fmax(0, cost->excess + clock_seconds(CLOCK_THREAD_CPUTIME_ID) - started - SLOW_SECONDS);
    if (match == MATCH_GAVE_UP || cost->excess > SLOW_BUDGET)
        lookup->culprit = entry;
    return match == MATCH_YES;
}

static bool starts_example(const char *text, const struct log_line *torn)
{
    char buffers[2][CACHED_LINE_MAX + 1];
    struct text rest = text_of(text);
    struct log_line example;

    line_parse(&rest, &example);

    struct text whole = shape_of(example.message, buffers[0]);
    struct text start = shape_of(torn->message, buffers[1]);

    return example.level == torn->level && text_length(start) < text_length(whole) &&
           !memcmp(start.at, whole.at, text_length(start));
}

static bool starts_any_example(const struct allow_entry *entry, const struct log_line *torn)
{
    for (size_t i = 0; i < entry->examples.count; i++) {
        if (starts_example(entry->examples.items[i], torn))
            return true;
    }
    return false;
}

static bool has_cause(const struct lookup *lookup, const struct allow_entry *entry)
{
    for (size_t i = 0; i < lookup->allow->count; i++) {
        if (fabs(lookup->now - lookup->matched_at[i]) <= SEQUEL_SECONDS &&
            strlist_contains(&entry->after, lookup->allow->entries[i].id))
            return true;
    }
    return false;
}

const struct allow_entry *lookup_next(struct lookup *lookup, const struct shape *shape,
                                      const struct log_line *line, bool torn, size_t *cursor)
{
    bool narrowed = shape->narrowed && !torn;
    size_t count = narrowed ? shape->candidate_count : lookup->allow->count;

    while (*cursor < count && !lookup->culprit) {
        size_t index = narrowed ? shape->candidates[*cursor] : *cursor;
        const struct allow_entry *entry = &lookup->allow->entries[index];

        ++*cursor;
        if (!matches(lookup, index, line->body) && !(torn && starts_any_example(entry, line)))
            continue;
        if (entry->after.count && !has_cause(lookup, entry)) {
            lookup->lacks_cause = true;
            continue;
        }
        lookup->matched_at[index] = lookup->now;
        return entry;
    }
    return NULL;
}

bool lookup_lacks_cause(const struct lookup *lookup)
{
    return lookup->lacks_cause;
}

void lookup_note_cause(struct lookup *lookup, const struct shape *shape,
                       const struct log_line *line)
{
    for (size_t cursor = 0; lookup_next(lookup, shape, line, false, &cursor);)
        continue;
}

const struct allow_entry *lookup_culprit(const struct lookup *lookup)
{
    return lookup->culprit;
}

void lookup_free(struct lookup *lookup)
{
    if (!lookup)
        return;
    for (size_t i = 0; i < SLOTS; i++) {
        free(lookup->slots[i].text);
        free(lookup->slots[i].candidates);
    }
    matcher_free(&lookup->matcher);
    free(lookup->costs);
    free(lookup->matched_at);
    free(lookup);
}
