#include "tests/shim/backlog.h"

#include <stdlib.h>

#include "common/base/clock.h"

static size_t waiting;

struct parcel *backlog_add(const struct send *send)
{
    struct parcel *parcel = shim_copy(&(struct parcel){*send}, sizeof(*parcel));

    parcel->send.header = parcel->header = shim_copy(send->header, send->header_length);
    parcel->send.data = parcel->data = shim_copy(send->data, send->length);
    TAILQ_INSERT_TAIL(&send->endpoint->backlog, parcel, link);
    waiting++;
    return parcel;
}

static void free_parcel(struct parcel *parcel)
{
    free(parcel->header);
    free(parcel->data);
    free(parcel);
}

static void on_sent(void *request, ucs_status_t status, void *parcel)
{
    ucp_request_free(request);
    free_parcel(parcel);
}

static void post(struct parcel *parcel)
{
    const struct send *send = &parcel->send;
    ucp_request_param_t param = {
        .op_attr_mask =
            UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA | UCP_OP_ATTR_FIELD_FLAGS,
        .flags = send->am_flags,
        .cb.send = on_sent,
        .user_data = parcel,
    };
    ucp_ep_h ep = send->endpoint->ep;

    if (parcel->leaving)
        parcel->leaving(parcel);

    ucs_status_ptr_t result =
        send->is_am ? REAL(ucp_am_send_nbx)(ep, send->am_id, send->header, send->header_length,
                                            send->data, send->length, &param)
                    : REAL(ucp_tag_send_nbx)(ep, send->data, send->length, send->tag, &param);

    if (!UCS_PTR_IS_PTR(result))
        free_parcel(parcel);
}

unsigned backlog_flush(void)
{
    struct endpoint *endpoint;
    unsigned sent = 0;

    if (!waiting)
        return 0;
    LIST_FOREACH(endpoint, &shim_endpoints, link) {
        for (struct parcel *parcel = TAILQ_FIRST(&endpoint->backlog), *next;
             parcel && parcel->due <= clock_mono(); parcel = next, sent++) {
            next = TAILQ_NEXT(parcel, link);
            TAILQ_REMOVE(&endpoint->backlog, parcel, link);
            post(parcel);
        }
    }
    waiting -= sent;
    return sent;
}

bool backlog_is_empty(void)
{
    return !waiting;
}

void backlog_drop(struct endpoint *endpoint)
{
    for (struct parcel *parcel = TAILQ_FIRST(&endpoint->backlog), *next; parcel; parcel = next) {
        next = TAILQ_NEXT(parcel, link);
        free_parcel(parcel);
        waiting--;
    }
    TAILQ_INIT(&endpoint->backlog);
}
