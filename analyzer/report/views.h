/* Parts of a verdict, as the tables and sentences that all reports share. The caller frees them. */
#pragma once

#include "analyzer/report/table.h"
#include "common/records/fields.h"

/* "PASS", "FAIL", "INCONCLUSIVE", or "RUNNING". */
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

/* Whether it follows from the finding at that index. */
static inline bool view_follows(const json_t *finding, size_t index)
{
    return field_integer(finding, "follows") == (json_int_t)index + 1;
}

/* A finding's backtrace with names if it has one, and else its detail; or NULL. */
const json_t *view_detail(const json_t *finding);

size_t view_fault_count(const json_t *verdict);

/* Of more than `most` faults, these show those that went worst. */
struct table view_faults(const json_t *verdict, size_t most);
struct table view_connections(const json_t *verdict, size_t most);
struct table view_ports(const json_t *verdict, size_t most);

struct table view_timeline(const json_t *verdict, size_t from, size_t to);
struct table view_processes(const json_t *verdict);
struct table view_command_lines(const json_t *verdict);
struct table view_allow_entries(const json_t *verdict, const char *state);
struct table view_baseline(const json_t *verdict);

/* Of a combined verdict: in brief, and with all figures and links to the tests' own pages. */
struct table view_tests(const json_t *verdict);
struct table view_test_figures(const json_t *verdict);
