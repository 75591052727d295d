/* Reads a run and judges it. */
#pragma once

#include "analyzer/model/run.h"

/*
 * Needs run->settings and run->allow, and fills in the rest. It fails only on bad usage, or on an
 * allow-list pattern that cannot be run. The run must be freed either way.
 */
bool analyze(struct run *run, struct error *error);
