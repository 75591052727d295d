#include "analyzer/model/phases.h"

#include "common/records/fields.h"

/* TCP's longest back-off, and one keep-alive period of UCX. */
#define LATE_NOTICE (120.0 + 20.0)

double phases_planned_end(const struct run *run, const struct process *client)
{
    if (*field_text(run->manifest, "stopped_early"))
        return field_time(run->manifest, "ended", 0);

    double started = field_time(run->manifest, "started", 0);

    return (isnan(started) ? client->first.time : started) + run->duration;
}

double phases_known_end(const struct process *process)
{
    return fmin(process->exit.time, field_time(process->entry, "ended", 0));
}

static double client_end(const struct run *run, const struct process *client, double last_sign)
{
    double known = fmin(phases_known_end(client), field_time(run->manifest, "ended", 0));
    double planned = phases_planned_end(run, client);

    /* One that a fault killed for good still owed traffic. */
    if (field_is(client->entry, "ended_by", "fault"))
        known = field_time(run->manifest, "ended", 0);
    if (isnan(known))
        known = fmax(client->last.time, isnan(planned) ? last_sign : planned);
    if (run->manifest || isnan(planned))
        return known;

    /* A launcher may end the servers first. A client that then retries for a while has no more run
     * for that; if it goes on for longer than -t, the duration cannot be the real one. */
    double over = fmax(planned, client->last_busy);

    return known - over <= run->settings->no_traffic ? fmin(known, over) : known;
}

static int compare_times(const void *left, const void *right)
{
    const double *a = left, *b = right;

    return (*a > *b) - (*a < *b);
}

static void merge_churn(struct run *run)
{
    for (size_t i = 0; i < run->count; i++) {
        struct moments *own = &run->processes[i].churn, merged = {0};
        size_t count = run->churn.count + own->count;

        if (!own->count)
            continue;

        double *times = xreallocarray(run->churn.times, count, sizeof(*times));

        memcpy(times + run->churn.count, own->times, own->count * sizeof(*times));
        qsort(times, count, sizeof(*times), compare_times);
        for (size_t k = 0; k < count; k++)
            moments_add(&merged, times[k]);
        free(times);
        run->churn = merged;
    }
}

void phases_resolve(struct run *run)
{
    /* With no duration, the run lasted while a client wrote or a server had a connection. */
    double last_sign = NAN;

    for (size_t i = 0; i < run->count && !run->settings->state; i++) {
        const struct process *process = &run->processes[i];

        last_sign = fmax(last_sign, process->role == ROLE_CLIENT ? process->last.time
                                                                 : process->last_connected);
    }
    run->start = run->end = NAN;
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
    merge_churn(run);
}

bool phases_startup(const struct run *run, const struct process *process, double from, double to)
{
    if (process->role == ROLE_CLIENT || !run->clients)
        return !(from > process->first_io);
    for (size_t i = 0; i < run->count; i++) {
        if (run->processes[i].role == ROLE_CLIENT && !(from > run->processes[i].first_io))
            return true;
    }
    return false;
}

bool phases_teardown(const struct run *run, const struct process *process, double from, double to)
{
    if (process->role == ROLE_CLIENT)
        return to >= process->end - TEARDOWN;
    /* A client that ends before the others excuses only what a server says around that time. */
    for (size_t i = 0; i < run->count && !(to >= run->end - TEARDOWN); i++) {
        double end = run->processes[i].end;

        if (to >= end - TEARDOWN && from <= end + TEARDOWN)
            return true;
    }
    return to >= run->end - TEARDOWN;
}

bool phases_churn(const struct run *run, double from, double to, double grace)
{
    return moments_between(&run->churn, from - grace, to + FAULT_LEAD);
}

bool phases_given_up(const struct run *run, struct text line, double time)
{
    struct text piece;
    char address[64];

    /* [UCX-connection 0x55c8: #4 198.18.0.2:58816] */
    if (!text_skip_past(&line, "[UCX-connection ") || !text_skip_past(&line, "#") ||
        !text_until(&line, ' ', &piece) || !history_excuses(&run->history, time, LATE_NOTICE))
        return false;
    if (!text_until(&line, ' ', &piece))
        piece = line;
    if (!text_length(piece) || text_length(piece) > sizeof(address))
        return false;
    snprintf(address, sizeof(address), "%.*s", (int)text_length(piece) - 1, piece.at);
    for (size_t i = 0; i < run->count; i++) {
        if (time >= field_number(run->processes[i].given_up, address) - FAULT_LEAD)
            return true;
    }
    return false;
}

bool phases_any_given_up(const struct run *run)
{
    for (size_t i = 0; i < run->count; i++) {
        if (json_object_size(run->processes[i].given_up))
            return true;
    }
    return false;
}
