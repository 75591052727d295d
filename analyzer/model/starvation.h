/* Whether the hosts had enough CPU for the run. This needs every process to have been read. */
#pragma once

#include "analyzer/model/run.h"

/*
 * A process on the client's paths that was short of CPU in some spells, as it was not in an earlier
 * one; or NULL. Competition that was there all along explains no change. `lacking` is the share of
 * the least speed allowed that the traffic fell short of.
 */
const struct process *starvation_find(const struct run *run, const struct process *client,
                                      const struct spell *earlier, const struct spell *first,
                                      const struct spell *end, double lacking);
