/* What a process has said of itself in its present life, for the evidence. Nothing here does I/O.
 */
#pragma once

#include "common/records/vocabulary.h"

/* A zeroed one is empty. */
struct testimony {
    struct strlist frames; /* of the first backtrace in its log */
    bool in_backtrace;
    json_t *interval;    /* its last */
    json_t *connections; /* the last record of each that is not over, by number */
    json_t *states;      /* since it was asked for them, or NULL */
    bool answered;       /* the last of those has come */
};

void testimony_take_line(struct testimony *testimony, const char *line);
void testimony_take_record(struct testimony *testimony, enum role role, json_t *record);

/* It is about to be asked for its state. */
void testimony_expect(struct testimony *testimony);

/* Its answer, or else what its last records say. */
void testimony_print(const struct testimony *testimony, FILE *out);

void testimony_clear(struct testimony *testimony);
