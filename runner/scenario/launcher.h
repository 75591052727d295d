/*
 * A launcher is a command template that runs one command on one host and passes its output back.
 * In a word, {host} is the host and {command} is the command quoted for a shell. The word {argv}
 * is the command's own words, unquoted.
 */
#pragma once

#include "common/base/strlist.h"

struct launcher {
    struct strlist words;
    bool passes_stdin; /* if not, the agent reads its orders from a file in the log directory */
};

/* Fills an empty launcher from the name of a built-in one, or else from a template. */
bool launcher_parse(struct launcher *launcher, const struct strlist *words, struct error *error);

void launcher_expand(const struct launcher *launcher, const char *host,
                     const struct strlist *command, struct strlist *argv);
