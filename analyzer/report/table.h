/* A table of text, drawn for a terminal, Markdown or HTML. Cells are escaped when it is drawn. */
#pragma once

#include "common/base/escape.h"
#include "common/base/strlist.h"

struct table {
    const char *align;    /* one letter for each column: l or r */
    struct strlist cells; /* row by row, the headings first */
    size_t left_out;      /* rows that did not fit */

    /* For HTML, each is empty or has one for every row: where its first cell leads, and its class.
     */
    struct strlist links, classes;
};

/* Adds cells, up to a NULL. */
__attribute__((sentinel)) void table_add(struct table *table, ...);

/* Not counting the headings. */
size_t table_rows(const struct table *table);

/* Takes AS_PLAIN, AS_MARKDOWN or AS_XML, and frees the table. One without rows draws nothing. */
void table_draw(FILE *out, enum escape form, struct table table);

/* The same, after an empty line. */
void table_draw_apart(FILE *out, enum escape form, struct table table);
