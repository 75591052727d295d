/* Words as a POSIX shell quotes them. Nothing here expands or runs anything. */
#pragma once

#include "common/base/strlist.h"

#define SHELL_ALPHANUMERIC "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

/* Adds the words of the text, honouring quotes and backslashes. Fails on an unclosed quote. */
bool shell_split(struct strlist *words, const char *text, struct error *error);

/* Writes the word so that a shell reads it back exactly. What is around it is written as it is. */
void shell_put(FILE *out, const char *before, const char *word, const char *after);

/* The same for several words, as a string that the caller frees. */
char *shell_join(const struct strlist *words);
