#include "analyzer/checks/excuses.h"

#include <sys/param.h>

#define WAITING_FIRST 128
#define WAITING_LAST 512
#define WAITING_LAST_FOLLOWED 16384 /* a second reading at each look would cost too much */
#define BACKTRACE_LINES 16

/* Seconds after a forced close in which the peer's reset is its echo. */
#define CHURN_ECHO 2.0

/* A line that no fault excuses. */
struct suspect {
    enum check check;
    uint64_t group, count;
    struct place place;
    /* For each time of the run, the first entry that would excuse it then. */
    const struct allow_entry *entries[WHEN_CHURN + 1];
    const struct allow_entry *near_miss;
    const char *why_not;
    struct text body;
    size_t message_at;
    bool awaits_cause, excused;
};

struct waiting {
    struct suspect suspect;
    char *copy;
    size_t capacity;
};

struct excuses {
    const struct run *run;
    const struct process *process;
    bool phases_known;
    enum check checks[TOPICS]; /* check_of_topic, looked up once */
    struct findings findings;

    struct waiting *waiting; /* the first ones, then a ring */
    uint64_t waited;
    size_t ring;
    bool some_await_cause;
    double hasty_from, hasty_to; /* the times of those that were counted as mid-run */

    /* The library line before, of which the next may be another piece. */
    struct {
        uint64_t line, origin, group;
        double time;
        bool excused;
    } head;
    uint64_t crash_line, crash_group; /* the last line of a crash that is being printed */
};

struct excuses *excuses_new(const struct run *run, const struct process *process, bool phases_known)
{
    struct excuses *excuses = xcalloc(1, sizeof(*excuses));

    excuses->run = run;
    excuses->process = process;
    excuses->phases_known = phases_known;
    excuses->ring = run->manifest->provisional ? WAITING_LAST_FOLLOWED : WAITING_LAST;
    excuses->findings.excused = xcalloc(run->inputs->allow->count, sizeof(uint64_t));
    excuses->hasty_from = INFINITY;
    excuses->hasty_to = -INFINITY;
    for (int topic = 0; topic < TOPICS; topic++)
        excuses->checks[topic] = check_of_topic(topic);
    return excuses;
}

static double grace_of(const struct excuses *excuses, const struct allow_entry *entry)
{
    return isnan(entry->grace) ? excuses->run->history.grace : entry->grace;
}

static bool hit(struct excuses *excuses, const struct suspect *suspect,
                const struct allow_entry *entry)
{
    excuses->findings.excused[entry - excuses->run->inputs->allow->entries] += suspect->count;
    return true;
}

static void convict(struct excuses *excuses, const struct suspect *suspect)
{
    struct finding *first =
        findings_count(&excuses->findings, suspect->check, suspect->group, suspect->place);
    struct text message = {suspect->body.at + suspect->message_at, suspect->body.end};

    if (suspect->count > 1)
        findings_count_more(&excuses->findings, suspect->check, suspect->group, suspect->count - 1);
    if (!first)
        return;
    first->message = text_quote(text_length(message) ? message : suspect->body);
    if (checks[suspect->check].excusable)
        first->example = text_quote(suspect->body);
    if (suspect->near_miss)
        strlist_addf(&first->detail, "Allow-list entry \"%s\" matches, but %s.",
                     suspect->near_miss->id, suspect->why_not);
}

/* A run can be cut short in the middle of an outage, or because a host was lost. */
static bool may_be_teardown(const struct excuses *excuses, enum check check)
{
    return check == CHECK_CONNECTION ||
           ((check == CHECK_TIMEOUT || check == CHECK_EXIT) &&
            (manifest_cut_short(excuses->run->manifest) || excuses->run->manifest->provisional));
}

static bool phase_excuses(struct excuses *excuses, const struct suspect *suspect)
{
    const struct run *run = excuses->run;
    const struct process *process = excuses->process;
    const struct allow_entry *const *entries = suspect->entries;
    double time = suspect->place.time;
    struct text peer;

    if (entries[WHEN_STARTUP] && phases_startup(run, process, time, time))
        return hit(excuses, suspect, entries[WHEN_STARTUP]);
    if (phases_teardown(run, process, time, time)) {
        if (entries[WHEN_SHUTDOWN])
            return hit(excuses, suspect, entries[WHEN_SHUTDOWN]);
        if (may_be_teardown(excuses, suspect->check))
            return true;
    }
    if (entries[WHEN_CHURN] &&
        phases_churn(run, time, time, grace_of(excuses, entries[WHEN_CHURN])))
        return hit(excuses, suspect, entries[WHEN_CHURN]);
    if (entries[WHEN_FAULT] && phases_late_failure(run, time, time))
        return hit(excuses, suspect, entries[WHEN_FAULT]);
    if (suspect->check != CHECK_CONNECTION || process->role != ROLE_SERVER)
        return false;
    if (entries[WHEN_FAULT] && line_find_peer(suspect->body, &peer) &&
        phases_given_up(run, peer, time))
        return hit(excuses, suspect, entries[WHEN_FAULT]);
    return phases_churn(run, time, time, CHURN_ECHO);
}

static void settle(struct excuses *excuses, const struct suspect *suspect)
{
    if (!suspect->excused && !phase_excuses(excuses, suspect))
        convict(excuses, suspect);
}

static size_t waiting_slot(const struct excuses *excuses, uint64_t number)
{
    return number < WAITING_FIRST ? number
                                  : WAITING_FIRST + (number - WAITING_FIRST) % excuses->ring;
}

static void put_off(struct excuses *excuses, const struct suspect *suspect)
{
    if (!excuses->waiting)
        excuses->waiting = xcalloc(WAITING_FIRST + excuses->ring, sizeof(*excuses->waiting));

    struct waiting *slot = &excuses->waiting[waiting_slot(excuses, excuses->waited++)];
    size_t length = text_length(suspect->body);

    if (slot->copy && (excuses->phases_known || slot->suspect.excused)) {
        settle(excuses, &slot->suspect);
    } else if (slot->copy) {
        excuses->hasty_from = fmin(excuses->hasty_from, slot->suspect.place.time);
        excuses->hasty_to = fmax(excuses->hasty_to, slot->suspect.place.time);
        convict(excuses, &slot->suspect);
    }
    length = length < 1024 ? length : 1024;
    if (!slot->copy || length >= slot->capacity)
        slot->copy = xreallocarray(slot->copy, slot->capacity = length + 1, 1);
    memcpy(slot->copy, suspect->body.at, length);
    slot->suspect = *suspect;
    slot->suspect.body = (struct text){slot->copy, slot->copy + length};
    if (suspect->message_at > length)
        slot->suspect.message_at = 0;
    excuses->some_await_cause |= suspect->awaits_cause;
}

/* Why an entry does not hold for this process, or NULL. */
static const char *rules_out(const struct allow_entry *entry, const struct process *process)
{
    if (entry->expired)
        return "it has expired";
    if (entry->role != ROLE_UNKNOWN && entry->role != process->role)
        return "it is for the other role";
    if (!process->version && (entry->min_version || entry->max_version != UINT64_MAX))
        return "the log does not give the UCX version (set UCX_LOG_LEVEL=info)";
    if (process->version < entry->min_version || process->version > entry->max_version)
        return "it is for other UCX versions";
    return NULL;
}

/* If it is not excused now, the suspect learns which entries could still excuse it. */
static bool entry_excuses(struct excuses *excuses, struct lookup *lookup, const struct shape *shape,
                          const struct log_line *line, bool torn, struct suspect *suspect)
{
    const struct allow_entry *entry;

    for (size_t cursor = 0; (entry = lookup_next(lookup, shape, line, torn, &cursor));) {
        const char *why_not = rules_out(entry, excuses->process);
        bool at_fault = entry->when & WHEN_BIT(WHEN_FAULT);

        if (!why_not) {
            if (entry->when & WHEN_BIT(WHEN_ALWAYS) ||
                (at_fault && history_covers(&excuses->run->history, process_path(excuses->process),
                                            suspect->place.time, grace_of(excuses, entry))))
                return hit(excuses, suspect, entry);
            for (size_t when = 0; when < ARRAY_SIZE(suspect->entries); when++) {
                if (!suspect->entries[when] && entry->when & WHEN_BIT(when))
                    suspect->entries[when] = entry;
            }
            why_not = at_fault ? "no fault covers this time for this process"
                               : "not at this point of the run";
        }
        if (!suspect->near_miss) {
            suspect->near_miss = entry;
            suspect->why_not = why_not;
        }
    }
    return false;
}

/* Verbs fails an endpoint's requests before it says why, so UCX's next line can be their cause. */
static void offer_cause(struct excuses *excuses, const struct event *cause)
{
    for (size_t i = 0; i < MIN(excuses->waited, WAITING_FIRST + excuses->ring); i++) {
        struct suspect *suspect = &excuses->waiting[i].suspect;

        if (suspect->awaits_cause && cause->place.time - suspect->place.time <= SEQUEL_SECONDS)
            suspect->excused =
                entry_excuses(excuses, cause->message.lookup, &(struct shape){0},
                              &(struct log_line){.body = suspect->body}, false, suspect);
        suspect->awaits_cause = false;
    }
    excuses->some_await_cause = false;
}

/* A backtrace, or a piece of source that may hold any word, belongs to the crash above it. */
static bool continues_crash(struct excuses *excuses, const struct log_line *line,
                            struct place place)
{
    /* Lines of other threads can land in between. */
    if (!excuses->crash_line || place.line > excuses->crash_line + 3 ||
        (line->source != SOURCE_BARE && line->source != SOURCE_FATAL))
        return false;
    excuses->crash_line = place.line;
    for (size_t i = 0; i < excuses->findings.count; i++) {
        struct finding *crash = &excuses->findings.items[i];

        if (crash->shape == excuses->crash_group && crash->count == 1 &&
            crash->detail.count < BACKTRACE_LINES && !text_starts(line->message, "====")) {
            AUTO_FREE char *quote = text_quote(line->message);

            strlist_add(&crash->detail, quote);
        }
    }
    return true;
}

/* The library splits a message at its newlines, and gives each piece the same stamp and origin. */
static bool continues_message(struct excuses *excuses, const struct log_line *line,
                              const struct shape *shape, struct place place)
{
    struct text envelope = {line->body.at, line->message.at};

    while (envelope.end > envelope.at && envelope.end[-1] == ' ')
        envelope.end--;

    uint64_t origin = text_hash(envelope);
    bool continues = place.line == excuses->head.line + 1 && place.time == excuses->head.time &&
                     origin == excuses->head.origin && shape->group != excuses->head.group &&
                     !(excuses->head.excused && topic_complains(line->message));

    excuses->head.line = place.line;
    if (!continues) {
        excuses->head.origin = origin;
        excuses->head.group = shape->group;
        excuses->head.time = place.time;
    }
    return continues;
}

bool excuses_take(struct excuses *excuses, const struct event *event, struct error *error)
{
    const struct log_line *line = event->message.line;
    const struct shape *shape = event->message.shape;
    enum check check = excuses->checks[event->message.topic];

    if ((check != CHECK_CORRUPTION && continues_crash(excuses, line, event->place)) ||
        check == CHECK_NONE)
        return true;

    struct suspect suspect = {.check = check,
                              .group = shape->group,
                              .count = event->message.count,
                              .place = event->place,
                              .body = line->body,
                              .message_at = line->message.at - line->body.at};

    if (topic_is_fatal(event->message.topic)) {
        excuses->crash_line = event->place.line;
        excuses->crash_group = shape->group;
    }
    if (!checks[check].excusable) {
        convict(excuses, &suspect);
        return true;
    }
    if (line->source == SOURCE_LIBRARY && continues_message(excuses, line, shape, event->place))
        return true;
    excuses->head.excused =
        entry_excuses(excuses, event->message.lookup, shape, line, event->message.torn, &suspect);
    if (line->source != SOURCE_LIBRARY)
        suspect.awaits_cause = lookup_lacks_cause(event->message.lookup);
    else if (excuses->some_await_cause)
        offer_cause(excuses, event);
    if (excuses->head.excused)
        return true;

    const struct allow_entry *culprit = lookup_culprit(event->message.lookup);

    if (culprit)
        return error_set(error,
                         "%s: entry \"%s\": the pattern backtracks too much on %s:%llu; avoid "
                         "nested repeats and several .* in a row",
                         culprit->file, culprit->id, event->place.file,
                         (unsigned long long)event->place.line);
    excuses->head.excused = may_be_teardown(excuses, check) || suspect.entries[WHEN_STARTUP] ||
                            suspect.entries[WHEN_SHUTDOWN] || suspect.entries[WHEN_CHURN] ||
                            (suspect.entries[WHEN_FAULT] && process_has_records(excuses->process));
    if (excuses->head.excused || suspect.awaits_cause)
        put_off(excuses, &suspect);
    else
        convict(excuses, &suspect);
    return true;
}

bool excuses_need_second_reading(const struct excuses *excuses)
{
    const struct run *run = excuses->run;
    double from = excuses->hasty_from, to = excuses->hasty_to;

    return from <= to &&
           (phases_startup(run, excuses->process, from, to) ||
            phases_teardown(run, excuses->process, from, to) ||
            phases_churn(run, from, to, INFINITY) || phases_late_failure(run, from, to) ||
            (excuses->process->role == ROLE_SERVER && phases_any_given_up(run)));
}

static void free_waiting(struct waiting *waiting, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(waiting[i].copy);
    free(waiting);
}

void excuses_settle_until(struct excuses *excuses, double time)
{
    struct waiting *waiting = excuses->waiting;
    uint64_t waited = excuses->waited, slots = WAITING_FIRST + excuses->ring;

    excuses->waiting = NULL;
    excuses->waited = 0;
    for (uint64_t i = 0; i < waited; i++) {
        if (i == WAITING_FIRST && waited > slots)
            i = waited - excuses->ring;

        const struct suspect *suspect = &waiting[waiting_slot(excuses, i)].suspect;

        if (suspect->place.time + (suspect->awaits_cause ? SEQUEL_SECONDS : 0) > time)
            put_off(excuses, suspect);
        else
            settle(excuses, suspect);
    }
    free_waiting(waiting, MIN(waited, slots));
}

void excuses_finish(struct excuses *excuses, struct findings *out)
{
    excuses_settle_until(excuses, INFINITY);
    for (size_t i = 0; i < excuses->run->inputs->allow->count; i++)
        out->excused[i] += excuses->findings.excused[i];
    findings_merge(out, &excuses->findings);
}

void excuses_free(struct excuses *excuses)
{
    free_waiting(excuses->waiting, MIN(excuses->waited, WAITING_FIRST + excuses->ring));
    findings_free(&excuses->findings);
    free(excuses);
}
