/*
 * Follows a client's traffic, from its records or else from its report lines, and finds the
 * outages. Only a client's completions prove traffic: a stock server also counts requests that
 * failed.
 */
#pragma once

#include "analyzer/model/run.h"

struct traffic *traffic_new(struct run *run, struct process *client);

/* From a text log. An error is any sign that a connection was lost. */
void traffic_line_start(struct traffic *traffic, struct place place);
void traffic_line_error(struct traffic *traffic, double time);
void traffic_line_report(struct traffic *traffic, struct place place,
                         const struct report_line *report, const struct sample *sample);

/* From records of these types. */
void traffic_record_start(struct traffic *traffic, struct place place, const json_t *record);
void traffic_record_conn(struct traffic *traffic, struct place place, const json_t *record);
void traffic_record_interval(struct traffic *traffic, struct place place, const json_t *record,
                             const struct sample *sample);

/* Judges what is still open, once the client's end is known. */
void traffic_finish(struct traffic *traffic);

/* Takes NULL too. The faults' impacts point into it. */
void traffic_free(struct traffic *traffic);
