/* Stands in for UCP's functions, and shows the bug what passes. Callers must give callbacks. */
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "tests/shim/backlog.h"
#include "tests/shim/witness.h"

#define BREAK_SECONDS 0.15 /* less than TCP takes to send a lost packet again */
#define FLOW_SECONDS 0.3

struct endpoints shim_endpoints;

static bool any_closed;
static ucp_am_handler_param_t am_handler;
static ucp_ep_h am_sender; /* of the message that is being handled */

/* A request under way. */
struct call {
    ucp_request_param_t asked, passed;
    struct completion completion;
    ucp_ep_h ep;
    uint8_t *before;
    void *request; /* once it is withheld */
    LIST_ENTRY(call) link;
};

static LIST_HEAD(, call) withheld;

static struct endpoint *find_endpoint(ucp_ep_h ep)
{
    struct endpoint *endpoint;

    LIST_FOREACH(endpoint, &shim_endpoints, link) {
        if (endpoint->ep == ep)
            break;
    }
    return endpoint;
}

struct endpoint *shim_other_endpoint(const struct endpoint *endpoint)
{
    struct endpoint *other;

    LIST_FOREACH(other, &shim_endpoints, link) {
        if (other != endpoint && other->wired_up)
            break;
    }
    return other;
}

bool shim_is_flowing(const struct endpoint *endpoint)
{
    return endpoint->last_send - endpoint->busy_since >= FLOW_SECONDS &&
           clock_mono() - endpoint->last_send < BREAK_SECONDS;
}

static void note_send(const struct send *send)
{
    struct endpoint *endpoint = send->endpoint;
    double now = clock_mono();

    if (now - endpoint->last_send >= BREAK_SECONDS)
        endpoint->busy_since = now;
    endpoint->last_send = now;
    endpoint->sends++;
    shim_note_traffic();
    witness_note_send(send);
}

static bool wants_before(void)
{
    return shim_bug->wants_before && !shim_has_struck() && shim_has_begun();
}

static bool is_reported(const struct completion *completion)
{
    if (!completion->is_send)
        witness_see(completion->status, completion->data, completion->length);
    return !shim_bug->completion || !shim_bug->completion(completion);
}

static struct call *call_new(const ucp_request_param_t *param, struct completion completion)
{
    struct call *call = shim_copy(&(struct call){*param, *param, completion}, sizeof(*call));

    call->passed.op_attr_mask |= UCP_OP_ATTR_FIELD_USER_DATA;
    call->passed.user_data = call;
    if (!completion.is_send && wants_before())
        call->completion.before = call->before = shim_copy(completion.data, completion.length);
    return call;
}

static void call_free(struct call *call)
{
    free(call->before);
    free(call);
}

/* Only a request calls back. */
static ucs_status_ptr_t call_posted(struct call *call, ucs_status_ptr_t result)
{
    if (!UCS_PTR_IS_PTR(result))
        call_free(call);
    return result;
}

static bool call_ended(struct call *call, ucs_status_t status, size_t length)
{
    call->completion.status = status;
    if (status == UCS_OK)
        call->completion.length = length;
    return is_reported(&call->completion);
}

static void call_withhold(struct call *call, void *request)
{
    if (!shim_bug->gives_back) {
        call_free(call);
        return;
    }
    call->request = request;
    LIST_INSERT_HEAD(&withheld, call, link);
}

/* Only tag receives belong to no endpoint. */
static void call_give_back(struct call *call)
{
    const ucp_request_param_t *asked = &call->asked;

    LIST_REMOVE(call, link);
    if (call->completion.is_send)
        asked->cb.send(call->request, UCS_ERR_CANCELED, asked->user_data);
    else if (call->ep)
        asked->cb.recv_am(call->request, UCS_ERR_CANCELED, 0, asked->user_data);
    else
        asked->cb.recv(call->request, UCS_ERR_CANCELED, NULL, asked->user_data);
    call_free(call);
}

EXPORTED void ucp_request_cancel(ucp_worker_h worker, void *request)
{
    struct call *call;

    LIST_FOREACH(call, &withheld, link) {
        if (call->request == request && !call->ep) {
            call_give_back(call);
            return;
        }
    }
    REAL(ucp_request_cancel)(worker, request);
}

static void give_back_all(ucp_ep_h ep)
{
    for (struct call *call = LIST_FIRST(&withheld), *next; call; call = next) {
        next = LIST_NEXT(call, link);
        if (call->ep == ep)
            call_give_back(call);
    }
}

static void on_sent(void *request, ucs_status_t status, void *argument)
{
    struct call *call = argument;
    struct endpoint *endpoint = find_endpoint(call->ep);

    if (endpoint && status == UCS_OK)
        endpoint->wired_up = true;
    if (!call_ended(call, status, call->completion.length)) {
        call_withhold(call, request);
        return;
    }
    call->asked.cb.send(request, status, call->asked.user_data);
    call_free(call);
}

static ucs_status_ptr_t send_message(const struct send *send, const ucp_request_param_t *param)
{
    note_send(send);

    ucs_status_t refusal = shim_bug->refuse ? shim_bug->refuse(send) : UCS_OK;

    if (refusal != UCS_OK)
        return UCS_STATUS_PTR(refusal);
    if (shim_bug->send && shim_bug->send(send))
        return NULL;
    if (!TAILQ_EMPTY(&send->endpoint->backlog)) {
        backlog_add(send);
        return NULL;
    }

    struct call *call =
        call_new(param, (struct completion){send_path(send), true, .length = send->length});

    call->ep = send->endpoint->ep;
    call->passed.cb.send = on_sent;

    ucs_status_ptr_t result =
        send->is_am
            ? REAL(ucp_am_send_nbx)(call->ep, send->am_id, send->header, send->header_length,
                                    send->data, send->length, &call->passed)
            : REAL(ucp_tag_send_nbx)(call->ep, send->data, send->length, send->tag, &call->passed);

    send->endpoint->wired_up |= !result;
    return call_posted(call, result);
}

EXPORTED ucs_status_ptr_t ucp_tag_send_nbx(ucp_ep_h ep, const void *buffer, size_t count,
                                           ucp_tag_t tag, const ucp_request_param_t *param)
{
    return send_message(
        &(struct send){find_endpoint(ep), .tag = tag, .data = buffer, .length = count}, param);
}

EXPORTED ucs_status_ptr_t ucp_am_send_nbx(ucp_ep_h ep, unsigned id, const void *header,
                                          size_t header_length, const void *buffer, size_t count,
                                          const ucp_request_param_t *param)
{
    unsigned flags = param->op_attr_mask & UCP_OP_ATTR_FIELD_FLAGS ? param->flags : 0;

    return send_message(
        &(struct send){find_endpoint(ep), true, 0, id, flags, header, buffer, header_length, count},
        param);
}

static void on_tag_received(void *request, ucs_status_t status, const ucp_tag_recv_info_t *info,
                            void *argument)
{
    struct call *call = argument;

    if (!call_ended(call, status, status == UCS_OK ? info->length : 0)) {
        call_withhold(call, request);
        return;
    }
    call->asked.cb.recv(request, status, info, call->asked.user_data);
    call_free(call);
}

EXPORTED ucs_status_ptr_t ucp_tag_recv_nbx(ucp_worker_h worker, void *buffer, size_t count,
                                           ucp_tag_t tag, ucp_tag_t tag_mask,
                                           const ucp_request_param_t *param)
{
    struct call *call = call_new(param, (struct completion){"tag", .data = buffer, count});

    call->passed.cb.recv = on_tag_received;
    return call_posted(call,
                       REAL(ucp_tag_recv_nbx)(worker, buffer, count, tag, tag_mask, &call->passed));
}

static void on_am_fetched(void *request, ucs_status_t status, size_t length, void *argument)
{
    struct call *call = argument;

    if (!call_ended(call, status, length)) {
        call_withhold(call, request);
        return;
    }
    call->asked.cb.recv_am(request, status, length, call->asked.user_data);
    call_free(call);
}

EXPORTED ucs_status_ptr_t ucp_am_recv_data_nbx(ucp_worker_h worker, void *data_desc, void *buffer,
                                               size_t count, const ucp_request_param_t *param)
{
    struct call *call =
        call_new(param, (struct completion){"am-rendezvous", .data = buffer, count});

    call->ep = am_sender;
    call->passed.cb.recv_am = on_am_fetched;
    return call_posted(call,
                       REAL(ucp_am_recv_data_nbx)(worker, data_desc, buffer, count, &call->passed));
}

static ucs_status_t on_am(void *argument, const void *header, size_t header_length, void *data,
                          size_t length, const ucp_am_recv_param_t *param)
{
    /* Eager data arrives in a buffer of the library's, which still holds earlier messages. */
    static uint8_t reused[1 << 20];

    am_sender = param->reply_ep;
    witness_see(UCS_OK, header, header_length);
    if (!(param->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV)) {
        const uint8_t *before = wants_before() && length <= sizeof(reused) ? reused : NULL;

        if (!is_reported(&(struct completion){"am-eager", false, UCS_OK, data, length, before}))
            return UCS_OK;
        if (before && length)
            memcpy(reused, data, length);
    }
    return am_handler.cb(argument, header, header_length, data, length, param);
}

EXPORTED ucs_status_t ucp_worker_set_am_recv_handler(ucp_worker_h worker,
                                                     const ucp_am_handler_param_t *param)
{
    ucp_am_handler_param_t passed = am_handler = *param;

    passed.cb = on_am;
    return REAL(ucp_worker_set_am_recv_handler)(worker, &passed);
}

/* As in UCX, an endpoint's requests fail with it. */
static void on_failed(void *argument, ucp_ep_h ep, ucs_status_t status)
{
    const ucp_err_handler_t *asked = &((struct endpoint *)argument)->on_error;

    asked->cb(asked->arg, ep, status);
    give_back_all(ep);
}

EXPORTED ucs_status_t ucp_ep_create(ucp_worker_h worker, const ucp_ep_params_t *params,
                                    ucp_ep_h *ep_p)
{
    struct endpoint *endpoint =
        shim_copy(&(struct endpoint){.replacement = any_closed, .on_error = params->err_handler},
                  sizeof(*endpoint));
    ucp_ep_params_t passed = *params;

    passed.err_handler = (ucp_err_handler_t){.cb = on_failed, .arg = endpoint};

    ucs_status_t status = REAL(ucp_ep_create)(worker, &passed, ep_p);

    if (status != UCS_OK) {
        free(endpoint);
        return status;
    }
    endpoint->ep = *ep_p;
    TAILQ_INIT(&endpoint->backlog);
    LIST_INSERT_HEAD(&shim_endpoints, endpoint, link);
    if (shim_bug->created)
        shim_bug->created(endpoint);
    return UCS_OK;
}

static void on_closed_unseen(void *request, ucs_status_t status, void *argument)
{
    ucp_request_free(request);
}

EXPORTED ucs_status_ptr_t ucp_ep_close_nbx(ucp_ep_h ep, const ucp_request_param_t *param)
{
    static uint64_t endless_request;
    struct endpoint *endpoint = find_endpoint(ep);
    bool unseen = shim_bug->closing && shim_bug->closing(endpoint);
    ucp_request_param_t passed = *param;

    any_closed = true;
    backlog_drop(endpoint);
    give_back_all(ep);
    LIST_REMOVE(endpoint, link);
    free(endpoint->last);
    if (unseen)
        passed.cb.send = on_closed_unseen;

    ucs_status_ptr_t result = REAL(ucp_ep_close_nbx)(ep, &passed);

    free(endpoint);
    return unseen ? &endless_request : result;
}
