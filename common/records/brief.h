/*
 * The figures of an interval that a verdict needs, and the `brief` record, which has no more than
 * those. docs/records.md has its form.
 */
#pragma once

#include "common/base/bytes.h"
#include "common/base/text.h"
#include "common/records/vocabulary.h"

/* In the order in which a brief record has them, so a new one goes last. */
enum brief_figure {
    BRIEF_SECONDS,
    BRIEF_OPS,
    BRIEF_BYTES,
    BRIEF_P50,
    BRIEF_P99,
    BRIEF_RSS,
    BRIEF_BUFFERS,
    BRIEF_FDS,
    BRIEF_CONNECTIONS,
    BRIEF_IN_FLIGHT,
    BRIEF_CPU,
    BRIEF_CPU_WAIT,
    BRIEF_CPU_STEAL,
    BRIEF_STALLED,
    BRIEF_FIGURES,
};

/* Seconds, bytes and counts; NAN for one that the record does not give. */
struct brief {
    double figures[BRIEF_FIGURES];
};

struct brief brief_of_interval(const json_t *interval);

/* From a brief record, and to its "n". */
struct brief brief_of_record(const json_t *record);
json_t *brief_to_json(const struct brief *brief);

/*
 * Its lists of whole numbers are strings, which Jansson reads a third faster than arrays. NAN is a
 * number that is not known, or is past the list's end.
 */
void brief_add_number(struct bytes *numbers, double number);
double brief_take_number(struct text *numbers);
