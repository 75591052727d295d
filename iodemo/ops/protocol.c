#include "iodemo/ops/protocol.h"

void protocol_violation(struct conn *conn, const struct io *io, const char *kind,
                        const char *format, ...)
{
    struct corruption_site site = io_site(conn, io);
    char detail[512];

    FORMAT_INTO(detail, format);
    if (settings_is_client(conn->worker->settings) || (conn->extended && conn->validate))
        corruption_report(&site, kind, detail);

    /* Unlike a refusal, this is told of a connection that has just ended too. */
    log_error("dropping %s: %s: %s", conn->name, kind, detail);
    conn_fail(conn, CONN_REFUSED);
}

void protocol_flags_differ(struct conn *conn, const char *format, ...)
{
    char detail[512];

    FORMAT_INTO(detail, format);
    conn_refuse(conn, "%s", detail);
    if (settings_is_client(conn->worker->settings))
        process_abort(conn->worker->process, STATUS_FLAGS_DIFFER, EXIT_USAGE);
}

void protocol_wrong_length(struct io *io, size_t expected, size_t length)
{
    struct conn *conn = io->conn;
    char actual[24] = "more";

    io->payload_failed = true;
    if (!conn_is_live(conn))
        return;
    if (length != PROTOCOL_TOO_LONG)
        snprintf(actual, sizeof(actual), "%zu", length);
    if (conn->extended || io->size <= conn->longest_received)
        protocol_violation(conn, io, "short transfer", "expected %zu bytes and received %s",
                           expected, actual);
    else
        protocol_flags_differ(
            conn,
            "expected %zu bytes of a payload of %lu and received %s. Stock's -k, and "
            "its largest -d, must match this side's; if they do, UCX cut it short",
            expected, io->size, actual);
}

void protocol_check_padding(const struct conn *conn, const struct incoming *message)
{
    size_t size = message->length - WIRE_HEADER_SIZE;
    size_t wrong = wire_check_padding(&message->header, message->bytes, message->length);

    if (wrong == size)
        return;

    struct corruption_site site = io_site(conn, NULL);
    struct memory_job check = {.action = MEMORY_CHECK,
                               .data = (char *)message->bytes + WIRE_HEADER_SIZE,
                               .size = size,
                               .pattern = wire_padding_pattern(&message->header),
                               .first_wrong = wrong};

    site.op = "control message padding";
    site.sn = message->header.sn;
    site.size = size;
    corruption_explain(&site, "wrong bytes", &check, &memory_host);
}

bool protocol_check_length(struct conn *conn, const struct incoming *message)
{
    if (message->length != conn->control_size)
        protocol_violation(conn, NULL, "short transfer", "a control message of %zu bytes, not %lu",
                           message->length, conn->control_size);
    return message->length == conn->control_size;
}

static void on_broken_seal(struct conn *conn, const struct wire_header *header)
{
    if (header->id == wire_sealed_id((uint32_t)header->id, header))
        protocol_violation(
            conn, NULL, "misdelivered message",
            "\"%s\" for sn %u belongs to another connection: it is from id %u, not %u",
            wire_op_name(header->op), header->sn, (uint32_t)header->id, conn->peer_id);
    else
        protocol_violation(conn, NULL, "bad header",
                           "a control message fails its checksum: id 0x%016lx size %lu sn %u "
                           "operation %u, from connection id %u",
                           header->id, header->size, header->sn, header->op, conn->peer_id);
}

void protocol_deliver(struct conn *conn, struct incoming *message)
{
    const struct wire_header *header = &message->header;

    if (!wire_decode(message->bytes, message->length, &message->header)) {
        protocol_violation(conn, NULL, "short transfer", "a control message of %zu bytes",
                           message->length);
        return;
    }
    if (conn->extended && header->id != wire_sealed_id(conn->peer_id, header)) {
        on_broken_seal(conn, header);
        return;
    }
    if (wire_is_padded(header->op) && conn->validate)
        protocol_check_padding(conn, message);
    if (wire_is_padded(header->op) && conn->extended && conn->was_established &&
        !protocol_check_length(conn, message))
        return;
    conn->worker->handlers->on_message(conn, message);
}
