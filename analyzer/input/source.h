/* Reads a file of records (docs/records.md). */
#pragma once

#include <jansson.h>

#include "analyzer/checks/findings.h"
#include "analyzer/input/text_scan.h"

/* The record on a line, or NULL if it is torn or is none. */
json_t *record_parse(struct text line);

/* False, with a finding, for a record in a format that is newer than this release. */
bool record_check_version(const json_t *record, struct place place, struct findings *findings);

/* Tells of lines that are not records. A killed writer leaves one, at the end or before a start. */
struct record_gaps {
    uint64_t count, first_line; /* of those that no kill explains */
    uint64_t open_line;         /* the line before, if it was none */
};

/* Call it for each line that is not empty, with the result of record_parse. */
void record_gaps_note(struct record_gaps *gaps, const json_t *record, uint64_t line);
