/* An RDMA port's asynchronous events, collected while the loop runs. */
#pragma once

#include <jansson.h>

#include "injector/host/rdma.h"

struct verbs_watch;

/* Appends {t, event} to the array for each event of the port or its device. NULL on failure. */
struct verbs_watch *verbs_watch(const struct rdma_port *port, json_t *events, struct error *error);

/* Whether the port's last word was IBV_EVENT_PORT_ERR. This and verbs_close accept NULL. */
bool verbs_reported_down(const struct verbs_watch *watch);

void verbs_close(struct verbs_watch *watch);
