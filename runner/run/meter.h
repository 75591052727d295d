/*
 * What io_run needs to know of a client's traffic while it runs: its speed, and whether every
 * connection has moved data since some moment. The verdict is the analyzer's. Nothing here does
 * I/O.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* A zeroed one has been watching since time 0. Times are those at which reports arrive. */
struct traffic_meter {
    double bytes_per_second;
    double last_report;
    double watched_from;
    json_t *stuck; /* connections stalled in every report since then; NULL before the first */
    bool flowing;
};

/* Clears `flowing` until reports that begin after `now` show every connection moving. */
void meter_watch(struct traffic_meter *meter, double now);

/* An "interval" record. */
void meter_add_interval(struct traffic_meter *meter, const json_t *record, double now);

/* Any line of a client that writes no records. */
void meter_add_line(struct traffic_meter *meter, const char *line, double now);
