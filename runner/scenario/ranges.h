/* Lists with ranges in them, as Slurm and taskset write them. */
#pragma once

#include "common/base/strlist.h"

#define RANGES_MAX_ITEMS 1024

/* Adds the numbers of "0-3,8". A leading zero sets the width: "08-10" gives 08, 09 and 10. */
bool ranges_numbers(struct strlist *numbers, const char *text, struct error *error);

/* Adds the names of "login,node[01-04,7]", in which blanks separate names as commas do. */
bool ranges_names(struct strlist *names, const char *text, struct error *error);
