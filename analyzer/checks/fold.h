/* One cause, one finding: tells which findings only follow from another. */
#pragma once

#include "analyzer/checks/checks.h"

/* Takes sorted findings, and sets `follows` in each that does. */
void fold_findings(const struct run *run, struct findings *findings);
