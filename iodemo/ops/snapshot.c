#include "iodemo/ops/snapshot.h"

#include "common/base/clock.h"
#include "common/base/files.h"
#include "iodemo/ops/account.h"

#define OLDEST_SHOWN 4
#define ENDPOINTS_SHOWN 16 /* of idle connections, and as many of others; each takes pages */

static const char *const state_names[] = {[CONN_HANDSHAKE] = "in its handshake",
                                          [CONN_ESTABLISHED] = "established",
                                          [CONN_ENDING] = "ending",
                                          [CONN_DRAINING] = "closing"};

static json_t *describe_oldest(const struct conn *conn, uint64_t now)
{
    json_t *oldest = json_array();

    for (const struct io *io = TAILQ_FIRST(&conn->ios);
         io && json_array_size(oldest) < OLDEST_SHOWN; io = TAILQ_NEXT(io, link)) {
        if (!io->counted)
            continue;

        json_t *item = json_pack("{ss sI sI ss}", "op", op_kind_names[io->kind], "sn",
                                 (json_int_t)io->sn, "size", (json_int_t)io->size, "awaits",
                                 account_awaited(io) ? account_awaited(io) : "its buffer");

        field_set_number(item, "age", (double)(now - io->started) / 1e9);
        json_array_append_new(oldest, item);
    }
    return oldest;
}

static json_t *describe_endpoint(const struct conn *conn)
{
    struct memory_file file;

    ucp_ep_print_info(conn->ep, memory_file_open(&file));

    AUTO_FREE char *text = memory_file_close(&file);

    return text_to_json(text);
}

static void record_conn(const struct conn *conn, bool with_endpoint)
{
    log_record(RECORD_STATE,
               json_pack("{sI ss ss ss* sI sI so so*}", "conn", (json_int_t)conn->number, "peer",
                         conn->peer.text, "state", state_names[conn->state], "reason", conn->reason,
                         "in_flight", (json_int_t)conn->in_flight, "succeeded",
                         (json_int_t)tally_ops(&conn->done), "oldest",
                         describe_oldest(conn, clock_mono_ns()), "endpoint",
                         with_endpoint ? describe_endpoint(conn) : NULL));
}

void snapshot_record(const struct worker *worker)
{
    size_t count = 0, idle = 0, busy = 0;
    const struct conn *conn;

    TAILQ_FOREACH(conn, &worker->live, link) {
        size_t *shown = conn->in_flight ? &busy : &idle;

        record_conn(conn, conn->state == CONN_ESTABLISHED && (*shown)++ < ENDPOINTS_SHOWN);
        count++;
    }
    TAILQ_FOREACH(conn, &worker->draining, link) {
        record_conn(conn, false);
        count++;
    }
    log_record(RECORD_STATE, json_pack("{sI sI}", "connections", (json_int_t)count, "parked",
                                       (json_int_t)worker->parked));
}
