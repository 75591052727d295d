/* What this process holds of memory and descriptors, and what it gets of the CPU. */
#pragma once

#include "common/records/fields.h"
#include "iodemo/process/settings.h"

/* Seconds so far, or NAN where the kernel does not tell. */
struct cpu_times {
    double ran, waited;  /* the main thread: on a core, and ready for one */
    double busy, stolen; /* all cores of the host: at work, and held back by a hypervisor */
};

struct cpu_times usage_cpu_times(void);

/* An interval record's fields for the time between two readings. */
json_t *usage_cpu_fields(const struct cpu_times *from, const struct cpu_times *to, double seconds);

uint64_t usage_resident_bytes(void);

/* Opens the page map, for the next function. -1 if there is none; else the caller closes it. */
int usage_open_pages(void);

/* How much of a private mapping counts in usage_resident_bytes, or NAN. */
double usage_resident_within(int pages, const void *start, size_t size);

uint64_t usage_descriptors(void);
uint64_t usage_descriptors_for(uint64_t connections);

/* Raises the limit, and returns how many descriptors the run may need and can have. */
uint64_t usage_claim_descriptors(const struct settings *settings);
