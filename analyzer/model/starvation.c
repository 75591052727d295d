#include "analyzer/model/starvation.h"

/* Shares of the time spent waiting for a core: enough to slow traffic much, and to stop it. */
#define SLOWING_WAIT 0.2
#define STOPPING_WAIT (2.0 / 3)

static struct spell cpu_between(const struct process *process, double from, double to)
{
    return spells_between(process->resources.cpu, process->resources.cpu_count, from, to);
}

/*
 * One that is short of CPU runs less, and waits instead. Under a library that spins it runs no
 * less, and under one that sleeps it does not wait.
 */
static bool fell_short(const struct spell *then, const struct spell *now)
{
    if (!then->seconds || !now->seconds)
        return false;

    double ran = then->cpu / then->seconds, waited = then->cpu_wait / then->seconds;
    double runs = now->cpu / now->seconds, waits = now->cpu_wait / now->seconds;

    return runs < 0.75 * ran && waits >= fmax(SLOWING_WAIT, 0.75 * waited) &&
           waits * ran >= 1.5 * waited * runs;
}

const struct process *starvation_find(const struct run *run, const struct process *client,
                                      const struct spell *earlier, const struct spell *first,
                                      const struct spell *end, double lacking)
{
    const struct process *starved = NULL;
    double waiting = 0;

    for (const struct process *process = run->processes; process < run->processes + run->count;
         process++) {
        if (process != client && process->role != ROLE_SERVER)
            continue;

        struct spell then = cpu_between(process, earlier->from, earlier->to), now = {0};

        for (const struct spell *spell = first; spell < end; spell++) {
            struct spell part = cpu_between(process, spell->from, spell->to);

            spell_extend(&now, &part, 1);
        }
        if (now.seconds > 0)
            waiting += now.cpu_wait / now.seconds;
        if (!starved && fell_short(&then, &now))
            starved = process;
    }
    /* Waiting can cost no more of the speed than its share of the time. */
    return waiting >= 0.8 * lacking ? starved : NULL;
}

/* The seconds that it waits for each one that it runs, outside a time. */
static double usual_wait(const struct process *process, double from, double to)
{
    double ran = 0, waited = 0;

    for (size_t i = 0; i < process->resources.cpu_count; i++) {
        const struct spell *spell = &process->resources.cpu[i];

        if (spell->reports > 1 || !spell_overlap(spell, from, to)) {
            ran += spell->cpu;
            waited += spell->cpu_wait;
        }
    }
    /* With nothing to compare with, there is no sign of a change. */
    if (!ran && from < to)
        return usual_wait(process, to, to);
    return ran > 0 ? waited / ran : 0;
}

static double starved_seconds(const struct process *process, double from, double to)
{
    double usual = usual_wait(process, from, to), sum = 0;

    for (size_t i = 0; i < process->resources.cpu_count; i++) {
        const struct spell *spell = &process->resources.cpu[i];
        double overlap = spell_overlap(spell, from, to);
        double part = overlap / (spell->to - spell->from);
        /* A report does not say when the waiting was. A short one gets the benefit of the doubt. */
        double share = fmax(part, fmin(2 * part, 1 / spell->reports));
        double starved = fmin(overlap, share * (spell->cpu_wait - usual * spell->cpu));

        if (starved >= STOPPING_WAIT * overlap)
            sum += starved;
    }
    return sum;
}

double run_short_of_cpu(const struct run *run, const struct process *client, double from, double to)
{
    double longest = 0;

    for (size_t i = 0; i < run->count; i++) {
        if (&run->processes[i] == client || run->processes[i].role == ROLE_SERVER)
            longest = fmax(longest, starved_seconds(&run->processes[i], from, to));
    }
    return longest;
}
