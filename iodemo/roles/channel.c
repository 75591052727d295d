#include <stdio.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/random.h"
#include "common/options/units.h"
#include "iodemo/ops/inbox.h"
#include "iodemo/process/log.h"
#include "iodemo/roles/client.h"

#define MOST_CONNECTING 64 /* to one server, whose backlog and whose time are limited */
#define FEW_OPERATIONS 100

static void record(const struct slot *slot, const char *event, json_t *fields)
{
    conn_record(slot->target->spec->address.text, slot->index, event, fields);
}

static double wall_time_of(uint64_t mono_ns)
{
    return clock_wall() - (double)(clock_mono_ns() - mono_ns) / 1e9;
}

static void on_greeted(struct conn *conn)
{
    struct client *client = client_of(conn->engine);
    struct slot *slot = slot_of(conn);
    json_t *fields = conn_establish(conn);
    double lifetime =
        conn->engine->settings->churn * (0.5 + random_fraction(&client->churn_random));

    log_demo("Connected to server [%lu] %s after %lu attempts", slot->index, conn->peer.text,
             slot->attempts);
    json_object_set_new(fields, "attempts", json_integer((json_int_t)slot->attempts));
    record(slot, "connected", fields);
    slot->state = SLOT_UP;
    slot->attempts = 0;
    slot->lost = slot->reported_timeout = false;
    slot->last_progress = conn->engine->worker.now;
    slot->due = slot->last_progress + seconds_to_ns(lifetime);
    slot->target->last_answer = slot->last_progress;
    slot->target->connecting--;
    client->may_connect = true;
    dispatch_set_open(&client->dispatch, &slot->lane, true);
    if (conn->engine->stopped)
        slot_leave(client, slot, "end of run");
}

static void connect_slot(struct client *client, struct slot *slot)
{
    struct conn *conn = conn_new(&client->engine, &slot->target->spec->address);

    conn->number = slot->index;
    slot->conn = conn;
    slot->state = SLOT_CONNECTING;
    slot->attempts++;
    slot->submitted[0] = slot->submitted[1] = 0;
    slot->target->connecting++;
    slot->greeting.done = on_greeted;
    conn->greeting = &slot->greeting;
    conn_dial(conn, settings_source(client->engine.settings, slot->index));
}

void slot_connect_queued(struct client *client)
{
    /* UCX pairs endpoints made from worker addresses by their order. */
    unsigned most = client->engine.settings->wireup == WIREUP_ADDRESS ? 1 : MOST_CONNECTING;

    client->may_connect = false;
    for (size_t i = 0; i < client->engine.settings->server_count && !client->engine.stopped; i++) {
        struct target *target = &client->targets[i];

        for (struct slot *slot;
             target->connecting < most && (slot = TAILQ_FIRST(&target->queued));) {
            TAILQ_REMOVE(&target->queued, slot, link);
            connect_slot(client, slot);
        }
    }
}

static void enqueue(struct client *client, struct slot *slot)
{
    slot->state = SLOT_QUEUED;
    TAILQ_INSERT_TAIL(&slot->target->queued, slot, link);
    client->may_connect = true;
}

static const char *describe(const struct slot *slot, char *text, size_t size)
{
    const struct conn *conn = slot->conn;

    snprintf(text, size, "%s read %lu/%lu write %lu/%lu", conn->name, conn->done.ops[1],
             slot->submitted[1], conn->done.ops[0], slot->submitted[0]);
    return text;
}

static void on_attempt_failed(struct client *client, struct slot *slot, const char *reason)
{
    struct engine *engine = &client->engine;
    const struct settings *settings = engine->settings;
    char limit[24] = "";

    if (settings->retries != UNITS_ENDLESS)
        snprintf(limit, sizeof(limit), "/%lu", settings->retries);
    log_demo("Connect to server [%lu] %s failed (retry %lu%s)", slot->index,
             slot->target->spec->address.text, slot->attempts, limit);
    record(slot, "connect_failed",
           json_pack("{ss sI}", "reason", reason, "attempts", (json_int_t)slot->attempts));
    if (slot->attempts >= settings->retries)
        engine_stop(engine, "connection retries exceeded", EXIT_FAIL);
    else if (!engine->stopped && TAILQ_EMPTY(&engine->live) && TAILQ_EMPTY(&engine->ending))
        log_demo("All remote servers are down, reconnecting in %g seconds",
                 settings->retry_interval);
}

void slot_on_ended(struct conn *conn)
{
    struct client *client = client_of(conn->engine);
    struct slot *slot = slot_of(conn);
    bool at_end = !strcmp(conn->reason, "end of run");
    char text[256];

    log_demo("disconnecting %s due to \"%s\"", describe(slot, text, sizeof(text)),
             at_end ? "End of the Client run" : conn->reason);
    slot->target->connecting -= slot->state == SLOT_CONNECTING;
    slot->conn = NULL;
    slot->state = SLOT_DOWN;
    slot->moving = false;
    slot->lost |= !conn->deliberate;
    slot->due = conn->engine->worker.now + seconds_to_ns(conn->engine->settings->retry_interval);
    client->may_connect = true;
    dispatch_dropped(&client->dispatch, &slot->lane);

    if (conn->was_established && conn->deliberate)
        record(slot, "closed", json_pack("{ss}", "reason", conn->reason));
    else if (conn->was_established)
        record(slot, "failed",
               json_pack("{ss sf}", "reason", conn->reason, "since",
                         wall_time_of(slot->last_progress)));
    else if (!conn->deliberate)
        on_attempt_failed(client, slot, conn->reason);

    /* Stock's server aborts on a payload above its -d, and waits for ever for other chunks. */
    if (conn->was_established && !conn->deliberate && !conn->extended &&
        tally_ops(&slot->done) < FEW_OPERATIONS)
        log_demo("hint: this server is stock, and failed early. Stock's -k, and its largest -d, "
                 "must match this side's");

    /* At once, unless the server has left or has never served this connection. */
    if (conn->deliberate ? !strcmp(conn->reason, "churn") : tally_ops(&conn->done) > 0)
        enqueue(client, slot);
}

static void stall(struct client *client, struct slot *slot)
{
    slot->moving = false;
    dispatch_stalled(&client->dispatch, &slot->lane);
    record(slot, "stalled", json_pack("{sf}", "since", wall_time_of(slot->last_progress)));
}

void slot_resumed(struct client *client, struct slot *slot)
{
    /* No tick has seen the stall if this process itself was held up. */
    if (!slot->lane.stalled && client->engine.worker.now - slot->last_progress > client->stall_ns)
        stall(client, slot);
    slot->moving = true;
    slot->reported_timeout = false;
    record(slot, "moving", NULL);
}

static void part(struct client *client, struct slot *slot)
{
    /* A duplicate among the last replies would otherwise be thrown away with the connection. */
    if (client->engine.inbox)
        inbox_sweep(client->engine.inbox);
    conn_close(slot->conn, slot->leaving_for);
}

void slot_on_goodbye_done(struct client *client, struct slot *slot)
{
    slot->target->last_answer = client->engine.worker.now;
    part(client, slot);
}

void slot_say_goodbye(struct client *client, struct slot *slot)
{
    struct engine *engine = &client->engine;
    struct conn *conn = slot->conn;

    slot->state = SLOT_PARTING;
    if (!conn->extended) {
        part(client, slot);
        return;
    }
    conn->farewell = slot->leaving_for;
    conn->deadline = engine->worker.now + seconds_to_ns(engine->settings->connect_timeout);
    io_send_notice(conn, WIRE_GOODBYE);
}

void slot_leave(struct client *client, struct slot *slot, const char *reason)
{
    if (slot->state != SLOT_UP)
        return;
    slot->state = SLOT_LEAVING;
    slot->leaving_for = reason;
    dispatch_set_open(&client->dispatch, &slot->lane, false);
    if (!slot->conn->in_flight)
        slot_say_goodbye(client, slot);
}

static void churn(struct client *client, struct slot *slot)
{
    int mode = client->engine.settings->churn_mode;

    if (mode == CHURN_FORCED || (mode == CHURN_MIXED && random_next(&client->churn_random) & 1))
        conn_close(slot->conn, "churn");
    else
        slot_leave(client, slot, "churn");
}

static void time_out(struct slot *slot)
{
    struct conn *conn = slot->conn;
    char text[256];

    if (!slot->reported_timeout)
        log_demo("timeout waiting for %lu replies on %s", conn->in_flight,
                 describe(slot, text, sizeof(text)));
    slot->reported_timeout = true;
    if (!conn->engine->settings->keep_on_timeout)
        conn_fail(conn, "timeout for replies");
}

/*
 * At the end of the drain: whether the connection has been silent through all of it, and for longer
 * than large payloads or a slow link explain.
 */
static bool has_fallen_silent(const struct client *client, const struct slot *slot)
{
    return slot->lane.stalled && slot->last_progress < client->engine.stopped &&
           client->engine.worker.now - slot->last_progress > 2 * slot->last_duration;
}

/* The same for a connection that churn has left with no operations, between two lives. */
static bool server_has_fallen_silent(const struct client *client, const struct slot *slot)
{
    uint64_t last_answer = slot->target->last_answer;

    return last_answer < client->engine.stopped &&
           client->engine.worker.now - last_answer > client->stall_ns + 2 * slot->last_duration;
}

static void watch_traffic(struct client *client, struct slot *slot)
{
    struct engine *engine = &client->engine;
    const struct io *oldest = io_oldest(slot->conn);
    uint64_t now = engine->worker.now;

    if (slot->conn->in_flight && !slot->lane.stalled &&
        now - slot->last_progress > client->stall_ns)
        stall(client, slot);
    if (oldest && now - oldest->started > slot->conn->timeout_ns) {
        time_out(slot);
    } else if (slot->state == SLOT_UP && now >= slot->due) {
        churn(client, slot);
    } else if (slot->state == SLOT_LEAVING && engine_stopping_for(engine, ENGINE_DRAIN_SHARE)) {
        slot->lost = has_fallen_silent(client, slot);
        slot_say_goodbye(client, slot);
    }
}

void slot_tick(struct client *client, struct slot *slot)
{
    struct engine *engine = &client->engine;
    struct conn *conn = slot->conn;
    uint64_t now = engine->worker.now;

    if (conn && !conn_is_live(conn))
        return;
    if (!conn) {
        if (slot->state == SLOT_DOWN && now >= slot->due)
            enqueue(client, slot);
    } else if (slot->state == SLOT_CONNECTING) {
        if (engine_stopping_for(engine, ENGINE_DRAIN_SHARE)) {
            slot->lost |= slot->last_progress && server_has_fallen_silent(client, slot);
            conn_close(conn, "end of run");
        } else if (now >= conn->deadline) {
            conn_fail_status(conn, NULL, UCS_ERR_TIMED_OUT);
            greeting_explain_timeout(conn);
        }
    } else if (slot->state == SLOT_PARTING) {
        bool ending = engine_stopping_for(engine, ENGINE_GOODBYE_SHARE);

        if (ending && !strcmp(slot->leaving_for, "churn"))
            slot->lost |= server_has_fallen_silent(client, slot);
        if (ending || now >= conn->deadline)
            conn_close(conn, slot->leaving_for);
    } else {
        watch_traffic(client, slot);
    }
}
