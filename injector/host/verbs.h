/* An RDMA port's asynchronous events, collected while the loop runs. */
#pragma once

#include <ev.h>

#include "injector/host/rdma.h"

struct verbs_watch {
    struct ibv_context *context; /* NULL while the port is not watched */
    ev_io watcher;
    int port;
    json_t *events;
    bool down; /* the port's last word was IBV_EVENT_PORT_ERR */
};

/* Appends {t, event} to the array for each event of the port or its device. */
bool verbs_watch(struct verbs_watch *watch, const struct rdma_port *port, json_t *events,
                 struct error *error);

/* Accepts a zeroed watch. */
void verbs_close(struct verbs_watch *watch);
