#include "iodemo/roles/channel_watch.h"

#include "common/base/random.h"
#include "iodemo/ops/account.h"
#include "iodemo/ops/api.h"

static void churn(struct channel *channel)
{
    int mode = channel->conn->worker->settings->churn_mode;

    if (mode == CHURN_FORCED ||
        (mode == CHURN_MIXED && random_next(&channel->set->churn_random) & 1))
        conn_close(channel->conn, CLOSE_CHURN);
    else
        channel_leave(channel, CLOSE_CHURN);
}

static void time_out(struct channel *channel)
{
    struct conn *conn = channel->conn;
    char text[CHANNEL_DESCRIPTION_SIZE];

    if (!channel->reported_timeout)
        log_demo("timeout waiting for %lu replies on %s", conn->in_flight,
                 channel_describe(conn, text));
    channel->reported_timeout = true;
    if (!conn->worker->settings->keep_on_timeout)
        conn_fail(conn, REASON_DEADLINE);
}

/*
 * At the end of the drain: whether the connection has been silent through all of it, and for longer
 * than large payloads or a slow link explain.
 */
static bool has_fallen_silent(const struct channel *channel, const struct worker *worker)
{
    uint64_t silence = worker->poller.now - channel->last_progress;

    return channel->lane.stalled && channel->last_progress < worker->stopped &&
           silence > 2 * channel->last_duration &&
           (double)silence / 1e9 > 2 * backlog_seconds(&channel->set->backlog);
}

/* The same for a connection that churn has left with no operations, between two lives. */
static bool server_has_fallen_silent(const struct channel *channel, const struct worker *worker)
{
    uint64_t last_answer = channel->server->last_answer;

    return last_answer < worker->stopped &&
           worker->poller.now - last_answer > channel->set->stall_ns + 2 * channel->last_duration;
}

static void watch_traffic(struct channel *channel, const struct worker *worker)
{
    const struct io *oldest = io_oldest(channel->conn);
    uint64_t now = worker->poller.now;

    if (channel->conn->in_flight)
        channel_check_stall(channel, now);
    if (oldest && now - oldest->started > channel->conn->timeout_ns) {
        time_out(channel);
    } else if (channel->state == CHANNEL_UP && now >= channel->due) {
        churn(channel);
    } else if (channel->state == CHANNEL_LEAVING &&
               worker_stopping_for(worker, WORKER_DRAIN_SHARE)) {
        channel->lost = has_fallen_silent(channel, worker);
        channel_say_goodbye(channel);
    } else {
        account_ping(channel->conn);
    }
}

static void time_out_handshake(const struct channel *channel, struct conn *conn)
{
    conn_fail_status(conn, NULL, UCS_ERR_TIMED_OUT);

    /* Once a server has answered, silence is the network's doing. */
    if (channel->has_connected || conn->extended)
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

void channel_tick(struct channel *channel)
{
    const struct worker *worker = &channel->set->loop->worker;
    struct conn *conn = channel->conn;
    uint64_t now = worker->poller.now;

    if (conn && !conn_is_live(conn))
        return;
    if (!conn) {
        if (channel->state == CHANNEL_DOWN && now >= channel->due)
            channel_enqueue(channel);
    } else if (channel->state == CHANNEL_CONNECTING) {
        if (worker_stopping_for(worker, WORKER_DRAIN_SHARE)) {
            if (channel->has_connected && server_has_fallen_silent(channel, worker))
                channel->lost = true;
            conn_close(conn, CLOSE_END_OF_RUN);
        } else if (now >= conn->deadline) {
            time_out_handshake(channel, conn);
        }
    } else if (channel->state == CHANNEL_CLOSING) {
        bool ending = worker_stopping_for(worker, WORKER_GOODBYE_SHARE);

        if (!worker->stopped)
            channel_check_stall(channel, now);
        if (ending && conn->leaving_for == CLOSE_CHURN && server_has_fallen_silent(channel, worker))
            channel->lost = true;
        if (ending || now >= conn->deadline)
            conn_close(conn, conn->leaving_for);
    } else {
        watch_traffic(channel, worker);
    }
}
