#include "iodemo/connect/address_exchange.h"

#include "common/base/random.h"

#define MAGIC UINT64_C(0x3172646461646f69) /* "iodaddr1" */
#define LONGEST_ADDRESS 65536
#define MOST_SKIPPED 4096
#define TURN_SECONDS 0.005
#define MOST_TURNS 40 /* for which an answer waits for an earlier one */

/* Each side sends one, the client first, and then its worker address. */
struct address_header {
    uint64_t magic;
    uint64_t length, hash; /* of the address */
    uint64_t number;       /* a client's -C, or how many endpoints a server had made for it */
};

struct address_exchange {
    struct conn *conn;
    ev_io watcher;
    ev_timer turn;
    unsigned turns;
    struct address_header header;
    uint8_t *address;
    uint8_t *to; /* where the rest of the header, or then of the address, goes */
    size_t left;
};

static uint64_t hash_of(const uint8_t *bytes, size_t length)
{
    uint64_t hash = MAGIC;

    for (size_t i = 0; i < length; i++)
        hash = random_mix(hash ^ bytes[i]);
    return hash;
}

static void fail(struct address_exchange *exchange, int error)
{
    ucs_status_t status = UCS_ERR_CONNECTION_RESET;

    if (error == ECONNREFUSED)
        status = UCS_ERR_NOT_CONNECTED;
    else if (error == ETIMEDOUT)
        status = UCS_ERR_ENDPOINT_TIMEOUT;
    else if (error == EHOSTUNREACH || error == ENETUNREACH)
        status = UCS_ERR_UNREACHABLE;
    ev_io_stop(exchange->conn->worker->ev, &exchange->watcher);
    conn_fail_status(exchange->conn, NULL, status);
}

/* A new socket's buffer takes it whole. */
static bool send_address(struct address_exchange *exchange, uint64_t number)
{
    struct poller *poller = &exchange->conn->worker->poller;
    uint64_t hash = hash_of((uint8_t *)poller->address, poller->address_length);
    struct address_header header = {
        .magic = MAGIC, .length = poller->address_length, .hash = hash, .number = number};
    struct iovec parts[] = {{&header, sizeof(header)}, {poller->address, header.length}};
    struct sockaddr_storage local = {0};
    socklen_t length = sizeof(local);

    errno = 0;
    if (sendmsg(exchange->watcher.fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, 0) !=
        (ssize_t)(sizeof(header) + header.length)) {
        fail(exchange, errno);
        return false;
    }
    getsockname(exchange->watcher.fd, (struct sockaddr *)&local, &length);
    address_set(&exchange->conn->local, &local);
    return true;
}

static void skip_endpoint(ucp_worker_h ucp, ucp_ep_params_t params)
{
    ucp_request_param_t force = {.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS,
                                 .flags = UCP_EP_CLOSE_FLAG_FORCE};
    ucp_ep_h ep;

    params.field_mask |= UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE;
    params.err_mode = UCP_ERR_HANDLING_MODE_PEER;
    if (ucp_ep_create(ucp, &params, &ep) != UCS_OK)
        return;

    ucs_status_ptr_t request = ucp_ep_close_nbx(ep, &force);

    if (UCS_PTR_IS_PTR(request))
        ucp_request_free(request);
}

/*
 * UCX pairs the Nth endpoint that one worker makes for another with the Nth that the other makes
 * for it. The server makes its own first, so a lost answer leaves the client behind; it catches up
 * with endpoints that it closes at once. But first it waits a moment: a server with two addresses
 * may have sent the earlier answer on another connection.
 */
static void on_address(struct address_exchange *exchange)
{
    const struct address_header *header = &exchange->header;
    struct conn *conn = exchange->conn;
    ucp_ep_params_t params = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                              .address = (ucp_address_t *)exchange->address};
    AUTO_FREE char *peer = xasprintf("%lx", header->hash);
    uint64_t made = field_integer(conn->worker->endpoints_made, peer);

    if (hash_of(exchange->address, header->length) != header->hash) {
        conn_refuse(conn, "a worker address that fails its checksum");
        return;
    }
    if (!settings_is_client(conn->worker->settings)) {
        if (header->number)
            log_line(conn->name, "client_id %lu", header->number);
        if (!send_address(exchange, made))
            return;
    } else if (header->number - made > MOST_SKIPPED) {
        fail(exchange, ECONNRESET); /* a later answer has overtaken this one */
        return;
    } else if (header->number > made && exchange->turns++ < MOST_TURNS) {
        ev_timer_set(&exchange->turn, TURN_SECONDS, 0);
        ev_timer_start(conn->worker->ev, &exchange->turn);
        return;
    } else {
        for (; made < header->number; made++)
            skip_endpoint(conn->worker->poller.ucp, params);
    }
    json_object_set_new(conn->worker->endpoints_made, peer, json_integer((json_int_t)made + 1));
    conn_open(conn, &params);
}

static void on_turn(struct ev_loop *loop, ev_timer *turn, int events)
{
    struct address_exchange *exchange = container_of(turn, struct address_exchange, turn);

    if (conn_is_live(exchange->conn))
        on_address(exchange);
}

static void on_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    struct address_exchange *exchange = container_of(watcher, struct address_exchange, watcher);
    const struct address_header *header = &exchange->header;
    ssize_t count = exchange->left ? read(watcher->fd, exchange->to, exchange->left)
                                   : read(watcher->fd, &(char){0}, 1);

    if ((count < 0 && errno == EAGAIN) || !conn_is_live(exchange->conn))
        return;
    if (count <= 0 || !exchange->left) {
        fail(exchange, count < 0 ? errno : ECONNRESET);
        return;
    }
    exchange->to += count;
    exchange->left -= count;
    if (exchange->left)
        return;
    if (exchange->address) {
        on_address(exchange);
    } else if (header->magic == MAGIC && header->length - 1 < LONGEST_ADDRESS) {
        exchange->to = exchange->address = xcalloc(1, header->length);
        exchange->left = header->length;
    } else {
        conn_refuse(exchange->conn,
                    "no worker address. Give --wireup address to both sides or neither");
    }
}

static struct address_exchange *attach(struct conn *conn, int fd)
{
    struct address_exchange *exchange = conn->exchange = xcalloc(1, sizeof(*exchange));

    exchange->conn = conn;
    exchange->to = (uint8_t *)&exchange->header;
    exchange->left = sizeof(exchange->header);
    ev_io_init(&exchange->watcher, on_readable, fd, EV_READ);
    ev_init(&exchange->turn, on_turn);
    return exchange;
}

void address_exchange_accept(struct conn *conn, int fd)
{
    ev_io_start(conn->worker->ev, &attach(conn, fd)->watcher);
}

/* If connecting has failed, sending gives the reason. */
static void on_connected(struct ev_loop *loop, ev_io *watcher, int events)
{
    struct address_exchange *exchange = container_of(watcher, struct address_exchange, watcher);

    ev_io_stop(loop, watcher);
    ev_io_init(watcher, on_readable, watcher->fd, EV_READ);
    if (conn_is_live(exchange->conn) &&
        send_address(exchange, exchange->conn->worker->settings->client_id.value))
        ev_io_start(loop, watcher);
}

void address_exchange_connect(struct conn *conn, const struct address *source)
{
    int fd = address_new_socket(&conn->peer);

    if (fd < 0) {
        conn_refuse(conn, "cannot open a socket: %s", strerror(errno));
        return;
    }

    struct address_exchange *exchange = attach(conn, fd);

    if ((source && bind(fd, address_socket(source), source->length)) ||
        (connect(fd, address_socket(&conn->peer), conn->peer.length) && errno != EINPROGRESS)) {
        fail(exchange, errno);
        return;
    }
    ev_io_init(&exchange->watcher, on_connected, fd, EV_WRITE);
    ev_io_start(conn->worker->ev, &exchange->watcher);
}

void address_exchange_close(struct conn *conn)
{
    ev_io_stop(conn->worker->ev, &conn->exchange->watcher);
    ev_timer_stop(conn->worker->ev, &conn->exchange->turn);
    close(conn->exchange->watcher.fd);
    free(conn->exchange->address);
    free(conn->exchange);
    conn->exchange = NULL;
}
