/* This machine's interfaces and RDMA ports, as they were when it was loaded. */
#pragma once

#include "injector/host/rdma.h"

struct host {
    struct links links;
    struct rdma_ports ports;
};

bool host_load(struct host *host, struct error *error);
void host_free(struct host *host);

/* Finds an interface by its own name, or by its RDMA port's. NULL on failure. */
const struct link *host_find(const struct host *host, const char *name, struct error *error);
