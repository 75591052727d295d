/*
 * The commands that a plan runs. Each is the body of a "start" order (message.h): its argv, the
 * variables that it sets, the defaults that give way to the host's own, its libraries and its core.
 * The caller owns what is returned. Nothing here does I/O.
 */
#pragma once

#include "runner/plan/plan.h"

/* With `directory` NULL the command is for a person to run, and writes no records. */
json_t *command_traffic(const struct plan *plan, const struct plan_process *process,
                        const char *directory);

/* Asks a role's io_demo what it is, in the environment that it will run in. */
json_t *command_info(const struct plan *plan, const struct plan_host *host, enum role role);

/* The host's injector; with `check`, one that only makes its refusals. */
json_t *command_injector(const struct plan *plan, const struct plan_host *host, bool check);
json_t *command_reset(const struct plan *plan, const struct plan_host *host, bool raise_ports);
json_t *command_list_interfaces(const struct plan_host *host);

/* The launcher's argv. `orders` is the file for a launcher that passes no stdin. */
void command_agent(const struct plan *plan, const struct plan_host *host, const char *orders,
                   struct strlist *argv);

/* The core that a process is pinned to, or -1. */
int command_cpu(const struct plan *plan, const struct plan_process *process);

/* Whether UCX_TLS lets any process of the host use an RDMA port. */
bool command_may_use_rdma(const struct plan *plan, const struct plan_host *host);

/* The command as one line for a shell. */
char *command_format(const json_t *command);
