/* The numbers of the claim that speed, memory and descriptors did not drift. */
#include "analyzer/checks/checks.h"
#include "analyzer/checks/figures.h"
#include "analyzer/model/slump.h"

/* Such as " in 1 of 2 clients", for a part of the claim that only some processes could show. */
static struct error coverage(size_t checked, size_t all, const char *what)
{
    struct error text = {0};

    if (checked < all)
        error_format(&text, " in %zu of %zu %s", checked, all, what);
    return text;
}

/* Of the client that kept least. Returns whether it was checked. */
static bool measure_speed(const struct run *run, json_t *numbers, struct error *phrase,
                          bool *starved)
{
    struct slump slump, excused = {0};
    double least = NAN;
    size_t checked = 0;

    for (size_t i = 0; i < run->count; i++) {
        const struct process *client = &run->processes[i];

        if (client->role != ROLE_CLIENT)
            continue;

        double kept = slump_kept(run, client);

        if (slump_find(run, client, &slump)) {
            kept = slump.kept;
            if (slump.starved)
                excused = slump;
        }
        if (!isnan(kept))
            checked++;
        least = fmin(least, kept);
    }
    field_set_number(numbers, "speed_ratio", least);
    *starved = excused.starved;
    if (*starved) {
        field_set_number(numbers, "short_of_cpu_seconds", excused.slow.seconds);
        return error_set(phrase,
                         "speed not checked: it fell to %s of its start, but %s was short of CPU",
                         figure_percent(least).text, excused.starved->name);
    }
    if (!checked)
        return error_set(phrase, "speed not checked: too little traffic outside faults");
    error_format(phrase, "speed %s of its start%s", figure_percent(least).text,
                 coverage(checked, run->clients, "clients").text);
    return true;
}

/* Of the processes that gained most. Returns whether they were checked. */
static bool measure_resources(const struct run *run, json_t *numbers, struct error *phrase,
                              bool *doubtful)
{
    double memory = 0, descriptors = 0, seconds = 0;
    size_t checked = 0, recorded = 0;

    for (size_t i = 0; i < run->count; i++) {
        const struct process *process = &run->processes[i];
        struct rise rise;

        if (process_has_records(process))
            recorded++;
        if (!resources_overall(&process->resources, RESOURCE_MEMORY, &rise))
            continue;
        checked++;
        memory = fmax(memory, rise.to - rise.from);
        seconds = fmax(seconds, rise.over[AXIS_SECONDS]);
        *doubtful = *doubtful || rise.unexplained > (double)run->settings->max_growth;
        if (!resources_overall(&process->resources, RESOURCE_DESCRIPTORS, &rise))
            continue;
        descriptors = fmax(descriptors, rise.to - rise.from);
        *doubtful = *doubtful || rise.unexplained > TOLERATED_FDS;
    }
    if (!checked)
        return error_set(phrase, "memory and descriptors not checked: %s",
                         recorded ? "too few reports with traffic" : "no records");
    field_set_number(numbers, "memory_growth", memory);
    field_set_number(numbers, "descriptor_growth", descriptors);
    field_set_number(numbers, "seconds", seconds);
    error_format(phrase, "memory +%.1f MiB, descriptors +%.0f over %s%s", memory / MEBIBYTE,
                 descriptors, figure_seconds(seconds).text,
                 coverage(checked, run->count, "processes").text);
    if (*doubtful)
        error_format(phrase, "%s, in steps that could be a leak or a pool", phrase->text);
    return true;
}

void measure_steadiness(const struct run *run, struct measure *out)
{
    struct error speed, resources;
    bool starved, doubtful = false;
    bool speed_checked = measure_speed(run, out->numbers, &speed, &starved);
    bool resources_checked = measure_resources(run, out->numbers, &resources, &doubtful);

    /* A change that may or may not be the library's is no steadiness that held. */
    out->checked = !starved && !doubtful && (speed_checked || resources_checked);
    error_format(&out->summary, "%s; %s", speed.text, resources.text);
}
