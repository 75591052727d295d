#include "injector/host/probe.h"

#include <fcntl.h>
#include <netdb.h>
#include <rdma/rdma_cma.h>

#include "common/base/clock.h"
#include "injector/base/loop.h"

#define RESOLVE_MS 1000
#define RETRY_SECONDS 0.1

struct probe {
    char name[NI_MAXHOST];
    struct sockaddr_storage peer, source;
    struct rdma_event_channel *channel;
    ev_io watcher;
    struct rdma_cm_id *id; /* of the attempt under way */
    bool resolved;
    double retry_at;
    struct error why;
};

static bool is_link_local(const struct sockaddr_storage *address)
{
    return address->ss_family == AF_INET6 &&
           IN6_IS_ADDR_LINKLOCAL(&((const struct sockaddr_in6 *)address)->sin6_addr);
}

static size_t shared_bytes(const struct sockaddr_storage *a, const struct sockaddr_storage *b)
{
    size_t size, count = 0;
    const char *first = link_address_bytes(a, &size), *second = link_address_bytes(b, &size);

    while (count < size && first[count] == second[count])
        count++;
    return count;
}

static void pick_source(struct probe *probe, const struct links *links, const struct link *link)
{
    for (size_t i = 0; i < links->address_count; i++) {
        const struct sockaddr_storage *own = &links->addresses[i].address;

        if (links->addresses[i].index == link->index && own->ss_family == probe->peer.ss_family &&
            is_link_local(own) == is_link_local(&probe->peer) &&
            (!probe->source.ss_family ||
             shared_bytes(own, &probe->peer) > shared_bytes(&probe->source, &probe->peer)))
            probe->source = *own;
    }
    if (is_link_local(&probe->peer)) {
        ((struct sockaddr_in6 *)&probe->peer)->sin6_scope_id = link->index;
        ((struct sockaddr_in6 *)&probe->source)->sin6_scope_id = link->index;
    }
}

struct probe *probe_create(const char *peer, const struct links *links, const struct link *link,
                           struct error *error)
{
    struct addrinfo *found;
    int why = getaddrinfo(peer, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);

    if (why) {
        error_format(error, "cannot probe %s: %s", peer, gai_strerror(why));
        return NULL;
    }

    struct probe *probe = xcalloc(1, sizeof(*probe));

    snprintf(probe->name, sizeof(probe->name), "%s", peer);
    memcpy(&probe->peer, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    pick_source(probe, links, link);
    return probe;
}

static void end_attempt(struct probe *probe)
{
    if (probe->id)
        rdma_destroy_id(probe->id);
    probe->id = NULL;
}

static void retry(struct probe *probe, const char *step, int why)
{
    error_format(&probe->why, "%s: %s", step, strerror(why));
    end_attempt(probe);
    probe->retry_at = clock_mono() + RETRY_SECONDS;
}

static void on_event(struct ev_loop *loop, ev_io *watcher, int events)
{
    struct probe *probe = container_of(watcher, struct probe, watcher);
    struct rdma_cm_event *event;

    if (rdma_get_cm_event(probe->channel, &event))
        return;

    enum rdma_cm_event_type type = event->event;
    int status = abs(event->status);

    /* Destroying an id waits until its events are acknowledged. */
    rdma_ack_cm_event(event);
    if (type == RDMA_CM_EVENT_ROUTE_RESOLVED) {
        probe->resolved = true;
        end_attempt(probe);
    } else if (type != RDMA_CM_EVENT_ADDR_RESOLVED) {
        retry(probe, rdma_event_str(type), status ? status : EIO);
    } else if (rdma_resolve_route(probe->id, RESOLVE_MS)) {
        retry(probe, "rdma_resolve_route", errno);
    }
}

static void start_attempt(struct probe *probe)
{
    struct sockaddr *source = probe->source.ss_family ? (struct sockaddr *)&probe->source : NULL;

    if (rdma_create_id(probe->channel, &probe->id, NULL, RDMA_PS_TCP))
        retry(probe, "rdma_create_id", errno);
    else if (rdma_resolve_addr(probe->id, source, (struct sockaddr *)&probe->peer, RESOLVE_MS))
        retry(probe, "rdma_resolve_addr", errno);
}

enum poll_result probe_poll(struct probe *probe, struct error *error)
{
    if (probe->resolved) {
        probe_cancel(probe);
        return POLL_DONE;
    }
    if (!probe->channel) {
        probe->channel = rdma_create_event_channel();
        if (!probe->channel)
            return poll_failed(error, "cannot probe %s: librdmacm: %s; is rdma_ucm loaded?",
                               probe->name, strerror(errno));
        fcntl(probe->channel->fd, F_SETFL, fcntl(probe->channel->fd, F_GETFL) | O_NONBLOCK);
        ev_io_init(&probe->watcher, on_event, probe->channel->fd, EV_READ);
        ev_io_start(event_loop, &probe->watcher);
        error_format(&probe->why, "no answer");
    }
    if (!probe->id && clock_mono() >= probe->retry_at)
        start_attempt(probe);
    return poll_pending(error, "no RDMA route to %s (%s)", probe->name, probe->why.text);
}

void probe_cancel(struct probe *probe)
{
    if (!probe || !probe->channel)
        return;
    end_attempt(probe);
    ev_io_stop(event_loop, &probe->watcher);
    rdma_destroy_event_channel(probe->channel);
    probe->channel = NULL;
    probe->resolved = false;
    probe->retry_at = 0;
}
