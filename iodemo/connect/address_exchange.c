#include "iodemo/connect/address_exchange.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/random.h"
#include "iodemo/process/log.h"

#define MAGIC UINT64_C(0x3172646461646f69) /* "iodaddr1" */
#define LONGEST_ADDRESS 65536
#define MOST_SKIPPED 4096

/* Each side sends one, the client first, and then its worker address. */
struct card {
    uint64_t magic;
    uint64_t length, hash; /* of the address */
    uint64_t number;       /* a client's -C, or how many endpoints a server had made for it */
};

struct side {
    struct conn *conn;
    ev_io watcher;
    size_t received;
    struct card card;
    uint8_t *address;
};

/*
 * UCX pairs the Nth endpoint that one worker makes for another with the Nth that the other makes
 * for it. The server makes its own first, so a lost answer leaves the client behind; it catches up
 * with endpoints that it closes at once.
 */
struct known_worker {
    struct table_node node; /* by the hash of its address */
    uint64_t endpoints;
};

static uint64_t hash_of(const uint8_t *bytes, size_t length)
{
    uint64_t hash = MAGIC;

    for (size_t i = 0; i < length; i++)
        hash = random_mix(hash ^ bytes[i]);
    return hash;
}

static struct known_worker *find_worker(struct engine *engine, uint64_t hash)
{
    struct table_node *node = table_find(&engine->known_workers, hash);

    if (!node) {
        node = xcalloc(1, sizeof(struct known_worker));
        table_insert(&engine->known_workers, node, hash);
    }
    return container_of(node, struct known_worker, node);
}

void side_forget_workers(struct engine *engine)
{
    table_free(&engine->known_workers, free);
}

static void fail(struct side *side, int error)
{
    ev_io_stop(EV_DEFAULT, &side->watcher);
    conn_fail_status(side->conn, NULL,
                     error == ECONNREFUSED                           ? UCS_ERR_NOT_CONNECTED
                     : error == ETIMEDOUT                            ? UCS_ERR_ENDPOINT_TIMEOUT
                     : error == EHOSTUNREACH || error == ENETUNREACH ? UCS_ERR_UNREACHABLE
                                                                     : UCS_ERR_CONNECTION_RESET);
}

/* A new socket's buffer takes it whole. */
static bool send_card(struct side *side, uint64_t number)
{
    struct worker *worker = &side->conn->engine->worker;
    struct card card = {MAGIC, worker->address_length,
                        hash_of((uint8_t *)worker->address, worker->address_length), number};
    struct iovec parts[] = {{&card, sizeof(card)}, {worker->address, card.length}};
    struct sockaddr_storage local = {0};
    socklen_t length = sizeof(local);

    errno = 0;
    if (sendmsg(side->watcher.fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, 0) !=
        (ssize_t)(sizeof(card) + card.length)) {
        fail(side, errno);
        return false;
    }
    getsockname(side->watcher.fd, (struct sockaddr *)&local, &length);
    address_set(&side->conn->local, &local);
    return true;
}

static void skip_endpoint(struct side *side, const ucp_ep_params_t *given)
{
    ucp_request_param_t force = {UCP_OP_ATTR_FIELD_FLAGS, UCP_EP_CLOSE_FLAG_FORCE};
    ucp_ep_params_t params = *given;
    ucp_ep_h ep;

    params.field_mask |= UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE;
    params.err_mode = UCP_ERR_HANDLING_MODE_PEER;
    if (ucp_ep_create(side->conn->engine->worker.ucp, &params, &ep) != UCS_OK)
        return;

    ucs_status_ptr_t request = ucp_ep_close_nbx(ep, &force);

    if (UCS_PTR_IS_PTR(request))
        ucp_request_free(request);
}

static void on_address(struct side *side)
{
    struct conn *conn = side->conn;
    ucp_ep_params_t params = {UCP_EP_PARAM_FIELD_REMOTE_ADDRESS, (ucp_address_t *)side->address};

    if (hash_of(side->address, side->card.length) != side->card.hash) {
        conn_refuse(conn, "a worker address that fails its checksum");
        return;
    }

    struct known_worker *peer = find_worker(conn->engine, side->card.hash);

    if (!settings_is_client(conn->engine->settings)) {
        if (side->card.number)
            log_line(conn->name, "client_id %lu", side->card.number);
        if (!send_card(side, peer->endpoints))
            return;
    } else if (side->card.number - peer->endpoints > MOST_SKIPPED) {
        fail(side, ECONNRESET); /* a later answer has overtaken this one */
        return;
    } else {
        for (; peer->endpoints < side->card.number; peer->endpoints++)
            skip_endpoint(side, &params);
    }
    peer->endpoints++;
    conn_open(conn, &params);
}

static void on_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    struct side *side = container_of(watcher, struct side, watcher);
    size_t whole = sizeof(side->card) + (side->address ? side->card.length : 0);
    uint8_t extra, *to = side->address ? side->address + (side->received - sizeof(side->card))
                                       : (uint8_t *)&side->card + side->received;
    bool swapped = side->received == whole;
    ssize_t count = read(watcher->fd, swapped ? &extra : to, swapped ? 1 : whole - side->received);

    if ((count < 0 && errno == EAGAIN) || !conn_is_live(side->conn))
        return;
    if (count <= 0 || swapped) {
        fail(side, count < 0 ? errno : ECONNRESET);
        return;
    }
    side->received += count;
    if (side->received < whole)
        return;
    if (side->address)
        on_address(side);
    else if (side->card.magic == MAGIC && side->card.length - 1 < LONGEST_ADDRESS)
        side->address = xcalloc(1, side->card.length);
    else
        conn_refuse(side->conn,
                    "no worker address. Give --wireup address to both sides or neither");
}

static struct side *attach(struct conn *conn, int fd)
{
    struct side *side = conn->side = xcalloc(1, sizeof(*side));

    side->conn = conn;
    ev_io_init(&side->watcher, on_readable, fd, EV_READ);
    return side;
}

void side_accept(struct conn *conn, int fd)
{
    ev_io_start(EV_DEFAULT, &attach(conn, fd)->watcher);
}

/* If connecting has failed, sending gives the reason. */
static void on_connected(struct ev_loop *loop, ev_io *watcher, int events)
{
    struct side *side = container_of(watcher, struct side, watcher);

    ev_io_stop(loop, watcher);
    ev_io_init(watcher, on_readable, watcher->fd, EV_READ);
    if (conn_is_live(side->conn) && send_card(side, side->conn->engine->settings->client_id.value))
        ev_io_start(loop, watcher);
}

static int new_socket(const struct address *address)
{
    return socket(address->storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

void side_connect(struct conn *conn, const struct address *source)
{
    int fd = new_socket(&conn->peer);

    if (fd < 0) {
        conn_refuse(conn, "cannot open a socket: %s", strerror(errno));
        return;
    }

    struct side *side = attach(conn, fd);

    if ((source && bind(fd, address_socket(source), source->length)) ||
        (connect(fd, address_socket(&conn->peer), conn->peer.length) && errno != EINPROGRESS)) {
        fail(side, errno);
        return;
    }
    ev_io_init(&side->watcher, on_connected, fd, EV_WRITE);
    ev_io_start(EV_DEFAULT, &side->watcher);
}

int side_listen(const struct address *address)
{
    int fd = new_socket(address);

    if (fd < 0 || (!setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) &&
                   !bind(fd, address_socket(address), address->length) && !listen(fd, SOMAXCONN)))
        return fd;

    int why = errno;

    close(fd);
    errno = why;
    return -1;
}

void side_close(struct conn *conn)
{
    ev_io_stop(EV_DEFAULT, &conn->side->watcher);
    close(conn->side->watcher.fd);
    free(conn->side->address);
    free(conn->side);
    conn->side = NULL;
}
