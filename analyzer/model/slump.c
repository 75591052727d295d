#include "analyzer/model/slump.h"

#include "analyzer/input/workload.h"
#include "analyzer/model/starvation.h"

#define START_SECONDS 5.0
#define BEST_SECONDS 0.9

/* How long a slump lasts: to the end of the run, or before it ends; more in a long run. */
#define LASTING_AT_END 2.9
#define LASTING 5.9
#define LASTING_SHARE 0.01
#define LASTING_MOST 60.0

/* Chance does not bring this many operations, or transfers of the largest size, to a quarter. */
#define ENOUGH_OPS 40
/* Fewer transfers of the largest size may all be in flight. */
#define ENOUGH_LARGEST 4

struct question {
    const struct run *run;
    const struct process *client;
    double from, until; /* its healthy start lies between these */
    double largest;     /* transfer that it was asked for, or 0 */
    double share;       /* of the start's speed, below which it is slow */
    bool at_its_best;   /* the start's best second counts, since a slump can begin in the next */
};

/* A flow's healthy start, and the samples to hold to it. */
struct course {
    const char *peer;
    struct spell start;
    double ops, bytes; /* for each second of it */
    double largest;
    const struct spell *spells, *end;
};

static double time_in_common(const struct pace *pace, const struct spell *spell)
{
    double seconds = 0;

    for (size_t i = 0; i < pace->count && pace->spells[i].from < spell->to; i++) {
        const struct spell *own = &pace->spells[i];
        bool goes_on = i + 1 < pace->count && !spell_gap_follows(own, own + 1);

        seconds += spell_overlap(spell, own->from, goes_on ? own[1].from : own->to);
    }
    return seconds;
}

static bool had_company(const struct run *run, const struct spell *spell)
{
    for (size_t i = 0; i < run->count; i++) {
        const struct pace *pace = &run->processes[i].traffic.all.pace;

        if (pace->count && time_in_common(pace, spell) < 0.8 * (spell->to - spell->from))
            return false;
    }
    return true;
}

/* Finds when the client no longer had the servers to itself, and for how long that held. */
static void find_company(struct question *question)
{
    const struct pace *pace = &question->client->traffic.all.pace;
    const struct spell *spell = pace->spells, *end = spell + pace->count;

    while (spell < end && !had_company(question->run, spell))
        spell++;
    question->from = spell < end ? spell->from : INFINITY;
    for (double seconds = 0; spell < end && seconds <= START_SECONDS; seconds += spell++->seconds) {
        if (!had_company(question->run, spell))
            break;
        question->until = spell->to;
    }
}

static bool shows_speed(const struct spell *spell)
{
    return spell->seconds >= BEST_SECONDS && spell->ops >= ENOUGH_OPS;
}

static double ops_rate(const struct spell *spell)
{
    return spell->ops / spell->seconds;
}

/* Sums up just enough spells to show a speed, if there are, and returns the one after them. */
static const struct spell *take_enough(const struct spell *spell, const struct spell *end,
                                       struct spell *sum)
{
    *sum = (struct spell){0};
    while (spell < end && !shows_speed(sum))
        spell_extend(sum, spell++, 1);
    return spell;
}

/* Adds spells to a start, up to a fault or its full length, and returns the one after them. */
static const struct spell *extend_start(const struct question *question, const struct spell *spell,
                                        const struct spell *end, struct spell *start)
{
    while (spell < end && spell->from < question->until && start->seconds < START_SECONDS &&
           !(start->seconds && spell_gap_follows(start, spell)))
        spell_extend(start, spell++, 1);
    return spell;
}

/* False if the flow has no healthy start. */
static bool chart_course(const struct question *question, const struct flow *flow,
                         struct course *course)
{
    const struct spell *first = flow->pace.spells, *end = first + flow->pace.count, *next;
    struct spell *start = &course->start, part = {0};

    while (first < end && first->to <= question->from)
        first++;
    *course = (struct course){.peer = flow->peer, .end = end};
    course->spells = take_enough(first, end, start);
    if (!shows_speed(start) || !start->bytes)
        return false;
    next = extend_start(question, course->spells, end, start);

    /* The very first interval was only partly busy, and counts only for want of better ones. */
    const struct spell *later = extend_start(question, first + 1, end, &part);

    if (first == flow->pace.spells && shows_speed(&part) && ops_rate(&part) > ops_rate(start)) {
        *start = part;
        next = later;
    }

    double size = start->bytes / start->ops;

    for (; question->at_its_best && first < next; first++) {
        take_enough(first, next, &part);
        if (shows_speed(&part) && ops_rate(&part) > ops_rate(start))
            *start = part;
    }
    course->ops = ops_rate(start);
    course->bytes = course->ops * size;
    course->largest = fmax(size, question->largest);
    return true;
}

/*
 * The share of the start's speed that is left. Operations tell it best, since sizes are drawn by
 * chance, unless the bytes show that large transfers took the time. Bytes alone tell it only where
 * they are many.
 */
static double share_kept(const struct course *course, const struct spell *spell)
{
    double ops = ops_rate(spell) / course->ops,
           bytes = spell->bytes / spell->seconds / course->bytes;
    double kept = fmax(ops, bytes * bytes);

    return course->bytes >= ENOUGH_OPS * course->largest ? fmin(kept, bytes) : kept;
}

/* Whether the start's speed would have done enough in that time to tell. */
static bool is_long_enough(const struct course *course, const struct spell *spell, double seconds)
{
    return spell->seconds >= seconds && spell->reports >= 2 &&
           course->ops * spell->seconds >= ENOUGH_OPS &&
           course->bytes * spell->seconds >= ENOUGH_LARGEST * course->largest;
}

/* Takes spells from a slow one for as long as they are slow together, up to the last slow one. */
static const struct spell *follow(const struct course *course, const struct spell *first,
                                  double share, struct spell *slow)
{
    const struct spell *after = first;
    struct spell sum = {0};

    for (const struct spell *spell = first; spell < course->end; spell++) {
        spell_extend(&sum, spell, 1);
        if (share_kept(course, &sum) >= share)
            break;
        /* One that is a little faster is noise in the slump, and not its end. */
        if (share_kept(course, spell) < sqrt(share)) {
            *slow = sum;
            after = spell + 1;
        }
    }
    return after;
}

static double lasting(const struct run *run, bool to_the_end)
{
    if (to_the_end && !run->manifest->unfinished)
        return LASTING_AT_END;

    double seconds =
        fmax(run->end - run->start, run->manifest->provisional ? run->manifest->duration : 0);

    return fmax(LASTING, fmin(LASTING_SHARE * seconds, LASTING_MOST));
}

/* Sets the slump if there is one. True if nothing explains it. */
static bool search_course(const struct question *question, const struct course *course,
                          struct slump *slump)
{
    for (const struct spell *spell = course->spells; spell < course->end; spell++) {
        struct spell slow = {0};
        const struct spell *after = follow(course, spell, question->share, &slow);

        if (!is_long_enough(course, &slow, lasting(question->run, after == course->end)))
            continue;
        *slump = (struct slump){
            .peer = course->peer,
            .slow = slow,
            .healthy = course->bytes,
            .kept = share_kept(course, &slow),
            .starved = starvation_find(question->run, question->client, &course->start, spell,
                                       after, 1 - share_kept(course, &slow) / question->share)};
        if (!slump->starved)
            return true;
        spell = after - 1;
    }
    return false;
}

static bool search(const struct question *question, struct slump *slump)
{
    const struct traffic *traffic = &question->client->traffic;
    struct course whole, path;

    if (!chart_course(question, &traffic->all, &whole))
        return false;
    if (search_course(question, &whole, slump))
        return true;
    for (size_t i = 0; traffic->peer_count > 1 && i < traffic->peer_count; i++) {
        if (!chart_course(question, &traffic->peers[i], &path))
            continue;

        /* The first server to answer has the client's whole window until the others do. */
        double fair = fmin(1, whole.ops / (double)traffic->peer_count / path.ops);

        path.ops *= fair;
        path.bytes *= fair;
        if (search_course(question, &path, slump))
            return true;
    }
    return false;
}

static struct question question_of(const struct run *run, const struct process *client)
{
    struct question question = {
        .run = run, .client = client, .largest = workload_largest(client->command_line)};

    find_company(&question);
    return question;
}

bool slump_find(const struct run *run, const struct process *client, struct slump *slump)
{
    struct question question = question_of(run, client);
    double limit = run->settings->min_throughput;

    *slump = (struct slump){0};
    question.share = limit;
    if (limit > COLLAPSE && search(&question, slump))
        return true;
    question.share = fmin(limit, COLLAPSE);
    question.at_its_best = true;
    return search(&question, slump) || slump->starved;
}

double slump_kept(const struct run *run, const struct process *client)
{
    struct question question = question_of(run, client);
    struct course course;
    struct spell last = {0};

    if (!chart_course(&question, &client->traffic.all, &course))
        return NAN;
    for (const struct spell *spell = course.end; spell > course.spells;) {
        spell_extend(&last, --spell, 1);
        if (is_long_enough(&course, &last, LASTING_AT_END))
            return ops_rate(&last) / course.ops;
    }
    return NAN;
}
