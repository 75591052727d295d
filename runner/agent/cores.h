/* Keeps the core files of a host's processes, within a limit on their size together. */
#pragma once

#include "common/base/base.h"

/* In a child: lets it dump a core into a folder of its own, which becomes its current directory. */
bool cores_allow(const char *scratch, uint64_t limit, struct error *error);

/* Once it has ended: moves its core, if that fits, to SCRATCH/NAME.PID.core. */
void cores_collect(const char *scratch, const char *name, pid_t pid, uint64_t limit);

/* Replaces each of those with a gzipped one. It calls `meanwhile` often. */
void cores_compress(const char *scratch, void (*meanwhile)(void));
