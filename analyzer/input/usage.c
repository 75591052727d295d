#include "analyzer/input/usage.h"

struct usage usage_of(const struct brief *brief)
{
    const double *figures = brief->figures;
    double seconds = fmax(0, figures[BRIEF_SECONDS]);
    double wait =
        fmin(seconds, fmax(0, figures[BRIEF_CPU_WAIT]) + fmax(0, figures[BRIEF_CPU_STEAL]));

    return (struct usage){
        .has_cpu = !isnan(figures[BRIEF_CPU_WAIT]),
        .has_buffers = !isnan(figures[BRIEF_BUFFERS]),
        /* Some kernels count stolen time as the process's own. */
        .cpu = fmin(fmax(0, figures[BRIEF_CPU]), seconds - wait),
        .cpu_wait = wait,
        .buffers = fmax(0, figures[BRIEF_BUFFERS]),
        .in_flight = fmax(0, figures[BRIEF_IN_FLIGHT]),
        .connections = fmax(0, figures[BRIEF_CONNECTIONS]),
    };
}
