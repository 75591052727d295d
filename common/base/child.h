/* Starts a program without a shell. */
#pragma once

#include <sys/types.h>

#include "common/base/base.h"

struct child_spec {
    char *const *argv; /* argv[0] is looked up in PATH */
    char *const *env;  /* NULL-terminated "KEY=VALUE" to set and "KEY" to unset; may be NULL */
    int in, out, err;  /* the child's standard descriptors; 0 means /dev/null */
    bool new_session;  /* out of reach of the terminal's signals, and leader of its own group */
    int orphan_signal; /* what the child gets when this process dies, or 0 */

    /* Runs in the child before exec, if set. */
    bool (*prepare)(void *argument, struct error *error);
    void *argument;
};

/*
 * Returns the pid once exec has succeeded, or -1. The child starts with no signal blocked or
 * ignored. The caller reaps it.
 */
pid_t child_start(const struct child_spec *spec, struct error *error);

/*
 * For a forked child: asks for a signal when its parent dies. Returns false if the parent has died
 * already, since no signal comes then.
 */
bool child_tie(pid_t parent, int orphan_signal);
