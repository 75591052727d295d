/*
 * A run as it goes: tells how far it is, on the console and in progress.json, and acts on the
 * verdict so far, which the analyzer that follows it keeps.
 */
#pragma once

#include "runner/run/supervisor.h"

/* Call it a few times a second. */
void live_tick(struct supervisor *run);

/* Flushes the processes' files, and saves run.json. */
void live_save(struct supervisor *run);
