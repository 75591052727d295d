/* What all hosts did around a run's first finding: the verdict's "timeline". */
#pragma once

#include "analyzer/checks/findings.h"
#include "analyzer/input/excerpt.h"
#include "analyzer/model/run.h"

/* Reads the logs again, up to that moment. Does nothing if no finding has a time. */
void timeline_add(json_t *verdict, const struct run *run, const struct findings *findings,
                  struct excerpts *excerpts);
