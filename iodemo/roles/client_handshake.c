#include "iodemo/roles/client_handshake.h"

#include <sys/param.h>

#include "iodemo/memory/corruption.h"
#include "iodemo/ops/api.h"
#include "iodemo/process/log.h"

static void finish(struct conn *conn)
{
    conn->validate = conn->worker->settings->validate;
    conn->handshake->succeeded_before = true;
    conn->handshake->done(conn);
}

static void send_setup(struct conn *conn)
{
    const struct settings *settings = conn->worker->settings;
    bool endless = settings->keep_on_timeout || conn->timeout_ns == FOREVER_NS;
    struct io *io = io_new(conn, NULL);

    io_set_control(io, conn->id, WIRE_SETUP, 0, WIRE_SETUP_SIZE);
    wire_encode_setup(&(struct wire_setup){WIRE_VERSION, settings->validate, settings->chunk,
                                           settings->control_size, settings->workload.sizes.max,
                                           MIN(settings->window, settings->conn_window),
                                           endless ? 0 : conn->timeout_ns / 1000000 + 1},
                      io->control);
    io_send(io);
    io_release(io);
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
    struct io *io = io_new(conn, on_probe_done);

    io->is_read = true;
    io->size = 1;
    io->client_id = conn->id;
    io_set_control(io, conn->id | (uint64_t)WIRE_MARK_PROBE << WIRE_MARK_SHIFT, WIRE_READ, 1,
                   conn->control_size);
    io_expect_reply(io);
    io_send(io);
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
        corruption_or_flags(conn, "the server uses tag matching. Give -A to both sides or neither");
    conn->peer_id = id & INT32_MAX;
    send_probe(conn);
}

static void compare_with_stock(struct conn *conn, const struct incoming *reply)
{
    const struct settings *settings = conn->worker->settings;
    struct client_handshake *handshake = conn->handshake;
    enum wire_padding padding = wire_sniff_padding(&reply->header, reply->bytes, reply->length);

    if (reply->length != conn->control_size)
        corruption_or_flags(conn,
                            "the server's control messages have %zu bytes, and ours %lu. Give both "
                            "sides the same -r",
                            reply->length, conn->control_size);
    if (settings->validate && padding == WIRE_PADDING_ABSENT && !handshake->succeeded_before)
        corruption_or_flags(conn, "the server does not fill its data. Give -q to both sides");
    if (settings->validate) {
        size_t wrong = wire_check_padding(&reply->header, reply->bytes, reply->length);

        if (wrong < reply->length - WIRE_HEADER_SIZE)
            corruption_in_padding(conn, reply, wrong);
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
        corruption_of_protocol(conn, NULL, "unrequested reply",
                               "\"%s\" for sn %u, during the greeting",
                               wire_op_name(reply->header.op), reply->header.sn);
        return;
    }
    conn->api->receive(io, reply);
    if (reply->header.id >> WIRE_MARK_SHIFT == WIRE_MARK_ANSWER) {
        conn->peer_id = reply->header.id & INT32_MAX;
        conn->extended = true;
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
        corruption_of_protocol(conn, NULL, "bad header", "the server's set-up fails its checksum");
        return;
    }
    if (settings->workload.sizes.max > limits.max_payload)
        corruption_or_flags(conn, "-d goes above the server's --max-payload, %lu",
                            limits.max_payload);
    if (MIN(settings->window, settings->conn_window) > limits.window)
        corruption_or_flags(conn, "-a is above the server's --max-window, %lu", limits.window);
    if (settings->control_size > limits.control_size)
        corruption_or_flags(conn, "-r is above the %lu bytes that the server takes",
                            limits.control_size);
    finish(conn);
}

void client_handshake_on_reply(struct conn *conn, struct incoming *message)
{
    if (conn->extended && message->header.op == WIRE_SETUP_DONE)
        on_setup_reply(conn, message);
    else
        on_probe_reply(conn, message);
}

void client_handshake_explain_timeout(const struct conn *conn)
{
    /* Once a server has answered, silence is the network's doing. */
    if (conn->handshake->succeeded_before || conn->extended)
        return;
    if (conn->peer_id)
        log_demo("hint: %s sent its id but does not answer. If it is stock, give both sides the "
                 "same -r",
                 conn->peer.text);
    else if (conn->api == &api_tag)
        log_demo("hint: if %s is reachable and is stock, it may have -A. Give -A to both sides or "
                 "neither",
                 conn->peer.text);
}
