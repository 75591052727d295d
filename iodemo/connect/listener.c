#include "iodemo/connect/listener.h"

#include "common/base/clock.h"
#include "common/options/units.h"
#include "iodemo/connect/address_exchange.h"
#include "iodemo/process/usage.h"

static bool has_room(struct listener *listener, const struct address *client)
{
    struct worker *worker = listener->worker;
    uint64_t count = worker->by_id.count + 1;
    const char *limit = NULL;

    if (count > worker->settings->max_connections)
        limit = "--max-connections";
    else if (usage_descriptors_for(count) > worker->process->descriptors)
        limit = "'ulimit -n'";
    if (limit && !listener->full)
        log_error("refusing %s and others: %lu connections are all that %s allows", client->text,
                  count - 1, limit);
    listener->full = limit;
    return !limit;
}

static void on_request(ucp_conn_request_h request, void *argument)
{
    struct listener *listener = argument;
    ucp_conn_request_attr_t attr = {UCP_CONN_REQUEST_ATTR_FIELD_CLIENT_ADDR |
                                    UCP_CONN_REQUEST_ATTR_FIELD_CLIENT_ID};
    struct address client = {.text = "unknown"};
    char id[40] = "";

    if (ucp_conn_request_query(request, &attr) == UCS_OK)
        address_set(&client, &attr.client_address);
    if (listener->worker->stopped || !has_room(listener, &client)) {
        ucp_listener_reject(listener->worker->listener, request);
        return;
    }
    if (attr.client_id)
        snprintf(id, sizeof(id), " client_id %lu", attr.client_id);
    log_ucx("got new connection request %p from client %s%s", (void *)request, client.text, id);
    conn_open(
        conn_new(listener->worker, &client),
        &(ucp_ep_params_t){.field_mask = UCP_EP_PARAM_FIELD_CONN_REQUEST, .conn_request = request});
}

static void on_exchange_request(struct ev_loop *loop, ev_io *watcher, int events)
{
    struct listener *listener = container_of(watcher, struct listener, exchange);
    struct sockaddr_storage peer = {0};
    socklen_t length = sizeof(peer);
    int fd = accept4(watcher->fd, (struct sockaddr *)&peer, &length, SOCK_NONBLOCK | SOCK_CLOEXEC);
    struct address client;

    if (fd < 0)
        return;
    address_set(&client, &peer);
    if (!has_room(listener, &client)) {
        close(fd);
        return;
    }
    log_ucx("got new connection request %p from client %s", (void *)watcher, client.text);
    listener->worker->poller.now = clock_mono_ns();
    address_exchange_accept(conn_new(listener->worker, &client), fd);
}

static ucs_status_t listen_for_exchanges(struct listener *listener)
{
    const struct address *address = &listener->worker->settings->listen;
    int fd = address_new_socket(address);

    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
        bind(fd, address_socket(address), address->length) || listen(fd, SOMAXCONN)) {
        ucs_status_t status = errno == EADDRINUSE ? UCS_ERR_BUSY : UCS_ERR_INVALID_ADDR;

        close(fd);
        return status;
    }
    ev_io_init(&listener->exchange, on_exchange_request, fd, EV_READ);
    ev_io_start(listener->worker->ev, &listener->exchange);
    return UCS_OK;
}

static ucs_status_t listen_through_ucx(struct listener *listener)
{
    const struct address *address = &listener->worker->settings->listen;
    ucp_listener_params_t params = {
        .field_mask = UCP_LISTENER_PARAM_FIELD_SOCK_ADDR | UCP_LISTENER_PARAM_FIELD_CONN_HANDLER,
        .sockaddr = {address_socket(address), address->length},
        .conn_handler = {.cb = on_request, .arg = listener},
    };

    return ucp_listener_create(listener->worker->poller.ucp, &params, &listener->worker->listener);
}

bool listener_tick(struct listener *listener)
{
    struct worker *worker = listener->worker;
    const struct settings *settings = worker->settings;

    if (listener->listening || worker->stopped || worker->poller.now < listener->next_attempt)
        return true;

    ucs_status_t status = settings->wireup == WIREUP_ADDRESS ? listen_for_exchanges(listener)
                                                             : listen_through_ucx(listener);

    if (status == UCS_OK) {
        listener->listening = true;
        log_ucx("started listener %p on %s", (void *)listener, settings->listen.text);
        log_record(RECORD_LISTEN, json_pack("{ss}", "address", settings->listen.text));
        return true;
    }
    log_ucx("ucp_listener_create() failed: %s", ucs_status_string(status));

    /* A port that is in use may come free. An address that is not this host's will not. */
    if (++listener->failures >= settings->retries ||
        (status != UCS_ERR_BUSY && settings->retries == UNITS_ENDLESS))
        return false;
    log_demo("restarting listener on %s in %g seconds (retry %lu)", settings->listen.text,
             settings->retry_interval, listener->failures);
    listener->next_attempt = worker->poller.now + seconds_to_ns(settings->retry_interval);
    return true;
}

void listener_stop(struct listener *listener)
{
    if (ev_is_active(&listener->exchange)) {
        ev_io_stop(listener->worker->ev, &listener->exchange);
        close(listener->exchange.fd);
    } else if (!listener->listening && listener->failures) {
        log_error("cannot listen on %s", listener->worker->settings->listen.text);
        process_fail(listener->worker->process);
    }
}
