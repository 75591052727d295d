/* The numbers of the claim that speed, memory and descriptors did not drift. */
#include "analyzer/checks/checks.h"

void measure_steadiness(const struct run *run, struct measure *out)
{
}
