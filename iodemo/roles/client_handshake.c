#include "iodemo/roles/client_handshake.h"

#include <sys/param.h>

#include "iodemo/ops/driver.h"

static void finish(struct conn *conn)
{
    conn->validate = conn->worker->settings->validate;
    channel_on_connected(conn->owner);
}

static void send_setup(struct conn *conn)
{
    const struct settings *settings = conn->worker->settings;
    bool endless = settings->keep_on_timeout || conn->timeout_ns == FOREVER_NS;
    const struct wire_setup terms = {
        .version = WIRE_VERSION,
        .validate = settings->validate,
        .chunk = settings->chunk,
        .control_size = settings->control_size,
        .max_payload = settings->workload.sizes.max,
        .window = MIN(settings->window, settings->conn_window),
        .timeout_ms = endless ? 0 : conn->timeout_ns / 1000000 + 1,
    };

    io_send_setup(conn, WIRE_SETUP, &terms);
}

static void on_probe_done(struct io *io)
{
    if (io->conn->extended)
        send_setup(io->conn);
    else
        finish(io->conn);
}

/* A read of one byte, which stock serves without a glance at the mark. */
static void send_probe(struct conn *conn)
{
    uint64_t id = conn->id | (uint64_t)WIRE_MARK_PROBE << WIRE_MARK_SHIFT;
    struct io *io = driver_new_io(conn, OP_READ, &(struct wire_header){.id = id, .size = 1});

    io->then = on_probe_done;
    read_driver.start(io);
    io_release(io);
}

void client_handshake_start(struct conn *conn)
{
    conn->api = conn->worker->settings->use_am ? &api_am : &api_tag;

    /* Also under -A: an id shows that the server is stock, and uses tags. */
    tag_await_id(conn);
    if (conn->api == &api_tag)
        tag_send_id(conn);
    else if (conn_is_live(conn))
        send_probe(conn);
}

void client_handshake_on_stream_id(struct conn *conn, uint32_t id)
{
    if (conn->api != &api_tag)
        protocol_flags_differ(conn,
                              "the server uses tag matching. Give -A to both sides or neither");
    conn->peer_id = id & INT32_MAX;
    send_probe(conn);
}

static void compare_with_stock(struct conn *conn, const struct incoming *reply)
{
    const struct settings *settings = conn->worker->settings;
    const struct channel *channel = conn->owner;
    enum wire_padding padding = wire_sniff_padding(&reply->header, reply->bytes, reply->length);

    if (reply->length != conn->control_size)
        protocol_flags_differ(
            conn,
            "the server's control messages have %zu bytes, and ours %lu. Give both "
            "sides the same -r",
            reply->length, conn->control_size);
    if (settings->validate && padding == WIRE_PADDING_ABSENT && !channel->has_connected)
        protocol_flags_differ(conn, "the server does not fill its data. Give -q to both sides");
    if (settings->validate) {
        protocol_check_padding(conn, reply);
    } else if (padding == WIRE_PADDING_PATTERN) {
        log_warn("the server of %s has -q and this client has not: writes are filled for it, but "
                 "reads go unchecked",
                 conn->name);
        conn->fill = true;
    }
}

static void on_probe_reply(struct conn *conn, struct incoming *reply)
{
    struct io *io =
        reply->header.op == WIRE_READ_DONE ? io_take_reply(conn, reply->header.sn) : NULL;

    if (!io) {
        protocol_violation(conn, NULL, "unrequested reply",
                           "\"%s\" for sn %u, during the handshake", wire_op_name(reply->header.op),
                           reply->header.sn);
        return;
    }
    read_driver.take_reply(io, reply);
    if (reply->header.id >> WIRE_MARK_SHIFT == WIRE_MARK_ANSWER) {
        conn->peer_id = reply->header.id & INT32_MAX;
        conn->extended = true;
        protocol_check_length(conn, reply);
        protocol_check_padding(conn, reply);
    } else {
        compare_with_stock(conn, reply);
    }
    io_release(io);
}

static void on_setup_reply(struct conn *conn, const struct incoming *reply)
{
    const struct settings *settings = conn->worker->settings;
    struct wire_setup limits;

    if (!wire_decode_setup(reply->bytes, reply->length, &limits)) {
        protocol_violation(conn, NULL, "bad header", "the server's set-up fails its checksum");
        return;
    }
    if (settings->workload.sizes.max > limits.max_payload)
        protocol_flags_differ(conn, "-d goes above the server's --max-payload, %lu",
                              limits.max_payload);
    if (MIN(settings->window, settings->conn_window) > limits.window)
        protocol_flags_differ(conn, "-a is above the server's --max-window, %lu", limits.window);
    if (settings->control_size > limits.control_size)
        protocol_flags_differ(conn, "-r is above the %lu bytes that the server takes",
                              limits.control_size);
    conn->answers_pings = limits.version >= WIRE_VERSION_WITH_PINGS;
    finish(conn);
}

void client_handshake_on_reply(struct conn *conn, struct incoming *message)
{
    if (conn->extended && message->header.op == WIRE_SETUP_DONE)
        on_setup_reply(conn, message);
    else
        on_probe_reply(conn, message);
}
