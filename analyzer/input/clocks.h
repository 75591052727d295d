/* Puts all the files of a run on one clock, which never steps. docs/evidence.md has the rules. */
#pragma once

#include "analyzer/input/inputs.h"

/*
 * Once the records are surveyed: completes the map of each file from what the others and run.json
 * know, corrects the manifest's times if they stepped too, and notes the steps.
 */
void clocks_align(struct inputs *inputs);

/* Then: how many steps the files show, together. */
size_t clocks_count_steps(struct inputs *inputs);
