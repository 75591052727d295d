#include "iodemo/roles/server_handshake.h"

#include <sys/param.h>

#include "iodemo/ops/driver.h"

/* The client's own deadline must pass first: it knows whether a silence matters. */
#define TIMEOUT_MARGIN_NS 5000000000ULL

void server_handshake_on_stream_id(struct conn *conn, uint32_t id)
{
    if (conn->api || !id || id > INT32_MAX) {
        conn_refuse(conn, "an unexpected connection id, %u", id);
        return;
    }

    /* Only now, since an id would confuse a client of active messages. */
    conn->api = &api_tag;
    conn->peer_id = id;
    tag_send_id(conn);

    /* UCX would keep whatever else comes on the stream, without limit. */
    tag_await_id(conn);
}

static uint64_t longest_control(const struct conn *conn)
{
    return conn->api == &api_am ? conn->worker->poller.max_am_header : WIRE_MAX_CONTROL;
}

static void establish(struct conn *conn)
{
    if (conn_is_live(conn))
        conn_record(conn, CONN_EVENT_CONNECTED, conn_establish(conn, conn->api->name));
}

static void answer_probe(struct conn *conn, const struct incoming *probe)
{
    size_t sound = wire_check_padding(&probe->header, probe->bytes, probe->length);

    /* A probe is always padded, but its sender has yet to ask for -q. */
    if (WIRE_HEADER_SIZE + sound != probe->length) {
        protocol_violation(conn, NULL, "bad header", "the probe's padding is wrong from byte %zu",
                           sound);
        return;
    }

    struct io *io = driver_new_io(conn, OP_READ, &probe->header);

    io_set_control(io, conn->id | (uint64_t)WIRE_MARK_ANSWER << WIRE_MARK_SHIFT, WIRE_READ_DONE,
                   api_reply_size(io), probe->length);
    io_send_payload(io);
    io_release(io);
    conn->extended = true;
}

/* A client that is over a limit sees so in the answer, and leaves with a message of its own. */
static void adopt_setup(struct conn *conn, const struct incoming *message)
{
    const struct settings *settings = conn->worker->settings;
    struct wire_setup terms;

    if (message->header.op != WIRE_SETUP ||
        !wire_decode_setup(message->bytes, message->length, &terms)) {
        conn_refuse(conn, "a malformed set-up");
        return;
    }

    const struct wire_setup limits = {
        .version = WIRE_VERSION,
        .validate = terms.validate,
        .chunk = terms.chunk,
        .control_size = longest_control(conn),
        .max_payload = settings->max_payload,
        .window = settings->max_window,
    };

    io_send_setup(conn, WIRE_SETUP_DONE, &limits);
    if (terms.control_size > limits.control_size)
        return;
    conn->validate = terms.validate;
    conn->control_size = terms.control_size;
    conn->client_window = MIN(terms.window, settings->max_window);
    conn->chunk = conn->api == &api_tag ? terms.chunk : PATTERN_NO_CHUNKS;
    conn->timeout_ns = terms.timeout_ms
                           ? seconds_to_ns((double)terms.timeout_ms / 1e3) + TIMEOUT_MARGIN_NS
                           : FOREVER_NS;
    establish(conn);
}

/* Stock's first request shows its -r and its -q. Only -k has to come from this side's flags. */
static void adopt_stock(struct conn *conn, const struct incoming *request)
{
    enum wire_padding padding =
        wire_sniff_padding(&request->header, request->bytes, request->length);
    bool asked = conn->worker->settings->validate;

    conn->control_size = request->length;
    conn->client_window = conn->worker->settings->max_window;
    conn->validate = padding == WIRE_PADDING_UNKNOWN ? asked : padding == WIRE_PADDING_PATTERN;
    if (asked && !conn->validate)
        log_warn("this server has -q and the client of %s has not: its data goes unchecked",
                 conn->name);
    if (conn->validate)
        protocol_check_padding(conn, request);
    establish(conn);
}

bool server_handshake_on_message(struct conn *conn, struct incoming *message)
{
    const struct wire_header *header = &message->header;

    if (conn->extended) {
        adopt_setup(conn, message);
        return false;
    }
    if (message->length > longest_control(conn)) {
        conn_refuse(conn, "a control message of %zu bytes", message->length);
        return false;
    }
    if (conn->api == &api_am)
        conn->peer_id = header->id & INT32_MAX;
    if (header->id >> WIRE_MARK_SHIFT == WIRE_MARK_PROBE && header->op == WIRE_READ &&
        header->size == 1)
        answer_probe(conn, message);
    else
        adopt_stock(conn, message);
    return conn->state == CONN_ESTABLISHED;
}
