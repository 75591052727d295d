/* The parts of a verdict that say what was tested: which library, and which operations. */
#pragma once

#include "analyzer/model/run.h"

/* Its "ucx". */
json_t *under_test_ucx(const struct run *run);

/* Its "ledger", or NULL if no client keeps one. */
json_t *under_test_ledger(const struct run *run);
