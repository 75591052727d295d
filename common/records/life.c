#include "common/records/life.h"

#include <signal.h>

struct life life_of(const json_t *entry)
{
    return (struct life){
        .role = name_index(role_names, field_text(entry, "role")),
        .host = field_text(entry, "host"),
        .log = field_text(entry, "log"),
        .events = field_text(entry, "events"),
        .ended_by = name_index(ended_by_names, field_text(entry, "ended_by")),
        .ended = field_time(entry, "ended", 0),
        .exit = field_number(entry, "exit"),
        .signal = (int)fmin(field_amount(entry, "signal"), NSIG),
    };
}

bool life_ended_in_order(const struct life *life)
{
    bool stock_client = life->role == ROLE_CLIENT && !*life->events;
    bool succeeded = life->exit == EXIT_PASS && !life->signal;

    switch (life->ended_by) {
    case ENDED_BY_SELF:
        return succeeded && life->role == ROLE_CLIENT;
    case ENDED_BY_STOP:
        /* A wrapper, or a process that has only just started, dies of the signal itself. */
        return succeeded || life->signal == SIGINT ||
               (stock_client && life->exit == STOCK_EXIT_ON_SIGNAL);
    case ENDED_BY_KILL:
        return false;
    case ENDED_BY_FAULT:
        return (!life->signal || life->signal == SIGKILL) && !(fabs(life->exit) > 0);
    default:
        return succeeded;
    }
}

bool life_lost_output(const struct life *life)
{
    return life->role < TRAFFIC_ROLES && life->exit == EXIT_INCONCLUSIVE && !life->signal;
}
