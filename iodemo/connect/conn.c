#include "iodemo/connect/conn.h"

#include "iodemo/ucx/ucx.h"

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
        .worker = worker,
        .id = worker->last_id,
        .chunk = settings->chunk,
        .control_size = settings->control_size,
        .timeout_ns = seconds_to_ns(settings->timeout),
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
    params->err_handler = (ucp_err_handler_t){.cb = on_error, .arg = conn};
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
        worker->handlers->on_endpoint(conn);
    }
}

void conn_dial(struct conn *conn, const struct address *source)
{
    ucp_ep_params_t params = {
        .field_mask = UCP_EP_PARAM_FIELD_FLAGS | UCP_EP_PARAM_FIELD_SOCK_ADDR,
        .flags = UCP_EP_PARAMS_FLAGS_CLIENT_SERVER,
        .sockaddr = {address_socket(&conn->peer), conn->peer.length},
    };

    if (conn->worker->settings->client_id.given)
        params.flags |= UCP_EP_PARAMS_FLAGS_SEND_CLIENT_ID;
    if (source) {
        params.field_mask |= UCP_EP_PARAM_FIELD_LOCAL_SOCK_ADDR;
        params.local_sockaddr = (ucs_sock_addr_t){address_socket(source), source->length};
    }
    conn_open(conn, &params);
}

/* DC and the transports within a host reach memory by its key or address alone. */
static bool close_stops_peer(const json_t *transports)
{
    FOR_EACH_ITEM(lane, transports) {
        const char *name = field_text(lane, "transport");

        if (strcmp(name, "tcp") != 0 && strncmp(name, "rc_", 3) != 0 &&
            strncmp(name, "ud_", 3) != 0)
            return false;
    }
    return json_array_size(transports);
}

json_t *conn_establish(struct conn *conn, const char *api)
{
    ucp_ep_attr_t attr = {UCP_EP_ATTR_FIELD_LOCAL_SOCKADDR};
    json_t *transports = ucx_endpoint_transports(conn->ep);

    conn->keeps_order = json_array_size(transports) == 1 &&
                        field_is(json_array_get(transports, 0), "transport", "tcp") &&
                        conn->worker->memory.type == MEMORY_HOST;
    conn->close_stops_peer = close_stops_peer(transports);
    conn->state = CONN_ESTABLISHED;
    conn->was_established = true;
    conn->deadline = FOREVER_NS;
    conn->worker->established++;
    if (!conn->exchange && ucp_ep_query(conn->ep, &attr) == UCS_OK)
        address_set(&conn->local, &attr.local_sockaddr);
    log_line(conn->name, "Remote id is %u, endpoint %p, local address %s remote address %s",
             conn->peer_id, (void *)conn->ep, conn->local.text, conn->peer.text);
    return json_pack("{ss ss sb si so*}", "local", conn->local.text, "api", api, "extended",
                     conn->extended, "id", (int)conn->id, "transports", transports);
}

static void end(struct conn *conn, const char *reason, enum close_reason closed_for)
{
    struct worker *worker = conn->worker;

    if (!conn_is_live(conn))
        return;
    conn->state = CONN_ENDING;
    conn->reason = reason;
    conn->closed_for = closed_for;
    if (conn->was_established)
        worker->established--;
    worker->held_bytes -= conn->held_bytes;
    hash_table_remove(&worker->by_id, &conn->id_node);
    if (conn->ep)
        hash_table_remove(&worker->by_endpoint, &conn->endpoint_node);
    TAILQ_REMOVE(&worker->live, conn, link);
    TAILQ_INSERT_TAIL(&worker->ending, conn, link);
}

void conn_close(struct conn *conn, enum close_reason reason)
{
    end(conn, close_reason_names[reason], reason);
}

void conn_fail(struct conn *conn, const char *reason)
{
    end(conn, reason, CLOSE_UNKNOWN);
}

static bool means_peer_is_gone(ucs_status_t status)
{
    return UCS_IS_LINK_ERROR(status) || UCS_IS_ENDPOINT_ERROR(status) ||
           status == UCS_ERR_CONNECTION_RESET || status == UCS_ERR_NOT_CONNECTED ||
           status == UCS_ERR_UNREACHABLE || status == UCS_ERR_TIMED_OUT;
}

void conn_fail_status(struct conn *conn, const char *call, ucs_status_t status)
{
    if (conn->said_goodbye)
        conn_close(conn, conn->leaving_for);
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

    if (!conn_is_live(conn))
        return;
    FORMAT_INTO(text, format);
    log_error("dropping %s: %s", conn->name, text);
    conn_fail(conn, CONN_REFUSED);
}

void conn_record(const struct conn *conn, enum conn_event event, json_t *fields)
{
    json_t *record = json_pack("{sI ss ss}", "conn", (json_int_t)conn->number, "peer",
                               conn->peer.text, "event", conn_event_names[event]);

    if (fields)
        json_object_update_new(record, fields);
    log_record(RECORD_CONN, record);
}

void conn_record_end(const struct conn *conn, enum conn_event event, json_t *fields)
{
    json_t *own = json_pack("{ss so*}", "reason", conn->reason, "ledger",
                            conn->was_established ? ledger_to_json(&conn->ledger) : NULL);

    if (fields)
        json_object_update_new(own, fields);
    conn_record(conn, event, own);
}

void conn_release(struct conn *conn)
{
    if (conn->state != CONN_DRAINING || conn->closing || !TAILQ_EMPTY(&conn->ios))
        return;
    if (conn->deadline < FOREVER_NS)
        TAILQ_REMOVE(&conn->worker->draining, conn, link);
    free(conn);
}
