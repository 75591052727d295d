/* What this process holds of memory and descriptors. */
#pragma once

#include "common/base/base.h"

uint64_t usage_resident_bytes(void);
uint64_t usage_descriptors(void);

/* Raises the limit on descriptors as far as allowed, and returns it. */
uint64_t usage_raise_descriptor_limit(uint64_t wanted);
