/*
 * A client of a server on 127.0.0.1 that gets the protocol wrong.
 *
 *   confused_peer PORT tag|am MISTAKE
 *
 * It exits 0 once the server has dropped it, or dies of an alarm. With the mistake "none"
 * it reads a megabyte instead, and exits 0 if that is all zeros.
 */
#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>
#include <ucp/api/ucp.h>
#include <unistd.h>

#include "iodemo/verify/wire.h"

#define MEGABYTE (1 << 20)
#define FLOOD 20000
#define OWN_ID 7

static ucp_worker_h worker;
static ucp_ep_h ep;
static bool use_am, dropped;
static uint32_t server_id;
static uint8_t payload[2 * MEGABYTE], controls[FLOOD][WIRE_HEADER_SIZE];
static const ucp_request_param_t plain;

static void on_error(void *unused, ucp_ep_h failed, ucs_status_t status)
{
    dropped = true;
}

static void await(ucs_status_ptr_t request)
{
    while (UCS_PTR_IS_PTR(request) && ucp_request_check_status(request) == UCS_INPROGRESS)
        ucp_worker_progress(worker);
}

static void send_control(const void *message, size_t length, size_t payload_length)
{
    ucp_request_param_t reply = {UCP_OP_ATTR_FIELD_FLAGS, UCP_AM_SEND_FLAG_REPLY};

    if (use_am) {
        ucp_am_send_nbx(ep, WIRE_AM_ID, message, length, payload, payload_length, &reply);
        return;
    }
    ucp_tag_send_nbx(ep, message, length, wire_control_tag(server_id), &plain);
    if (payload_length)
        ucp_tag_send_nbx(ep, payload, payload_length, wire_data_tag(server_id, 0), &plain);
}

static void request(uint32_t sn, uint8_t op, uint64_t size, size_t payload_length)
{
    wire_encode(&(struct wire_header){OWN_ID, size, sn, op}, controls[sn]);
    send_control(controls[sn], WIRE_HEADER_SIZE, payload_length);
}

static ucs_status_t ignore(void *unused, const void *header, size_t header_length, void *data,
                           size_t length, const ucp_am_recv_param_t *param)
{
    /* A rendezvous is left open, so that the server keeps its buffer. */
    return param->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV ? UCS_INPROGRESS : UCS_OK;
}

static void connect_to(int port)
{
    struct sockaddr_in server = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    ucp_context_h context;
    size_t length;

    if (ucp_init(&(ucp_params_t){UCP_PARAM_FIELD_FEATURES,
                                 UCP_FEATURE_TAG | UCP_FEATURE_STREAM | UCP_FEATURE_AM},
                 NULL, &context) ||
        ucp_worker_create(context, &(ucp_worker_params_t){0}, &worker) ||
        ucp_worker_set_am_recv_handler(
            worker,
            &(ucp_am_handler_param_t){UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_CB,
                                      .cb = ignore}) ||
        ucp_ep_create(worker,
                      &(ucp_ep_params_t){
                          UCP_EP_PARAM_FIELD_FLAGS | UCP_EP_PARAM_FIELD_SOCK_ADDR |
                              UCP_EP_PARAM_FIELD_ERR_HANDLER | UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE,
                          .err_mode = UCP_ERR_HANDLING_MODE_PEER, .err_handler.cb = on_error,
                          .flags = UCP_EP_PARAMS_FLAGS_CLIENT_SERVER,
                          .sockaddr = {(struct sockaddr *)&server, sizeof(server)}},
                      &ep))
        _exit(2);
    if (use_am)
        return;
    await(ucp_stream_send_nbx(ep, &(uint32_t){OWN_ID}, 4, &plain));
    await(ucp_stream_recv_nbx(
        ep, &server_id, 4, &length,
        &(ucp_request_param_t){UCP_OP_ATTR_FIELD_FLAGS, UCP_STREAM_RECV_FLAG_WAITALL}));
}

static bool reads_zeros(void)
{
    memset(payload, 1, MEGABYTE);
    request(0, WIRE_READ, MEGABYTE, 0);
    await(
        ucp_tag_recv_nbx(worker, payload, MEGABYTE, wire_data_tag(OWN_ID, 0), UINT64_MAX, &plain));
    return !payload[0] && !memcmp(payload, payload + 1, MEGABYTE - 1);
}

/* A server takes the length of its replies from the first request. */
static void ask_for_long_replies(void)
{
    wire_encode(&(struct wire_header){OWN_ID, 1, 0, WIRE_READ}, payload);
    send_control(payload, WIRE_MAX_CONTROL, 0);
    await(ucp_tag_recv_nbx(worker, payload + MEGABYTE, 1, wire_data_tag(OWN_ID, 0), UINT64_MAX,
                           &plain));
    for (uint32_t sn = 1; sn < 50; sn++)
        request(sn, WIRE_READ, 1, 0);
}

static void make(const char *mistake)
{
    if (!strcmp(mistake, "none"))
        _exit(!reads_zeros());
    else if (!strcmp(mistake, "stub"))
        send_control(payload, 5, 0);
    else if (!strcmp(mistake, "long-control"))
        send_control(payload, WIRE_MAX_CONTROL + 1, 0);
    else if (!strcmp(mistake, "operation"))
        request(0, 200, 1, 0);
    else if (!strcmp(mistake, "reply"))
        request(0, WIRE_WRITE_DONE, 1, 0);
    else if (!strcmp(mistake, "empty"))
        request(0, WIRE_READ, 0, 0);
    else if (!strcmp(mistake, "huge"))
        request(0, WIRE_READ, UINT64_MAX, 0);
    else if (!strcmp(mistake, "less-data"))
        request(0, WIRE_WRITE, MEGABYTE, MEGABYTE / 2);
    else if (!strcmp(mistake, "more-data"))
        request(0, WIRE_WRITE, 100, MEGABYTE);
    else if (!strcmp(mistake, "no-data"))
        request(0, WIRE_WRITE, 100, 0);
    else if (!strcmp(mistake, "stray-data"))
        ucp_tag_send_nbx(ep, payload, 100, wire_data_tag(server_id, 9), &plain);
    else if (!strcmp(mistake, "stream"))
        ucp_stream_send_nbx(ep, payload, 100, &plain);
    else if (!strcmp(mistake, "long-replies"))
        ask_for_long_replies();
    else if (!strcmp(mistake, "flood") || !strcmp(mistake, "hoard"))
        for (uint32_t sn = 0; sn < FLOOD; sn++)
            request(sn, WIRE_READ, *mistake == 'f' ? 4096 : MEGABYTE, 0);
    else if (strcmp(mistake, "silence") != 0)
        _exit(2);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    alarm(60);
    use_am = !strcmp(argv[2], "am");
    connect_to((int)strtol(argv[1], NULL, 10));
    make(argv[3]);
    while (!dropped)
        ucp_worker_progress(worker);
    _exit(0);
}
