#include "analyzer/model/run.h"

void run_init(struct run *run, const struct inputs *inputs)
{
    *run = (struct run){.inputs = inputs,
                        .settings = inputs->settings,
                        .manifest = &inputs->manifest,
                        .history.recorded = !isnan(inputs->manifest.faults_planned),
                        .history.manifest = &inputs->manifest,
                        .history.max_pause = inputs->settings->max_pause,
                        .history.grace = inputs->settings->grace,
                        .processes = xcalloc(inputs->count, sizeof(struct process)),
                        .count = inputs->count,
                        .start = NAN,
                        .end = NAN};
    for (size_t i = 0; i < inputs->count; i++) {
        if (inputs->processes[i].role == ROLE_CLIENT)
            run->clients++;
    }
}

static double client_end(const struct run *run, const struct process *client, double last_sign)
{
    const struct life *life = client->files->life;
    double known = fmin(process_known_end(client), run->manifest->ended);
    double planned = process_planned_end(client);

    /* One that a fault killed for good still owed traffic. */
    if (life && life->ended_by == ENDED_BY_FAULT)
        known = run->manifest->ended;
    if (isnan(known))
        known = fmax(client->last.time, isnan(planned) ? last_sign : planned);
    if (run->manifest->json || isnan(planned))
        return known;

    /* A launcher may end the servers first. A client that then retries for a while has no more run
     * for that; if it goes on for longer than -t, the duration cannot be the real one. */
    double over = fmax(planned, client->last_busy);

    return known - over <= run->settings->no_traffic ? fmin(known, over) : known;
}

void run_resolve(struct run *run)
{
    /* With no duration, the run lasted while a client wrote or a server had a connection. */
    double last_sign = NAN;

    for (size_t i = 0; i < run->count && !run->manifest->unfinished; i++) {
        const struct process *process = &run->processes[i];

        last_sign = fmax(last_sign, process->role == ROLE_CLIENT ? process->last.time
                                                                 : process->last_connected);
    }
    for (size_t i = 0; i < run->count; i++) {
        struct process *process = &run->processes[i];

        if (process->role == ROLE_CLIENT)
            process->end = client_end(run, process, last_sign);
        else if (!run->clients)
            process->end = process->last.time;
        else
            continue;
        run->start = fmin(run->start, process->first.time);
        run->end = fmax(run->end, process->end);
    }
}

bool run_is_under_way(const struct run *run)
{
    for (const struct process *one = run->processes; one < run->processes + run->count; one++) {
        if (one->role == ROLE_CLIENT && (isnan(one->traffic.first_io) || isinf(one->traffic.ready)))
            return false;
    }
    return true;
}

void run_free(struct run *run)
{
    for (size_t i = 0; i < run->count; i++)
        process_free(&run->processes[i]);
    free(run->processes);
    history_free(&run->history);
}
