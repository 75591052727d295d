/* What an interval record says of the process's share of its host. Only records have it. */
#pragma once

#include "common/records/fields.h"

/* A zeroed one tells nothing. */
struct usage {
    double cpu_wait; /* seconds for which it was ready to run, and had no core */
};

static inline struct usage usage_of(const json_t *record)
{
    return (struct usage){.cpu_wait = field_amount(record, "cpu_wait")};
}
