/* Whether the hosts had enough CPU for the run. */
#include "analyzer/model/run.h"

double run_short_of_cpu(const struct run *run, double from, double to)
{
    return 0;
}
