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

/*
 * Asks a role's io_demo what it is, with the environment and the arguments that it will run with,
 * so that it refuses bad ones now. The host runs that role.
 */
json_t *command_info(const struct plan *plan, const struct plan_host *host, enum role role);

enum injector_use {
    INJECTOR_RUN,    /* it applies the host's faults, one for each line of its input */
    INJECTOR_CHECK,  /* it only makes its refusals */
    INJECTOR_REPLAY, /* it undoes what its journal holds */
    INJECTOR_RESET,  /* and also raises the ports of the host's faults */
};

json_t *command_injector(const struct plan *plan, const struct plan_host *host,
                         enum injector_use use);
json_t *command_list_interfaces(const struct plan_host *host);

/* io_run --examine. The second has the role's environment, whose settings it tells. */
json_t *command_examine(const struct plan_host *host, const char *what,
                        const struct strlist *words);
json_t *command_examine_host(const struct plan *plan, const struct plan_host *host, enum role role);

/* The launcher's argv. `orders` is the file for a launcher that passes no stdin. */
void command_agent(const struct plan *plan, const struct plan_host *host, const char *orders,
                   struct strlist *argv);

/* The core that a process is pinned to, or -1. */
int command_cpu(const struct plan *plan, const struct plan_process *process);

/* Whether UCX_TLS lets any process of the host use an RDMA port. */
bool command_may_use_rdma(const struct plan *plan, const struct plan_host *host);
