#include "analyzer/input/clocks.h"

#include "common/base/clock.h"

static size_t count_surveys(const struct inputs *inputs)
{
    return inputs->count + inputs->fault_paths.count;
}

/* The surveys of all files of records, by one index: the processes' first. */
static struct survey *survey_at(struct inputs *inputs, size_t index)
{
    if (index < inputs->count)
        return &inputs->processes[index].records;
    return &inputs->faults[index - inputs->count];
}

/* Its name in run.json, or "" for io_run's own. Without run.json, the name that it gave itself. */
static const char *host_at(struct inputs *inputs, size_t index)
{
    const char *host = "";

    if (index >= inputs->count)
        host = manifest_host_of_records(&inputs->manifest,
                                        basename(inputs->fault_paths.items[index - inputs->count]));
    else if (inputs->processes[index].life)
        host = inputs->processes[index].life->host;
    return *host ? host : survey_at(inputs, index)->host;
}

static double first_mono(const struct survey *survey)
{
    return survey->clock.spans->from + survey->mono_offset;
}

/* The file that was begun first among those whose writers shared a monotonic clock. */
static const struct survey *eldest_of_boot(struct inputs *inputs, const struct survey *eldest)
{
    for (size_t i = 0; *eldest->boot && i < count_surveys(inputs); i++) {
        const struct survey *other = survey_at(inputs, i);

        if (other->numbered && !strcmp(other->boot, eldest->boot) &&
            first_mono(other) < first_mono(eldest))
            eldest = other;
    }
    return eldest;
}

/* A file cannot see a step that came before its first record. */
static void align_start(struct inputs *inputs, struct survey *survey, const char *host)
{
    double mono_offset = manifest_mono_offset(&inputs->manifest, host);

    if (isnan(mono_offset))
        mono_offset = eldest_of_boot(inputs, survey)->mono_offset;
    if (fabs(survey->mono_offset - mono_offset) < CLOCK_LEAST_STEP)
        return;
    clock_map_shift(&survey->clock, survey->mono_offset - mono_offset);
    survey->mono_offset = mono_offset;
    survey->shifted = true;
}

static void replace_map(struct clock_map *map, struct clock_map with)
{
    clock_map_free(map);
    *map = with;
}

/* Whether run.json says that the process ended when its stepped clock did, and not the run's. */
static bool stepped_with(const struct process_files *files)
{
    const struct clock_map *map = &files->records.clock;

    if (!files->life || map->count < 2)
        return false;

    const struct clock_span *last = &map->spans[map->count - 1];
    double late = files->life->ended - last->until;

    return fabs(late - (last->offset - map->spans->offset)) < fabs(late);
}

static void correct(double *time, const struct clock_map *map, double after)
{
    *time -= clock_map_offset(map, *time, after);
}

/*
 * An io_run that keeps a steady clock also records the hosts' steps. A released one does neither.
 * Returns the map of its clock, which is empty if that was steady.
 */
static struct clock_map correct_manifest(struct inputs *inputs)
{
    struct manifest *manifest = &inputs->manifest;
    size_t index = 0;

    while (index < inputs->count && !stepped_with(&inputs->processes[index]))
        index++;
    if (index == inputs->count || manifest_has_steps(manifest))
        return (struct clock_map){0};

    struct clock_map map = clock_map_copy(&inputs->processes[index].records.clock);
    double end = map.spans[map.count - 1].until;

    for (size_t i = map.count; i-- > 0;)
        map.spans[i].offset -= map.spans->offset;
    correct(&manifest->started, &map, NAN);
    correct(&manifest->ended, &map, end);
    for (struct life *life = manifest->lives; life < manifest->lives + manifest->life_count; life++)
        correct(&life->ended, &map, life->ended_by == ENDED_BY_FAULT ? NAN : end);
    return map;
}

/* Released fault records do not show a step, but those of a process on the same host do. */
static const struct clock_map *map_of_neighbour(struct inputs *inputs, const char *host)
{
    for (size_t i = 0; i < inputs->count; i++) {
        const struct survey *records = &inputs->processes[i].records;

        if (records->clock.count > 1 && !strcmp(host_at(inputs, i), host))
            return &records->clock;
    }
    return NULL;
}

static void note_steps(const struct clock_map *map, const char *host, struct strlist *notes)
{
    double largest = 0;

    for (size_t i = 1; i < map->count; i++) {
        double step = map->spans[i].offset - map->spans[i - 1].offset;

        if (fabs(step) > fabs(largest))
            largest = step;
    }

    AUTO_FREE char *note =
        xasprintf("The wall clock of %s stepped by %+.0f s. Times are given as if it had not.",
                  *host ? host : "a host", largest);

    if (fabs(largest) >= 1 && !strlist_contains(notes, note))
        strlist_add(notes, note);
}

void clocks_align(struct inputs *inputs)
{
    for (size_t i = 0; i < count_surveys(inputs); i++) {
        struct survey *survey = survey_at(inputs, i);
        struct clock_map known = manifest_clock_map(&inputs->manifest, host_at(inputs, i));

        if (survey->numbered)
            align_start(inputs, survey, host_at(inputs, i));
        else if (known.count > 1 || (known.count && !survey->clock.count))
            replace_map(&survey->clock, clock_map_copy(&known));
        clock_map_free(&known);
    }

    struct clock_map runner = correct_manifest(inputs);

    for (size_t i = inputs->count; i < count_surveys(inputs); i++) {
        struct survey *survey = survey_at(inputs, i);
        const char *host = host_at(inputs, i);
        const struct clock_map *map = *host ? map_of_neighbour(inputs, host) : &runner;

        if (!survey->numbered && survey->clock.count == 1 && map && map->count)
            replace_map(&survey->clock, clock_map_copy(map));
    }
    clock_map_free(&runner);
    for (size_t i = 0; i < inputs->count; i++) {
        struct process_files *files = &inputs->processes[i];

        replace_map(&files->log.clock, clock_map_copy(&files->records.clock));
        note_steps(&files->log.clock, host_at(inputs, i), &inputs->notes);
    }
}

size_t clocks_count_steps(struct inputs *inputs)
{
    size_t steps = 0;

    for (size_t i = 0; i < count_surveys(inputs); i++) {
        const struct survey *survey = survey_at(inputs, i);

        if (survey->clock.count)
            steps += survey->clock.count - 1 + survey->shifted;
    }
    return steps;
}
