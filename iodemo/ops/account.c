#include "iodemo/ops/account.h"

#include "iodemo/ops/transfer.h"

#define OVERTAKEN_NS 1000000000
#define FOR_GOOD_NS 5000000000 /* after that, so that a long -t does not put the finding off */
/* A rendezvous takes three or four round trips, and a pipelined one may take one for each piece. */
#define LAPS_FOR_ANY 8
#define BYTES_FOR_A_LAP 65536
/* A server's operations end without a round trip, so a client's whole window can pass in each. */
#define LAPS_FOR_A_PLACE_IN_THE_WINDOW 4

static void end_lap(struct conn *conn, uint64_t lap)
{
    if (lap == conn->laps)
        conn->laps++;
}

static bool is_lapped(const struct io *io)
{
    const struct conn *conn = io->conn;

    return conn->laps - io->lap > LAPS_FOR_ANY + io->size / BYTES_FOR_A_LAP +
                                      LAPS_FOR_A_PLACE_IN_THE_WINDOW * conn->client_window;
}

static struct io *oldest_operation(const struct conn *conn)
{
    struct io *io = TAILQ_FIRST(&conn->ios);

    while (io && !io->counted)
        io = TAILQ_NEXT(io, link);
    return io;
}

static double age_of(const struct io *io)
{
    return (double)(io->conn->worker->poller.now - io->started) / 1e9;
}

/* `certain`: neither a slow link nor a fault on some other lane can explain it. */
static void report(const struct io *io, const char *waits_for, bool certain, const char *evidence)
{
    struct conn *conn = io->conn;
    AUTO_FREE char *what =
        xasprintf("%s sn %u of %lu bytes has waited %.1f s for %s, %s", op_kind_names[io->kind],
                  io->sn, io->size, age_of(io), waits_for, evidence);

    if (certain)
        log_error("lost completion on %s: %s", conn->name, what);
    else
        log_demo("overtaken on %s: %s", conn->name, what);
    conn_record(conn, CONN_EVENT_OVERTAKEN,
                json_pack("{ss sI sI sf sI sI sb ss}", "op", op_kind_names[io->kind], "sn",
                          (json_int_t)io->sn, "size", (json_int_t)io->size, "waited", age_of(io),
                          "laps", (json_int_t)(conn->laps - io->lap), "bytes_in_flight",
                          (json_int_t)conn->bytes_in_flight, "certain", certain, "message", what));
}

const char *account_awaited(const struct io *io)
{
    if (!LIST_EMPTY(&io->transfers))
        return LIST_FIRST(&io->transfers)->type->call;
    if (io->failed_call)
        return io->failed_call;
    return io->awaiting_reply ? "its reply" : NULL;
}

void account_start(struct io *io)
{
    struct conn *conn = io->conn;
    struct stats *stats = &conn->worker->stats;

    io->counted = true;
    io->lap = conn->laps;
    conn->in_flight++;
    conn->bytes_in_flight += io->size;
    stats->submitted++;
    ledger_line(&conn->ledger, io->kind, io->size)->submitted++;
    ledger_line(&stats->ledger, io->kind, io->size)->submitted++;
    if (conn->worker->settings->verbose)
        log_line(conn->name, "%s sn %u size %lu", op_kind_names[io->kind], io->sn, io->size);
}

static void overtake(struct io *oldest, const struct io *later)
{
    struct conn *conn = later->conn;

    /* One of the same kind and no smaller takes the same lanes, so no fault holds up just one. */
    if (!oldest->overtaken && later->started > oldest->started + OVERTAKEN_NS &&
        later->kind == oldest->kind && later->size >= oldest->size && !oldest->payload_failed)
        oldest->overtaken = conn->worker->poller.now;
    if (oldest->overtaken && later->started > oldest->overtaken + FOR_GOOD_NS &&
        !conn->reported_loss && account_awaited(oldest)) {
        report(oldest, account_awaited(oldest), true, "while later ones have completed");
        conn->reported_loss = true;
    }
}

void account_success(struct io *io)
{
    struct conn *conn = io->conn;
    struct stats *stats = &conn->worker->stats;
    struct io *oldest = oldest_operation(conn);

    if (oldest != io)
        overtake(oldest, io);
    end_lap(conn, io->lap);
    io->counted = false;
    conn->cleared = oldest->started;
    conn->in_flight--;
    conn->bytes_in_flight -= io->size;
    tally_add(&conn->done, io->kind, io->size);
    tally_add(&stats->done, io->kind, io->size);
    ledger_line(&conn->ledger, io->kind, io->size)->succeeded++;
    ledger_line(&stats->ledger, io->kind, io->size)->succeeded++;
}

void account_ping(struct conn *conn)
{
    const struct io *oldest = oldest_operation(conn);

    if (!conn->answers_pings || conn->pinging || conn->said_goodbye || !oldest ||
        age_of(oldest) <= conn->worker->settings->stall_time)
        return;
    if (is_lapped(oldest) && conn->overdue_sn == oldest->sn)
        return;
    conn->overdue_sn = oldest->sn;
    conn->pinging = true;
    conn->ping_lap = conn->laps;
    io_send_notice(conn, WIRE_PING, oldest->sn);
}

void account_on_pong(struct conn *conn)
{
    conn->pinging = false;
    end_lap(conn, conn->ping_lap);
    account_ping(conn);
}

static void add_in_flight(struct ledger *ledger, const struct conn *conn)
{
    const struct io *io;

    TAILQ_FOREACH(io, &conn->ios, link) {
        if (io->counted) {
            struct ledger_line *line = ledger_line(ledger, io->kind, io->size);

            line->in_flight++;
            line->oldest = fmax(line->oldest, age_of(io));
        }
    }
}

void account_end_interval(struct worker *worker)
{
    const struct conn *conn;

    TAILQ_FOREACH(conn, &worker->live, link)
        add_in_flight(&worker->stats.ledger, conn);
}

void account_close(struct conn *conn)
{
    const struct io *io = oldest_operation(conn);

    add_in_flight(&conn->ledger, conn);
    if (!io || !account_awaited(io) || conn->reported_loss)
        return;

    /* A goodbye comes after all that the client's side had to send for its operations. */
    bool passed = is_lapped(io) || conn->client_has_all;
    bool certain = io->overtaken || (passed && conn->keeps_order);

    if (certain || (passed && age_of(io) > OVERTAKEN_NS / 1e9))
        report(io, account_awaited(io), certain,
               conn->client_has_all ? "though the client has completed it"
                                    : "while later ones have completed");
    conn->reported_loss = certain;
}

/* UCX is known to keep a tag receive that was half done. A close ends all other requests. */
static const struct transfer *owed_transfer(const struct io *io)
{
    const struct transfer *transfer = LIST_FIRST(&io->transfers);

    while (transfer && transfer->type->callback == TRANSFER_TAG_RECEIVE)
        transfer = LIST_NEXT(transfer, link);
    return transfer;
}

const struct io *account_unreturned(const struct conn *conn)
{
    const struct io *io;

    TAILQ_FOREACH(io, &conn->ios, link) {
        if (io->counted && owed_transfer(io) && !conn->reported_loss)
            break;
    }
    return io;
}

void account_report_unreturned(const struct io *io)
{
    report(io, owed_transfer(io)->type->call, true, "though its endpoint has been closed");
}
