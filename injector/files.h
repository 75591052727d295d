/* The small files of /sys and /proc. */
#pragma once

#include "common/base/strlist.h"

struct line {
    char text[512];
};

/* A file's first line, without its end. It is empty if the file cannot be read. */
PRINTF(1) struct line files_line(const char *path_format, ...);

/* Adds the names in a folder, with numbers in their natural order; none if it cannot be read. */
PRINTF(2) void files_list(struct strlist *names, const char *path_format, ...);
