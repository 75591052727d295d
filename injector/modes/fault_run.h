/* A run of faults, from the refusals and the `start` record to the `summary`. */
#pragma once

#include "injector/modes/target_set.h"

struct session {
    struct rig rig;
    bool started;
    uint64_t rounds; /* a round is the faults that are applied together */
    uint64_t faults, failed;
};

/* Prints its refusals, and returns false if there are any. Either way session_close follows. */
bool session_open(struct session *session, const struct settings *settings);

/* Runs one round, and frees its faults. `uptime` is only for the progress line, and may be NAN. */
void session_run(struct session *session, struct fault *faults, size_t count, double start,
                 double downtime, double uptime);

/* Returns the exit code: `code`, or EXIT_INCONCLUSIVE if that is EXIT_PASS and something failed. */
enum exit_code session_close(struct session *session, enum exit_code code);
