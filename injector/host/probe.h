/* Asks librdmacm for an address and a route to a peer, without blocking. Nothing is connected. */
#pragma once

#include "injector/base/poll_result.h"
#include "injector/host/links.h"

struct probe;

/* The probe leaves from an address of the interface, if that has one. NULL on failure. */
struct probe *probe_create(const char *peer, const struct links *links, const struct link *link,
                           struct error *error);

/* Keeps trying until it is done; the next call then starts anew. It fails only without RDMA. */
enum poll_result probe_poll(struct probe *probe, struct error *error);

/* Ends the polling, after which free() is all that a probe needs. Accepts NULL. */
void probe_cancel(struct probe *probe);
