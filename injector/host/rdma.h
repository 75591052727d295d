/* RDMA ports as sysfs shows them, and the interfaces that they belong to. */
#pragma once

#include <jansson.h>

#include "common/base/strlist.h"
#include "injector/host/links.h"

#define RDMA_SYSFS "/sys/class/infiniband"

struct rdma_port {
    char *name; /* "mlx5_0:1" */
    char *device;
    int number;
    char *path;                /* its folder in sysfs */
    bool software;             /* its packets go through the kernel's network stack */
    struct strlist interfaces; /* its own first, then VLANs and bonds that have GIDs on it */
};

struct rdma_ports {
    struct rdma_port *items;
    size_t count;
};

/* `root` is RDMA_SYSFS but in tests. A host without RDMA has no ports. */
void rdma_load(struct rdma_ports *ports, const char *root);
void rdma_free(struct rdma_ports *ports);

/* NULL if there is none. */
const struct rdma_port *rdma_by_name(const struct rdma_ports *ports, const char *name);
const struct link *rdma_interface(const struct rdma_port *port, const struct links *links);

/* The ports behind an interface, in a NULL-terminated array that the caller frees. */
const struct rdma_port **rdma_behind(const struct rdma_ports *ports, const struct links *links,
                                     const struct link *link);

/* "active", "down", "init", "armed" or "unknown", for the port with this folder. */
const char *rdma_state(const char *path);
bool rdma_is_active(const char *path);

/* The used slots of the GID table: [{index, gid, type, interface}]. */
json_t *rdma_gids(const struct rdma_port *port);

/* Adds each error counter's value to the object, under its name. */
void rdma_add_error_counters(const struct rdma_port *port, json_t *counters);

/* Adds the traffic that a hardware port counts, and its interface does not. */
void rdma_add_traffic(const struct rdma_port *port, struct link_counters *traffic);
