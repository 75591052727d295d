#include "analyzer/report/timeline.h"

#include "analyzer/checks/checks.h"
#include "analyzer/report/worst.h"

#define LINES_MOST 120 /* of all logs together */
#define FAULTS_MOST 20

struct timed_entry {
    json_t *entry;
    double time;
    size_t index;
};

/* Where the first finding that has a time began to show, in itself or in what came with it. */
static struct place centre_of(const struct findings *findings)
{
    struct place centre = NOWHERE;

    for (size_t i = 0, cause = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];

        if (!cause && !isnan(finding->place.time))
            cause = i + 1;
        if (cause == i + 1 ||
            (cause && finding->follows == cause && finding->place.time < centre.time))
            centre = finding->place;
    }
    return centre;
}

static void add_entry(json_t *entries, double time, const char *key, size_t number,
                      const char *text)
{
    json_t *entry = json_object();

    field_set_number(entry, "t", time);
    field_set_number(entry, key, (double)number);
    field_set_text(entry, "text", text);
    json_array_append_new(entries, entry);
}

static void add_fault(json_t *entries, const struct fault *fault, size_t number)
{
    json_auto_t *shown = json_loads(fault->shown, 0, NULL);
    const char *process = fault->record.process, *host = *process ? "" : field_text(shown, "host");
    AUTO_FREE char *name =
        xasprintf("%s %s%s%s", field_text(shown, "kind"),
                  *process ? process : field_text(shown, "target"), *host ? " on " : "", host);
    AUTO_FREE char *begins = xasprintf("begins: %s", name), *ends = xasprintf("ends: %s", name);

    add_entry(entries, fault->start, "fault", number, begins);
    if (fault->restored)
        add_entry(entries, fault->end, "fault", number, ends);
}

/* Those of that time, and at least the last one before it. */
static void add_faults(json_t *entries, const struct history *history, double centre)
{
    size_t before = history_started(history, centre), first = before ? before - 1 : 0;
    size_t end = history_started(history, centre + EXCERPT_SECONDS);

    while (first && before - first < FAULTS_MOST / 2 &&
           history->faults[first - 1].end >= centre - EXCERPT_SECONDS)
        first--;
    for (size_t i = first; i < end && i < first + FAULTS_MOST; i++) {
        if (history->faults[i].applied)
            add_fault(entries, &history->faults[i], i + 1);
    }
}

static void add_nearest_lines(json_t *entries, const json_t *lines, struct place centre)
{
    size_t count = json_array_size(lines);
    AUTO_FREE double *nearness = xcalloc(count, sizeof(*nearness));

    for (size_t i = 0; i < count; i++) {
        const json_t *line = json_array_get(lines, i);

        nearness[i] = centre.file && is_same_process(field_text(line, "file"), centre.file)
                          ? 0
                          : -fabs(field_number(line, "t") - centre.time);
    }

    AUTO_FREE size_t *picks = worst_pick(nearness, count, LINES_MOST);

    for (size_t i = 0; i < count && i < LINES_MOST; i++)
        json_array_append(entries, json_array_get(lines, picks[i]));
}

static int by_time(const void *left, const void *right)
{
    const struct timed_entry *a = left, *b = right;

    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

static json_t *in_order(const json_t *entries)
{
    size_t count = json_array_size(entries);
    AUTO_FREE struct timed_entry *timed = xcalloc(count, sizeof(*timed));
    json_t *sorted = json_array();

    for (size_t i = 0; i < count; i++) {
        json_t *entry = json_array_get(entries, i);

        timed[i] =
            (struct timed_entry){.entry = entry, .time = field_amount(entry, "t"), .index = i};
    }
    qsort(timed, count, sizeof(*timed), by_time);
    for (size_t i = 0; i < count; i++)
        json_array_append(sorted, timed[i].entry);
    return sorted;
}

void timeline_add(json_t *verdict, const struct run *run, const struct findings *findings,
                  struct excerpts *excerpts)
{
    struct place centre = centre_of(findings);

    if (isnan(centre.time))
        return;

    json_auto_t *lines = excerpts_take(excerpts, run->inputs, centre);
    json_auto_t *entries = json_array();

    add_faults(entries, &run->history, centre.time);
    add_nearest_lines(entries, lines, centre);
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];

        if (fabs(finding->place.time - centre.time) <= (i ? EXCERPT_SECONDS : INFINITY))
            add_entry(entries, finding->place.time, "finding", i + 1, finding->message);
    }
    json_object_set_new(verdict, "timeline", in_order(entries));
}
