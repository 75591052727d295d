#include "analyzer/checks/excuses.h"

#include "analyzer/input/lookup.h"
#include "analyzer/input/topic.h"
#include "analyzer/model/phases.h"

#define WAITING_FIRST 128
#define WAITING_LAST 512
#define BACKTRACE_LINES 16

/* Seconds after a forced close in which the peer's reset is its echo. */
#define CHURN_ECHO 2.0

/* A line that no fault excuses. */
struct suspect {
    enum check check;
    uint64_t group;
    struct place place;
    const struct allow_entry *at_startup, *at_shutdown,
        *at_churn;                      /* entries that would excuse it */
    const struct allow_entry *at_fault; /* and one that would have, under a fault */
    const struct allow_entry *near_miss;
    const char *why_not;
    struct text body;
    size_t message_at;
};

struct waiting {
    struct suspect suspect;
    char *copy;
    size_t capacity;
};

struct trouble {
    const struct run *run;
    struct process *process;
    bool phases_known;
    struct lookup *lookup;
    bool cut_short;
    struct findings findings;
    uint64_t *hits;

    struct waiting *waiting; /* the first ones, then a ring */
    uint64_t waited;
    double hasty_from, hasty_to; /* the times of those that were counted as mid-run */

    /* The library line before, of which the next may be another piece. */
    struct {
        uint64_t line, origin, group;
        double time;
        bool excused;
    } head;
    uint64_t crash_line, crash_group; /* the last line of a crash that is being printed */
};

struct trouble *trouble_new(const struct run *run, struct process *process, bool phases_known)
{
    struct trouble *trouble = xcalloc(1, sizeof(*trouble));

    *trouble = (struct trouble){run, process, phases_known, lookup_new(run->allow)};
    trouble->hits = xcalloc(run->allow->count, sizeof(*trouble->hits));
    trouble->cut_short = run_was_cut_short(run);
    trouble->hasty_from = INFINITY;
    trouble->hasty_to = -INFINITY;
    return trouble;
}

static double grace_of(const struct trouble *trouble, const struct allow_entry *entry)
{
    return isnan(entry->grace) ? trouble->run->history.grace : entry->grace;
}

static bool hit(struct trouble *trouble, const struct allow_entry *entry)
{
    trouble->hits[entry - trouble->run->allow->entries]++;
    return true;
}

static void convict(struct trouble *trouble, const struct suspect *suspect)
{
    struct finding *first =
        findings_count(&trouble->findings, suspect->check, suspect->group, suspect->place);
    struct text message = {suspect->body.at + suspect->message_at, suspect->body.end};

    if (!first)
        return;
    first->message = text_quote(text_length(message) ? message : suspect->body);
    if (check_is_excusable(suspect->check))
        first->example = text_quote(suspect->body);
    if (suspect->near_miss)
        strlist_addf(&first->detail, "Allow-list entry \"%s\" matches, but %s.",
                     suspect->near_miss->id, suspect->why_not);
}

/* A run can be cut short in the middle of an outage, or because a host was lost. */
static bool may_be_teardown(const struct trouble *trouble, enum check check)
{
    return check == CHECK_CONNECTION ||
           (trouble->cut_short && (check == CHECK_TIMEOUT || check == CHECK_EXIT));
}

static bool phase_excuses(struct trouble *trouble, const struct suspect *suspect)
{
    const struct run *run = trouble->run;
    const struct process *process = trouble->process;
    double time = suspect->place.time;

    if (suspect->at_startup && phases_startup(run, process, time, time))
        return hit(trouble, suspect->at_startup);
    if (phases_teardown(run, process, time, time)) {
        if (suspect->at_shutdown)
            return hit(trouble, suspect->at_shutdown);
        if (may_be_teardown(trouble, suspect->check))
            return true;
    }
    if (suspect->at_churn && phases_churn(run, time, time, grace_of(trouble, suspect->at_churn)))
        return hit(trouble, suspect->at_churn);
    if (suspect->check != CHECK_CONNECTION || process->role != ROLE_SERVER)
        return false;
    if (suspect->at_fault && phases_given_up(run, suspect->body, time))
        return hit(trouble, suspect->at_fault);
    return phases_churn(run, time, time, CHURN_ECHO);
}

static void settle(struct trouble *trouble, const struct suspect *suspect)
{
    if (!phase_excuses(trouble, suspect))
        convict(trouble, suspect);
}

static size_t waiting_slot(uint64_t number)
{
    return number < WAITING_FIRST ? number
                                  : WAITING_FIRST + (number - WAITING_FIRST) % WAITING_LAST;
}

static void put_off(struct trouble *trouble, const struct suspect *suspect)
{
    if (!trouble->waiting)
        trouble->waiting = xcalloc(WAITING_FIRST + WAITING_LAST, sizeof(*trouble->waiting));

    struct waiting *slot = &trouble->waiting[waiting_slot(trouble->waited++)];
    size_t length = text_length(suspect->body);

    if (slot->copy) {
        trouble->hasty_from = fmin(trouble->hasty_from, slot->suspect.place.time);
        trouble->hasty_to = fmax(trouble->hasty_to, slot->suspect.place.time);
        convict(trouble, &slot->suspect);
    }
    length = length < 1024 ? length : 1024;
    if (!slot->copy || length >= slot->capacity)
        slot->copy = xreallocarray(slot->copy, slot->capacity = length + 1, 1);
    memcpy(slot->copy, suspect->body.at, length);
    slot->suspect = *suspect;
    slot->suspect.body = (struct text){slot->copy, slot->copy + length};
    if (suspect->message_at > length)
        slot->suspect.message_at = 0;
}

static void keep_first(const struct allow_entry **first, const struct allow_entry *entry,
                       enum allow_when when)
{
    if (!*first && entry->when & WHEN_BIT(when))
        *first = entry;
}

/* If it is not excused now, the suspect learns which entries could still excuse it. */
static bool entry_excuses(struct trouble *trouble, const struct shape *shape,
                          const struct log_line *line, bool torn, struct suspect *suspect)
{
    const struct process *process = trouble->process;
    const struct allow_entry *entry;

    for (size_t cursor = 0; (entry = lookup_next(trouble->lookup, shape, line, torn, &cursor));) {
        const char *why_not = allow_rules_out(entry, process->role, process->version);

        if (!why_not) {
            if (entry->when & WHEN_BIT(WHEN_ALWAYS) ||
                (entry->when & WHEN_BIT(WHEN_FAULT) &&
                 history_excuses(&trouble->run->history, suspect->place.time,
                                 grace_of(trouble, entry))))
                return hit(trouble, entry);
            keep_first(&suspect->at_fault, entry, WHEN_FAULT);
            keep_first(&suspect->at_startup, entry, WHEN_STARTUP);
            keep_first(&suspect->at_shutdown, entry, WHEN_SHUTDOWN);
            keep_first(&suspect->at_churn, entry, WHEN_CHURN);
            why_not = entry->when & WHEN_BIT(WHEN_FAULT) ? "no fault covers this time"
                                                         : "not at this point of the run";
        }
        if (!suspect->near_miss) {
            suspect->near_miss = entry;
            suspect->why_not = why_not;
        }
    }
    return false;
}

/* A backtrace, or a piece of source that may hold any word, belongs to the crash above it. */
static bool continues_crash(struct trouble *trouble, const struct log_line *line,
                            struct place place)
{
    /* Lines of other threads can land in between. */
    if (!trouble->crash_line || place.line > trouble->crash_line + 3 ||
        (line->source != SOURCE_BARE && line->source != SOURCE_FATAL))
        return false;
    trouble->crash_line = place.line;
    for (size_t i = 0; i < trouble->findings.count; i++) {
        struct finding *crash = &trouble->findings.items[i];

        if (crash->shape == trouble->crash_group && crash->count == 1 &&
            crash->detail.count < BACKTRACE_LINES && !text_starts(line->message, "====")) {
            char *quote = text_quote(line->message);

            strlist_add(&crash->detail, quote);
            free(quote);
        }
    }
    return true;
}

/* The library splits a message at its newlines, and gives each piece the same stamp and origin. */
static bool continues_message(struct trouble *trouble, const struct log_line *line,
                              const struct shape *shape, struct place place)
{
    struct text envelope = {line->body.at, line->message.at};

    while (envelope.end > envelope.at && envelope.end[-1] == ' ')
        envelope.end--;

    uint64_t origin = text_hash(envelope);
    bool continues = place.line == trouble->head.line + 1 && place.time == trouble->head.time &&
                     origin == trouble->head.origin && shape->group != trouble->head.group &&
                     !(trouble->head.excused && classify_complains(line->message));

    trouble->head.line = place.line;
    if (!continues) {
        trouble->head.origin = origin;
        trouble->head.group = shape->group;
        trouble->head.time = place.time;
    }
    return continues;
}

static void refuse_pattern(struct trouble *trouble, struct place place)
{
    const struct allow_entry *culprit = lookup_culprit(trouble->lookup);
    struct process *process = trouble->process;

    if (!culprit || process->refusal)
        return;
    process->refusal = xcalloc(1, sizeof(*process->refusal));
    error_format(process->refusal,
                 "%s: entry \"%s\": the pattern backtracks too much on %s:%llu; avoid nested "
                 "repeats and several .* in a row",
                 culprit->file, culprit->id, place.file, (unsigned long long)place.line);
}

enum check trouble_line(struct trouble *trouble, const struct log_line *line, struct place place,
                        bool torn)
{
    const struct shape *shape = lookup_shape(trouble->lookup, line);
    struct suspect suspect = {shape->check, shape->group, place, .body = line->body,
                              .message_at = line->message.at - line->body.at};

    if (shape->check != CHECK_CORRUPTION && continues_crash(trouble, line, place))
        return CHECK_NONE;
    if (shape->check == CHECK_NONE)
        return CHECK_NONE;
    if (!check_is_excusable(shape->check)) {
        convict(trouble, &suspect);
        trouble->process->crash_logged = true;
        trouble->crash_line = place.line;
        trouble->crash_group = shape->group;
        return shape->check;
    }
    if (line->source == SOURCE_LIBRARY && continues_message(trouble, line, shape, place))
        return CHECK_NONE;
    /* Its reason is cut off, and may well be an orderly one. */
    if (torn && text_starts(line->message, "disconnecting "))
        return CHECK_NONE;
    if (entry_excuses(trouble, shape, line, torn, &suspect)) {
        trouble->head.excused = true;
        return shape->check;
    }
    refuse_pattern(trouble, place);
    trouble->head.excused = may_be_teardown(trouble, shape->check) || suspect.at_startup ||
                            suspect.at_shutdown || suspect.at_churn;
    if (!trouble->head.excused)
        convict(trouble, &suspect);
    else if (trouble->phases_known)
        settle(trouble, &suspect);
    else
        put_off(trouble, &suspect);
    return shape->check;
}

void trouble_end_of_log(struct trouble *trouble)
{
    lookup_free(trouble->lookup);
    trouble->lookup = NULL;
}

bool trouble_needs_second_reading(const struct trouble *trouble)
{
    const struct run *run = trouble->run;
    double from = trouble->hasty_from, to = trouble->hasty_to;

    return from <= to && (phases_startup(run, trouble->process, from, to) ||
                          phases_teardown(run, trouble->process, from, to) ||
                          phases_churn(run, from, to, INFINITY) ||
                          (trouble->process->role == ROLE_SERVER && phases_any_given_up(run)));
}

void trouble_finish(struct trouble *trouble, struct run *run)
{
    for (uint64_t i = 0; i < trouble->waited; i++) {
        if (i == WAITING_FIRST && trouble->waited > WAITING_FIRST + WAITING_LAST)
            i = trouble->waited - WAITING_LAST;
        settle(trouble, &trouble->waiting[waiting_slot(i)].suspect);
    }
    for (size_t i = 0; i < run->allow->count; i++)
        run->hits[i] += trouble->hits[i];
    findings_merge(&run->findings, &trouble->findings);
}

void trouble_free(struct trouble *trouble)
{
    if (!trouble)
        return;
    for (size_t i = 0; trouble->waiting && i < WAITING_FIRST + WAITING_LAST; i++)
        free(trouble->waiting[i].copy);
    free(trouble->waiting);
    free(trouble->hits);
    lookup_free(trouble->lookup);
    findings_free(&trouble->findings);
    free(trouble);
}
