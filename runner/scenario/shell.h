/* Words as a POSIX shell quotes them. Nothing here expands or runs anything. */
#pragma once

#include "common/base/strlist.h"

#define SHELL_ALPHANUMERIC "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

/* Adds the words of the text, honouring quotes and backslashes. Fails on an unclosed quote. */
bool shell_split(struct strlist *words, const char *text, struct error *error);

/* Text that a shell reads back as exactly this word, or these words. The caller frees it. */
char *shell_quote(const char *word);
char *shell_join(const struct strlist *words);

/* Adds copies of all the words in `from`. */
void shell_append(struct strlist *words, const struct strlist *from);
