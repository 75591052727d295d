/*
 * What a PASS means: a list of claims. One is broken by a finding of any of its checks. Otherwise
 * it has held, or it could not be checked.
 */
#pragma once

#include "analyzer/checks/checks.h"

enum claim_state {
    CLAIM_HELD,
    CLAIM_BROKEN,
    CLAIM_NOT_CHECKED,
};

extern const char *const claim_names[];
extern const char *const claim_state_names[];

/* The verdict's "claims". The findings are sorted. */
json_t *claims_judge(const struct run *run, const struct findings *findings);
