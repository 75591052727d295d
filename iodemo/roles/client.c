#include "iodemo/roles/client.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "iodemo/memory/corruption.h"
#include "iodemo/ops/api.h"
#include "iodemo/process/log.h"

/* From this size, starting an operation takes time worth a clock read. */
#define SLOW_TO_START 8192

static void on_completed(struct io *io)
{
    struct conn *conn = io->conn;
    struct engine *engine = conn->engine;
    struct client *client = client_of(engine);
    struct slot *slot = slot_of(conn);
    uint64_t now = engine->worker.now = clock_mono_ns(), latency = now - io->intended;

    io_note_success(io);
    conn->in_flight--;
    conn->done.ops[io->is_read]++;
    tally_add(&slot->done, io->is_read, io->size);
    tally_add(&engine->stats.total.done, io->is_read, io->size);
    histogram_add(&engine->stats.latency[io->is_read], latency);
    slot->latency_sum[io->is_read] += latency;
    slot->latency_max[io->is_read] = MAX(slot->latency_max[io->is_read], latency);

    if (!slot->moving || now - slot->last_progress > client->stall_ns)
        slot_resumed(client, slot);
    slot->last_progress = slot->target->last_answer = now;
    slot->last_duration = now - io->started;
    dispatch_completed(&client->dispatch, &slot->lane);
    if (slot->state == SLOT_LEAVING && !conn->in_flight)
        slot_say_goodbye(client, slot);
}

static void start_operation(struct client *client, struct slot *slot, uint64_t intended)
{
    struct engine *engine = &client->engine;
    struct operation operation = workload_next(&client->workload);
    enum wire_op op = operation.is_read ? WIRE_READ : WIRE_WRITE;
    struct conn *conn = slot->conn;
    struct io *io = io_new(conn, on_completed);

    io->is_read = operation.is_read;
    io->size = operation.size;
    io->sn = ++client->last_sn;
    io->client_id = conn->id;
    io->intended = intended;
    if (!conn->in_flight++)
        slot->last_progress = engine->worker.now;
    slot->submitted[io->is_read]++;
    engine->stats.total.submitted++;
    dispatch_started(&client->dispatch, &slot->lane);
    if (engine->settings->verbose)
        log_line(conn->name, "%s sn %u size %lu", wire_op_name(op), io->sn, io->size);

    io_set_control(io, conn->id, op, io->size, conn->control_size);
    io_expect_reply(io);
    io_send(io);
    io_release(io);
    if (operation.size >= SLOW_TO_START)
        engine->worker.now = clock_mono_ns();
}

/* Fills the windows. An operation that fails is made up for, so -i counts successes. */
static uint64_t step(struct engine *engine)
{
    struct client *client = client_of(engine);
    const struct settings *settings = engine->settings;
    const struct counters *total = &engine->stats.total;

    if (client->may_connect)
        slot_connect_queued(client);
    if (tally_ops(&total->done) >= settings->iterations)
        engine_stop(engine, "OK", EXIT_PASS);

    for (struct dispatch_lane *lane; (lane = dispatch_next(&client->dispatch)) &&
                                     total->submitted - total->failed < settings->iterations;) {
        struct slot *slot = container_of(lane, struct slot, lane);
        uint64_t intended = engine->worker.now;

        if (!conn_is_live(slot->conn))
            break;
        if (settings->workload.rate > 0) {
            if (!client->schedule_start)
                client->schedule_start = intended;
            intended = client->schedule_start + (uint64_t)client->schedule_offset;
            if (intended > engine->worker.now)
                return intended;
            client->schedule_offset += workload_gap(&client->workload);
        }
        start_operation(client, slot, intended);
    }
    return FOREVER_NS;
}

static void on_reply(struct conn *conn, struct incoming *reply)
{
    const struct wire_header *header = &reply->header;
    struct io *io = io_take_reply(conn, header->sn);

    if (!io) {
        corruption_of_protocol(conn, NULL, "unrequested reply",
                               "\"%s\" for sn %u, which is not outstanding: a duplicate, or never "
                               "asked for",
                               wire_op_name(header->op), header->sn);
        return;
    }
    if (header->op != (io->is_read ? WIRE_READ_DONE : WIRE_WRITE_DONE) ||
        header->size != (io->is_read && conn->api == &api_tag ? 0 : io->size))
        corruption_of_protocol(conn, io, "bad reply", "the reply is \"%s\" for %lu bytes",
                               wire_op_name(header->op), header->size);
    if (io->is_read)
        conn->api->receive(io, reply);
    io_release(io);
}

static void on_message(struct conn *conn, struct incoming *message)
{
    struct slot *slot = slot_of(conn);
    unsigned op = message->header.op;

    /* Active messages have no order, so a notice may overtake the end of the greeting. */
    if (conn->extended && op == WIRE_LEAVING && conn->state == CONN_GREETING)
        conn_close(conn, "goodbye");
    else if (conn->extended && op == WIRE_LEAVING)
        slot_leave(client_of(conn->engine), slot, "goodbye");
    else if (conn->state == CONN_GREETING)
        greeting_on_reply(conn, message);
    else if (conn->farewell && op == WIRE_GOODBYE_DONE)
        slot_on_goodbye_done(client_of(conn->engine), slot);
    else
        on_reply(conn, message);
}

static void tick(struct engine *engine)
{
    struct client *client = client_of(engine);

    for (size_t i = 0; i < engine->settings->connection_count; i++)
        slot_tick(client, &client->slots[i]);
}

static void on_stop(struct engine *engine)
{
    struct client *client = client_of(engine);

    for (size_t i = 0; i < engine->settings->connection_count; i++)
        slot_leave(client, &client->slots[i], "end of run");
}

/* Says why the run was no success, if it was not. */
static bool has_succeeded(const struct client *client)
{
    const struct settings *settings = client->engine.settings;
    bool succeeded = tally_ops(&client->engine.stats.total.done);

    if (!succeeded)
        log_error("no operation has completed");
    for (size_t i = 0; i < settings->server_count; i++) {
        const struct target *target = &client->targets[i];
        unsigned lost = 0;

        for (unsigned j = 0; j < target->spec->connections; j++)
            lost += target->slots[j].lost;
        if (!target->last_answer)
            log_error("server %s was never reached", target->spec->address.text);
        else if (lost)
            log_error("server %s is lost at the end of the run (%u of %u connections)",
                      target->spec->address.text, lost, target->spec->connections);
        succeeded &= target->last_answer && !lost;
    }
    return succeeded;
}

static void lay_out(struct client *client, const struct settings *settings)
{
    size_t index = 0;

    client->workload = workload_start(&settings->workload, settings->seed.value);
    client->churn_random = settings->seed.value;
    client->stall_ns = seconds_to_ns(settings->stall_time);
    client->targets = xcalloc(settings->server_count, sizeof(*client->targets));
    client->slots = xcalloc(settings->connection_count, sizeof(*client->slots));
    dispatch_init(&client->dispatch, settings->window, settings->conn_window);
    for (size_t i = 0; i < settings->server_count; i++) {
        struct target *target = &client->targets[i];

        *target = (struct target){.spec = &settings->servers[i], .slots = &client->slots[index]};
        dispatch_init_group(&target->group);
        TAILQ_INIT(&target->queued);
        for (unsigned j = 0; j < target->spec->connections; j++, index++)
            client->slots[index] = (struct slot){{&target->group}, target, .index = index};
    }
}

int client_run(const struct settings *settings)
{
    static const struct role_ops role = {
        .name = "Client",
        .tick_seconds = 0.05,
        .on_endpoint = greeting_start,
        .on_stream_id = greeting_on_stream_id,
        .on_message = on_message,
        .on_ended = slot_on_ended,
        .step = step,
        .tick = tick,
        .on_stop = on_stop,
        .report = client_report,
    };
    static struct client client;
    uint64_t in_flight = MIN(settings->window, settings->conn_window * settings->connection_count);

    if (buffer_capacity_for(settings->workload.sizes.max) > settings->max_memory / in_flight)
        die(EXIT_USAGE,
            "-w (--window) operations of the largest -d need more than --max-memory, "
            "%lu MiB",
            settings->max_memory >> 20);
    lay_out(&client, settings);
    engine_open(&client.engine, settings, &role);
    engine_run(&client.engine);
    if (!has_succeeded(&client))
        client.engine.code = EXIT_FAIL;

    int code = engine_finish(&client.engine);

    free(client.targets);
    free(client.slots);
    return code;
}
