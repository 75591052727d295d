/*
 * Reads what a host answered before the run into its plan, and adds a sentence to `problems` for
 * everything that would spoil the run. Nothing here does I/O.
 */
#pragma once

#include "runner/plan/plan.h"

/* The agent's facts (facts.h). */
void host_check_facts(struct plan *plan, struct plan_host *host, const json_t *facts,
                      struct strlist *problems);

/* What `io_injector --list --json` printed, with the facts again for the locked-memory limit. */
void host_check_rdma(const struct plan *plan, struct plan_host *host, const char *output,
                     const json_t *facts, struct strlist *problems);

/* What a role's program printed for --info-json. Returns false if that is no io_demo's answer. */
bool host_check_program(const struct plan *plan, struct plan_host *host, enum role role,
                        const char *output, struct strlist *problems);
