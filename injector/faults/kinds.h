/*
 * Takes faults side by side from the journal's first line to their last record. Both calls return
 * when all are over, with the number that ended as not_applied or not_restored.
 */
#pragma once

#include "injector/faults/injection.h"

/*
 * Applies them now, and undoes them at `start` + `downtime` on the monotonic clock, or when the
 * loop stops. A fault that shows late still lasts half its downtime. `on_undo` is called once,
 * before the first undo.
 */
size_t engine_run(struct fault *faults, size_t count, double start, double downtime,
                  void (*on_undo)(void *data), void *data);

/* Undoes faults that have their `undo` already. */
size_t engine_undo(struct fault *faults, size_t count);
