/* Numbers, times and shapes in the text of a log, fast enough for every line of a large one. */
#pragma once

#include "common/base/text.h"

/* A decimal number as printf writes it, with no sign. Several times as fast as strtod. */
bool text_number(struct text *text, double *number);

/* 2026-12-25T17:08:25.754389038Z, or with an offset such as +02:00, as seconds since the epoch. */
bool text_iso_time(struct text *text, double *seconds);

uint64_t text_hash(struct text text);

/*
 * The shape of a message is its text with each decimal or 0x number replaced by "0". Writes at most
 * as many bytes as the text has, and returns the end of what it wrote.
 */
char *text_shape(struct text text, char *shape);

/* A copy for reports: cut to a few lines, with '?' for bytes that are not printable ASCII. */
ALLOCATOR char *text_quote(struct text text);
