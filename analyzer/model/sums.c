/* What the processes of a run have counted, together. */
#include "analyzer/model/run.h"

bool run_ledger(const struct run *run, enum role role, struct ledger *sum)
{
    /* Without run.json, other processes may have taken part. */
    bool whole = run->manifest->json && !run->manifest->unfinished;

    *sum = (struct ledger){0};
    for (const struct process *process = run->processes; process < run->processes + run->count;
         process++) {
        if (process->role != role)
            continue;
        ledger_append(sum, &process->accounts.ledger);
        /* A life that was killed took the counts of its last interval with it. */
        if (!process->accounts.kept || process->starts[WITNESS_RECORDS] != 1 ||
            !process->endings[WITNESS_RECORDS].place.line)
            whole = false;
    }
    return whole;
}

double run_validated_ops(const struct run *run)
{
    double ops = 0;

    for (const struct process *process = run->processes; process < run->processes + run->count;
         process++) {
        /* Our server does as its client does. Stock's checks writes only if it is told to. */
        if (process->role == ROLE_SERVER && !process_has_records(process) &&
            process->command_line && !process->validates)
            return 0;
        if (process->role == ROLE_CLIENT && process->validates)
            ops += process->ops;
    }
    return ops;
}
