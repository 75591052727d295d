#include "iodemo/roles/server_handshake.h"

#include "iodemo/memory/corruption.h"
#include "iodemo/ops/api.h"
#include "iodemo/process/log.h"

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

static void answer_probe(struct conn *conn, const struct incoming *probe)
{
    struct io *io = io_new(conn, NULL);

    io->is_read = true;
    io->size = 1;
    io->sn = probe->header.sn;
    io_set_control(io, conn->id | (uint64_t)WIRE_MARK_ANSWER << WIRE_MARK_SHIFT, WIRE_READ_DONE,
                   conn->api == &api_am, probe->length);
    io_send(io);
    io_release(io);
    conn->extended = true;
}

/* A client that is over a limit sees so in the answer, and leaves with a message of its own. */
static enum handshake_result adopt_setup(struct conn *conn, const struct incoming *message)
{
    const struct settings *settings = conn->worker->settings;
    struct wire_setup terms;

    if (message->header.op != WIRE_SETUP ||
        !wire_decode_setup(message->bytes, message->length, &terms)) {
        conn_refuse(conn, "a malformed set-up");
        return HANDSHAKE_WAIT;
    }

    struct io *io = io_new(conn, NULL);

    io_set_control(io, conn->id, WIRE_SETUP_DONE, 0, WIRE_SETUP_SIZE);
    wire_encode_setup(&(struct wire_setup){WIRE_VERSION, terms.validate, terms.chunk,
                                           longest_control(conn), settings->max_payload,
                                           settings->max_window},
                      io->control);
    io_send(io);
    io_release(io);
    if (terms.control_size > longest_control(conn))
        return HANDSHAKE_WAIT;
    conn->validate = terms.validate;
    conn->control_size = terms.control_size;
    conn->chunk = conn->api == &api_tag ? terms.chunk : PATTERN_NO_CHUNKS;
    conn->timeout_ns = terms.timeout_ms
                           ? seconds_to_ns((double)terms.timeout_ms / 1e3) + TIMEOUT_MARGIN_NS
                           : FOREVER_NS;
    return HANDSHAKE_DONE;
}

/* Stock's first request shows its -r and its -q. Only -k has to come from this side's flags. */
static enum handshake_result adopt_stock(struct conn *conn, const struct incoming *request)
{
    enum wire_padding padding =
        wire_sniff_padding(&request->header, request->bytes, request->length);
    bool asked = conn->worker->settings->validate;

    conn->control_size = request->length;
    conn->validate = padding == WIRE_PADDING_UNKNOWN ? asked : padding == WIRE_PADDING_PATTERN;
    if (asked && !conn->validate)
        log_warn("this server has -q and the client of %s has not: its data goes unchecked",
                 conn->name);
    if (conn->validate) {
        size_t wrong = wire_check_padding(&request->header, request->bytes, request->length);

        if (wrong < request->length - WIRE_HEADER_SIZE)
            corruption_in_padding(conn, request, wrong);
    }
    return HANDSHAKE_STOCK;
}

enum handshake_result server_handshake_on_message(struct conn *conn, struct incoming *message)
{
    const struct wire_header *header = &message->header;

    if (conn->extended)
        return adopt_setup(conn, message);
    if (message->length > longest_control(conn)) {
        conn_refuse(conn, "a control message of %zu bytes", message->length);
        return HANDSHAKE_WAIT;
    }
    if (conn->api == &api_am)
        conn->peer_id = header->id & INT32_MAX;
    if (header->id >> WIRE_MARK_SHIFT != WIRE_MARK_PROBE || header->op != WIRE_READ ||
        header->size != 1)
        return adopt_stock(conn, message);
    answer_probe(conn, message);
    return HANDSHAKE_WAIT;
}
