#include "analyzer/checks/fold.h"

#define FORERUN 3.0 /* a symptom may be dated this long before its cause */

struct incident {
    const struct finding *cause;
    double from, until;
};

static struct incident incident_of(const struct run *run, const struct finding *finding)
{
    struct place place = finding->place;

    /* What shows only while the processes are stopped is of the run's last moment. */
    if (place.time > run->end)
        place.time = run->end;

    return (struct incident){.cause = finding,
                             .from = finding->check == CHECK_NO_TRAFFIC ? -INFINITY : place.time,
                             .until = checks[finding->check].lasting ? INFINITY
                                                                     : place.time + place.lasted};
}

static bool may_cause(const struct finding *finding)
{
    const struct check_row *row = &checks[finding->check];

    return !finding->follows && !row->inconclusive && !isnan(finding->place.time) &&
           (row->lasting || !row->stands_alone);
}

static bool belongs_to(const struct run *run, const struct finding *finding,
                       const struct incident *incident)
{
    const struct check_row *row = &checks[finding->check];
    struct incident own = incident_of(run, finding);

    /* A dying process says so in several ways. Another's death is a bug of its own. */
    if (row->stands_alone && !(row->lasting && finding->place.file == incident->cause->place.file))
        return false;
    if (isnan(own.from))
        return isinf(incident->until) || run->manifest->stopped != STOP_NONE;
    return own.until >= incident->from - FORERUN &&
           own.from <= incident->until + run->history.grace;
}

static void gather(const struct run *run, struct findings *findings, size_t cause)
{
    struct incident incident = incident_of(run, &findings->items[cause]);

    for (size_t i = cause + 1; i < findings->count; i++) {
        struct finding *finding = &findings->items[i];

        if (finding->follows || !belongs_to(run, finding, &incident))
            continue;
        finding->follows = cause + 1;
        /* It may widen the incident to take in one that was passed over. */
        incident.from = fmin(incident.from, incident_of(run, finding).from);
        incident.until = fmax(incident.until, incident_of(run, finding).until);
        i = cause;
    }
}

void fold_findings(const struct run *run, struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        if (may_cause(&findings->items[i]))
            gather(run, findings, i);
    }
}
