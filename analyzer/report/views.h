/* Parts of a verdict, as the tables and sentences that all reports share. The caller frees them. */
#pragma once

#include "analyzer/report/table.h"
#include "common/records/fields.h"

/* "PASS", "FAIL" or "INCONCLUSIVE". */
const char *view_word(const json_t *verdict);

/* Who ran, for how long, and how fast. */
char *view_totals(const json_t *verdict);

/* The library and the transports under test; or NULL, for a verdict from before they were named. */
char *view_ucx(const json_t *verdict);

struct table view_claims(const json_t *verdict);
struct table view_ledger(const json_t *verdict);

/* A finding's file, line, time and count. */
char *view_place(const json_t *verdict, const json_t *finding);

/* The allow-list's hits, and its unused and expired entries, in brief; or NULL. */
char *view_allow_summary(const json_t *verdict);

/* Of more than `most` faults, these show those that went worst. */
struct table view_faults(const json_t *verdict, size_t most);
struct table view_connections(const json_t *verdict, size_t most);
struct table view_ports(const json_t *verdict, size_t most);

struct table view_processes(const json_t *verdict);
struct table view_command_lines(const json_t *verdict);
struct table view_allow_entries(const json_t *verdict, const char *state);
struct table view_baseline(const json_t *verdict);

/* Of a combined verdict. */
struct table view_tests(const json_t *verdict);
