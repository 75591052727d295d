#include "iodemo/ops/inbox.h"

#include <sys/mman.h>

#include "iodemo/ops/api.h"
#include "iodemo/process/usage.h"

/*
 * Few, since UCX compares each arriving message with every wildcard receive, and one is posted
 * again as soon as it completes. The sweep adds more if messages ever have to wait.
 */
#define RECEIVES 2
#define MOST_ADDED 64 /* by one sweep */
#define CANCEL_POLLS 32
#define STAGGERS 12
#define STAGGER 320 /* between the receives' offsets in a page, to spread them over the cache */
#define AREA_SIZE (WIRE_MAX_CONTROL + STAGGERS * STAGGER)
#define REORDER_NS 1000000000 /* how long a request may lag behind a later one */

struct control_receive {
    struct inbox *inbox;
    void *request; /* NULL when it is not posted, and until the call has returned */
    ucs_status_t status;
    ucp_tag_recv_info_t info;
    SLIST_ENTRY(control_receive) link;
    uint8_t *area, *bytes; /* room for the longest message, of which only the used pages exist */
};

struct inbox {
    struct worker *worker;
    size_t count;
    SLIST_HEAD(, control_receive) receives;
    uint64_t discarding; /* messages */
    char nowhere;        /* what they are received into */
    bool cancelled;
    ucp_tag_t stray; /* the oldest unexpected message at the last sweep, and since when */
    uint64_t stray_since;
};

static void deliver(struct control_receive *receive)
{
    struct inbox *inbox = receive->inbox;
    struct conn *conn = conn_by_id(inbox->worker, wire_tag_id(receive->info.sender_tag));

    if (!conn)
        return;
    if (receive->status == UCS_ERR_MESSAGE_TRUNCATED)
        conn_refuse(conn, "a control message above %d bytes", WIRE_MAX_CONTROL);
    else if (receive->status != UCS_OK)
        conn_fail_status(conn, "ucp_tag_recv_nbx", receive->status);
    else if (conn->api != &api_tag)
        conn_refuse(conn, "a tag message on a connection that has not asked for tag matching");
    else
        protocol_deliver(
            conn, &(struct incoming){.bytes = receive->bytes, .length = receive->info.length});
}

static void post(struct control_receive *receive);

static void on_received(void *request, ucs_status_t status, const ucp_tag_recv_info_t *info,
                        void *argument)
{
    struct control_receive *receive = argument;

    receive->status = status;
    receive->info = status == UCS_ERR_CANCELED ? (ucp_tag_recv_info_t){0} : *info;
    if (receive->request) {
        ucp_request_free(request);
        receive->request = NULL;
        deliver(receive);
        post(receive);
    }
}

/* A loop, since a backlog of messages completes each receive before its call has returned. */
static void post(struct control_receive *receive)
{
    struct inbox *inbox = receive->inbox;
    const ucp_request_param_t param = {
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
                        UCP_OP_ATTR_FIELD_MEMORY_TYPE | UCP_OP_ATTR_FLAG_NO_IMM_CMPL,
        .cb.recv = on_received,
        .user_data = receive,
        .memory_type = UCS_MEMORY_TYPE_HOST,
    };

    while (!inbox->cancelled) {
        receive->status = UCS_INPROGRESS;

        ucs_status_ptr_t result =
            ucp_tag_recv_nbx(inbox->worker->poller.ucp, receive->bytes, WIRE_MAX_CONTROL,
                             WIRE_CONTROL_BIT, WIRE_CONTROL_BIT, &param);

        if (!UCS_PTR_IS_PTR(result)) {
            log_error("cannot post a receive: %s", ucs_status_string(UCS_PTR_STATUS(result)));
            process_abort(inbox->worker->process, STATUS_UCX_FAILED, EXIT_FAIL);
        }
        if (receive->status == UCS_INPROGRESS) {
            receive->request = result;
            return;
        }
        ucp_request_free(result);
        deliver(receive);
    }
}

static void add_receive(struct inbox *inbox)
{
    struct control_receive *receive = xcalloc(1, sizeof(*receive));

    receive->inbox = inbox;
    receive->area =
        mmap(NULL, AREA_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (receive->area == MAP_FAILED)
        die(EXIT_USAGE, "out of memory");
    madvise(receive->area, AREA_SIZE, MADV_NOHUGEPAGE);
    receive->bytes = receive->area + inbox->count++ % STAGGERS * STAGGER;
    SLIST_INSERT_HEAD(&inbox->receives, receive, link);
    post(receive);
}

struct inbox *inbox_open(struct worker *worker)
{
    struct inbox *inbox = xcalloc(1, sizeof(*inbox));

    inbox->worker = worker;
    for (int i = 0; i < RECEIVES; i++)
        add_receive(inbox);
    return inbox;
}

static void on_discarded(void *request, ucs_status_t status, const ucp_tag_recv_info_t *info,
                         void *inbox)
{
    ((struct inbox *)inbox)->discarding--;
    ucp_request_free(request);
}

/* Receiving into no room at all frees a message without fetching it. */
static void discard(struct inbox *inbox, ucp_tag_t tag, ucp_tag_t mask)
{
    ucp_worker_h ucp = inbox->worker->poller.ucp;
    const ucp_request_param_t param = {
        .op_attr_mask =
            UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA | UCP_OP_ATTR_FLAG_NO_IMM_CMPL,
        .cb.recv = on_discarded,
        .user_data = inbox,
    };
    ucp_tag_recv_info_t info;

    for (ucp_tag_message_h message; (message = ucp_tag_probe_nb(ucp, tag, mask, 1, &info));) {
        inbox->discarding++;
        if (!UCS_PTR_IS_PTR(ucp_tag_msg_recv_nbx(ucp, &inbox->nowhere, 0, message, &param)))
            inbox->discarding--;
    }
}

void inbox_discard_for(struct inbox *inbox, uint32_t conn_id)
{
    discard(inbox, wire_data_tag(conn_id, 0), WIRE_ID_BITS);
}

static void report_surplus(struct conn *conn, const ucp_tag_recv_info_t *info)
{
    if (settings_is_client(conn->worker->settings))
        protocol_violation(conn, NULL, "unrequested reply",
                           "%zu bytes for sn %u, which is not outstanding: a duplicate, or "
                           "never asked for",
                           info->length, (uint32_t)info->sender_tag);
    else
        protocol_violation(conn, NULL, "duplicate data",
                           "%zu more bytes for sn %u, which has been served", info->length,
                           (uint32_t)info->sender_tag);
}

/*
 * A client posts its receives before it asks, so it never has data ahead of them. A server has,
 * while a write's control message is still on its way, or is lost.
 */
static bool is_surplus(const struct conn *conn, uint32_t sn)
{
    return settings_is_client(conn->worker->settings) ||
           (conn->extended && tag_was_awaited(conn, sn));
}

void inbox_check_ended(struct conn *conn)
{
    ucp_tag_recv_info_t info;

    if (conn->was_established &&
        ucp_tag_probe_nb(conn->worker->poller.ucp, wire_data_tag(conn->id, 0),
                         WIRE_CONTROL_BIT | WIRE_ID_BITS, 0, &info) &&
        is_surplus(conn, (uint32_t)info.sender_tag))
        report_surplus(conn, &info);
}

/* For a write too old to be remembered. Had its request been lost, the client would ping for it. */
static bool seems_served(const struct conn *conn, uint32_t sn, uint64_t waited)
{
    return conn->extended && tally_ops(&conn->done) && waited > REORDER_NS &&
           (int32_t)(sn - conn->newest_sn) <= 0 && sn != conn->overdue_sn;
}

static void check_stray(struct inbox *inbox, struct conn *conn, const ucp_tag_recv_info_t *info)
{
    const struct settings *settings = inbox->worker->settings;
    uint64_t now = inbox->worker->poller.now;
    uint32_t sn = (uint32_t)info->sender_tag;

    if (info->sender_tag != inbox->stray) {
        inbox->stray = info->sender_tag;
        inbox->stray_since = now;
    }

    uint64_t waited = now - inbox->stray_since;

    if (is_surplus(conn, sn) || seems_served(conn, sn, waited))
        report_surplus(conn, info);
    else if (waited > conn->timeout_ns ||
             (waited && usage_resident_bytes() > settings->max_memory + inbox->worker->pool.bytes))
        conn_refuse(conn, "data for sn %u, which no request has announced", sn);
}

void inbox_sweep(struct inbox *inbox)
{
    ucp_tag_recv_info_t info;

    for (int added = 0; ucp_tag_probe_nb(inbox->worker->poller.ucp, 0, 0, 0, &info);) {
        struct conn *conn = conn_by_id(inbox->worker, wire_tag_id(info.sender_tag));

        if (!conn) {
            inbox_discard_for(inbox, wire_tag_id(info.sender_tag));
        } else if (info.sender_tag & WIRE_CONTROL_BIT) {
            /* Every receive is taken up by a message that has stopped half-way. */
            if (added++ == MOST_ADDED)
                return;
            add_receive(inbox);
        } else {
            check_stray(inbox, conn, &info);
            return;
        }
    }
    inbox->stray = 0;
}

void inbox_cancel(struct inbox *inbox)
{
    struct control_receive *receive;

    inbox->cancelled = true;
    SLIST_FOREACH(receive, &inbox->receives, link) {
        if (receive->request)
            ucp_request_cancel(inbox->worker->poller.ucp, receive->request);
    }
    /* A receive that the NIC holds comes back through progress. */
    for (int i = 0; i < CANCEL_POLLS && inbox_stuck(inbox); i++)
        ucp_worker_progress(inbox->worker->poller.ucp);
    discard(inbox, 0, 0);
}

uint64_t inbox_stuck(const struct inbox *inbox)
{
    uint64_t count = inbox->discarding;
    const struct control_receive *receive;

    SLIST_FOREACH(receive, &inbox->receives, link) {
        if (inbox->cancelled && receive->request)
            count++;
    }
    return count;
}

void inbox_free(struct inbox *inbox)
{
    for (struct control_receive *receive; inbox && (receive = SLIST_FIRST(&inbox->receives));) {
        SLIST_REMOVE_HEAD(&inbox->receives, link);
        munmap(receive->area, AREA_SIZE);
        free(receive);
    }
    free(inbox);
}
