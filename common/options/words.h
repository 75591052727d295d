/* Picking a word from a NULL-terminated list, whatever its case and the blanks around it. */
#pragma once

#include "common/base/base.h"

bool words_equal(const char *a, const char *b);

/* The word's index, or -1. */
int words_find(const char *const words[], const char *text);

/* The word that takes the fewest edits to reach. The list must not be empty. */
const char *words_nearest(const char *const words[], const char *text);

/* As words_find, with an error that lists the words. */
bool words_choose(const char *const words[], const char *text, int *index, struct error *error);
