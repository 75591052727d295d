#include "iodemo/connect/conn.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "iodemo/connect/address_exchange.h"
#include "iodemo/memory/corruption.h"
#include "iodemo/ops/api.h"
#include "iodemo/ops/inbox.h"
#include "iodemo/process/log.h"
#include "iodemo/process/watchdog.h"
#include "iodemo/ucx/ucx.h"

#define PARK_NS 1000000000ULL   /* for UCX to return a closed connection's requests */
#define CLOSE_NS 10000000000ULL /* for a forced close to finish */

struct conn *conn_by_id(const struct worker *worker, uint32_t id)
{
    struct hash_node *node = hash_table_find(&worker->by_id, id);

    return node ? container_of(node, struct conn, id_node) : NULL;
}

struct conn *conn_by_endpoint(const struct worker *worker, ucp_ep_h ep)
{
    struct hash_node *node = hash_table_find(&worker->by_endpoint, (uintptr_t)ep);

    return node ? container_of(node, struct conn, endpoint_node) : NULL;
}

static void on_error(void *conn, ucp_ep_h ep, ucs_status_t status)
{
    conn_fail_status(conn, NULL, status);
}

struct conn *conn_new(struct worker *worker, const struct address *peer)
{
    const struct settings *settings = worker->settings;
    struct conn *conn = xcalloc(1, sizeof(*conn));

    /* Ids count up, so a late message never meets a new connection with its id. */
    do
        worker->last_id = (worker->last_id + 1) & INT32_MAX;
    while (!worker->last_id || conn_by_id(worker, worker->last_id));

    *conn = (struct conn){
        worker,
        .id = worker->last_id,
        .chunk = settings->chunk,
        .control_size = settings->control_size,
        .timeout_ns = seconds_to_ns(settings->timeout),
        .created = worker->poller.now,
        .deadline = worker->poller.now + seconds_to_ns(settings->connect_timeout),
        .number = ++worker->last_serial,
        .peer = *peer,
        .local.text = "unknown",
    };
    TAILQ_INIT(&conn->ios);
    snprintf(conn->name, sizeof(conn->name), "[UCX-connection %p: #%lu %s]", (void *)conn,
             conn->number, peer->text);
    TAILQ_INSERT_TAIL(&worker->live, conn, link);
    hash_table_insert(&worker->by_id, &conn->id_node, conn->id);
    return conn;
}

void conn_open(struct conn *conn, ucp_ep_params_t *params)
{
    struct worker *worker = conn->worker;
    ucp_ep_h ep;

    params->field_mask |= UCP_EP_PARAM_FIELD_ERR_HANDLER | UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE;
    params->err_mode = UCP_ERR_HANDLING_MODE_PEER;
    params->err_handler = (ucp_err_handler_t){on_error, conn};
    worker->called_ucp = true;

    ucs_status_t status = ucp_ep_create(worker->poller.ucp, params, &ep);

    if (status != UCS_OK) {
        log_ucx("ucp_ep_create() failed: %s", ucs_status_string(status));
        conn_fail(conn, ucs_status_string(status));
        return;
    }
    conn->ep = ep;
    if (conn_is_live(conn)) {
        hash_table_insert(&worker->by_endpoint, &conn->endpoint_node, (uintptr_t)ep);
        worker->role->on_endpoint(conn);
    }
}

void conn_dial(struct conn *conn, const struct address *source)
{
    const struct settings *settings = conn->worker->settings;
    ucp_ep_params_t params = {
        .field_mask = UCP_EP_PARAM_FIELD_FLAGS | UCP_EP_PARAM_FIELD_SOCK_ADDR,
        .flags = UCP_EP_PARAMS_FLAGS_CLIENT_SERVER |
                 (settings->client_id.given ? UCP_EP_PARAMS_FLAGS_SEND_CLIENT_ID : 0),
        .sockaddr = {address_socket(&conn->peer), conn->peer.length},
    };

    if (source) {
        params.field_mask |= UCP_EP_PARAM_FIELD_LOCAL_SOCK_ADDR;
        params.local_sockaddr = (ucs_sock_addr_t){address_socket(source), source->length};
    }
    log_line(conn->name, "Connecting to %s", conn->peer.text);
    if (settings->wireup == WIREUP_ADDRESS)
        address_exchange_connect(conn, source);
    else
        conn_open(conn, &params);
}

json_t *conn_establish(struct conn *conn)
{
    ucp_ep_attr_t attr = {UCP_EP_ATTR_FIELD_LOCAL_SOCKADDR};

    conn->state = CONN_ESTABLISHED;
    conn->was_established = true;
    conn->deadline = FOREVER_NS;
    conn->worker->established++;
    if (!conn->exchange && ucp_ep_query(conn->ep, &attr) == UCS_OK)
        address_set(&conn->local, &attr.local_sockaddr);
    log_line(conn->name, "Remote id is %u, endpoint %p, local address %s remote address %s",
             conn->peer_id, (void *)conn->ep, conn->local.text, conn->peer.text);
    return json_pack("{ss ss sb si so*}", "local", conn->local.text, "api", conn->api->name,
                     "extended", conn->extended, "id", (int)conn->id, "transports",
                     ucx_endpoint_transports(conn->ep));
}

static void end(struct conn *conn, const char *reason, bool deliberate)
{
    struct worker *worker = conn->worker;

    if (!conn_is_live(conn))
        return;
    conn->state = CONN_ENDING;
    conn->reason = reason;
    conn->deliberate = deliberate;
    worker->established -= conn->was_established;
    worker->held_bytes -= conn->held_bytes;
    hash_table_remove(&worker->by_id, &conn->id_node);
    if (conn->ep)
        hash_table_remove(&worker->by_endpoint, &conn->endpoint_node);
    TAILQ_REMOVE(&worker->live, conn, link);
    TAILQ_INSERT_TAIL(&worker->ending, conn, link);
}

void conn_close(struct conn *conn, const char *reason)
{
    end(conn, reason, true);
}

void conn_fail(struct conn *conn, const char *reason)
{
    end(conn, reason, false);
}

static bool means_peer_is_gone(ucs_status_t status)
{
    return UCS_IS_LINK_ERROR(status) || UCS_IS_ENDPOINT_ERROR(status) ||
           status == UCS_ERR_CONNECTION_RESET || status == UCS_ERR_NOT_CONNECTED ||
           status == UCS_ERR_UNREACHABLE || status == UCS_ERR_TIMED_OUT;
}

void conn_fail_status(struct conn *conn, const char *call, ucs_status_t status)
{
    if (conn->farewell)
        conn_close(conn, conn->farewell);
    if (!conn_is_live(conn))
        return;
    if (call && !means_peer_is_gone(status))
        log_line(conn->name, "%s failed with status: %s", call, ucs_status_string(status));
    else
        log_line(conn->name, "detected error: %s", ucs_status_string(status));
    conn_fail(conn, ucs_status_string(status));
}

void conn_refuse(struct conn *conn, const char *format, ...)
{
    char text[512];
    va_list args;

    if (!conn_is_live(conn))
        return;
    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    log_error("dropping %s: %s", conn->name, text);
    conn_fail(conn, "protocol error");
}

void conn_deliver(struct conn *conn, struct incoming *message)
{
    const struct wire_header *header = &message->header;

    if (!wire_decode(message->bytes, message->length, &message->header)) {
        corruption_of_protocol(conn, NULL, "short transfer", "a control message of %zu bytes",
                               message->length);
        return;
    }
    if (conn->extended && header->id != wire_sealed_id(conn->peer_id, header)) {
        if (header->id == wire_sealed_id((uint32_t)header->id, header))
            corruption_of_protocol(
                conn, NULL, "misdelivered message",
                "\"%s\" for sn %u belongs to another connection: it is from id %u, not %u",
                wire_op_name(header->op), header->sn, (uint32_t)header->id, conn->peer_id);
        else
            corruption_of_protocol(
                conn, NULL, "bad header",
                "a control message fails its checksum: id 0x%016lx size %lu sn %u "
                "operation %u, from connection id %u",
                header->id, header->size, header->sn, header->op, conn->peer_id);
        return;
    }
    if (conn->validate && header->op <= WIRE_WRITE_DONE) {
        size_t wrong = wire_check_padding(header, message->bytes, message->length);

        if (wrong < message->length - WIRE_HEADER_SIZE)
            corruption_in_padding(conn, message, wrong);
        if (conn->extended && message->length != conn->control_size) {
            corruption_of_protocol(conn, NULL, "short transfer",
                                   "a control message of %zu bytes, not %lu", message->length,
                                   conn->control_size);
            return;
        }
    }
    conn->worker->role->on_message(conn, message);
}

void conn_record(const char *peer, uint64_t number, const char *event, json_t *fields)
{
    json_t *record =
        json_pack("{sI ss ss}", "conn", (json_int_t)number, "peer", peer, "event", event);

    if (fields)
        json_object_update_new(record, fields);
    log_record(RECORD_CONN, record);
}

void conn_release(struct conn *conn)
{
    if (conn->state != CONN_DRAINING || conn->closing || !TAILQ_EMPTY(&conn->ios))
        return;
    if (conn->deadline < FOREVER_NS)
        TAILQ_REMOVE(&conn->worker->draining, conn, link);
    free(conn);
}

static void on_closed(void *request, ucs_status_t status, void *argument)
{
    struct conn *conn = argument;

    ucp_request_free(request);
    conn->closing = false;
    if (conn->deadline == FOREVER_NS)
        conn->worker->parked--;
    conn_release(conn);
}

static void close_endpoint(struct conn *conn)
{
    ucp_request_param_t param = {
        .op_attr_mask =
            UCP_OP_ATTR_FIELD_FLAGS | UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
        .flags = UCP_EP_CLOSE_FLAG_FORCE,
        .cb.send = on_closed,
        .user_data = conn,
    };

    conn->deadline = conn->worker->poller.now + PARK_NS;
    conn->closing = true;

    watchdog_closing(conn->name);

    ucs_status_ptr_t result = ucp_ep_close_nbx(conn->ep, &param);

    watchdog_closing(NULL);
    if (!UCS_PTR_IS_PTR(result))
        conn->closing = false;
    if (UCS_PTR_IS_ERR(result))
        log_line(conn->name, "ucp_ep_close_nbx failed with status: %s",
                 ucs_status_string(UCS_PTR_STATUS(result)));
}

void conn_close_ended(struct worker *worker)
{
    for (struct conn *conn; (conn = TAILQ_FIRST(&worker->ending));) {
        TAILQ_REMOVE(&worker->ending, conn, link);
        stats_fail(&worker->stats, conn->reason, conn->in_flight, conn->deliberate);
        io_report_lost(conn);
        worker->role->on_ended(conn);

        /* Callbacks run inside these calls. Until it is DRAINING, none of them frees it. */
        conn->deadline = 0;
        if (conn->ep)
            close_endpoint(conn);
        if (conn->exchange)
            address_exchange_close(conn);
        io_cancel_all(conn);
        if (worker->inbox)
            inbox_discard_for(worker->inbox, conn->id);
        worker->called_ucp = true;
        conn->state = CONN_DRAINING;
        TAILQ_INSERT_TAIL(&worker->draining, conn, link);
        conn_release(conn);
    }
}

/* A connection past its last deadline leaves the list, and lives on only in UCX's requests. */
void conn_watch_draining(struct worker *worker, bool last_call)
{
    uint64_t now = worker->poller.now;

    for (struct conn *conn = TAILQ_FIRST(&worker->draining), *next; conn; conn = next) {
        next = TAILQ_NEXT(conn, link);
        if (now < conn->deadline && !last_call)
            continue;

        double seconds = (double)(now - conn->deadline + (conn->parked ? CLOSE_NS : PARK_NS)) / 1e9;
        bool give_up = conn->parked || last_call || !conn->closing;
        uint64_t parked = conn->parked ? 0 : io_park_all(conn);

        if (parked)
            log_warn("UCX has not returned %lu requests of %s after %.1f s; parking them", parked,
                     conn->name, seconds);
        conn->parked = true;
        conn->deadline += CLOSE_NS - PARK_NS;
        if (!give_up)
            continue;
        if (conn->closing) {
            log_error("closing %s has not finished after %.1f s", conn->name, seconds);
            worker->parked++;
        }
        TAILQ_REMOVE(&worker->draining, conn, link);
        conn->deadline = FOREVER_NS;
    }
}
