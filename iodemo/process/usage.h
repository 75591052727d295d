/* What this process holds of memory and descriptors. */
#pragma once

#include "iodemo/process/settings.h"

uint64_t usage_resident_bytes(void);
uint64_t usage_descriptors(void);
uint64_t usage_descriptors_for(uint64_t connections);

/* Raises the limit, and returns how many descriptors the run may need and can have. */
uint64_t usage_claim_descriptors(const struct settings *settings);
