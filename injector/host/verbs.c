#include "injector/host/verbs.h"

#include <fcntl.h>
#include <infiniband/verbs.h>

#include "common/base/clock.h"
#include "injector/base/loop.h"

#define MOST_EVENTS 256

static const char *const event_names[] = {
    [IBV_EVENT_DEVICE_FATAL] = "IBV_EVENT_DEVICE_FATAL",
    [IBV_EVENT_PORT_ACTIVE] = "IBV_EVENT_PORT_ACTIVE",
    [IBV_EVENT_PORT_ERR] = "IBV_EVENT_PORT_ERR",
    [IBV_EVENT_LID_CHANGE] = "IBV_EVENT_LID_CHANGE",
    [IBV_EVENT_PKEY_CHANGE] = "IBV_EVENT_PKEY_CHANGE",
    [IBV_EVENT_SM_CHANGE] = "IBV_EVENT_SM_CHANGE",
    [IBV_EVENT_CLIENT_REREGISTER] = "IBV_EVENT_CLIENT_REREGISTER",
    [IBV_EVENT_GID_CHANGE] = "IBV_EVENT_GID_CHANGE",
};

static void add_event(struct verbs_watch *watch, const struct ibv_async_event *event)
{
    size_t type = event->event_type;

    if (type >= ARRAY_SIZE(event_names) || !event_names[type] ||
        (type != IBV_EVENT_DEVICE_FATAL && event->element.port_num != watch->port))
        return;
    if (type == IBV_EVENT_PORT_ERR || type == IBV_EVENT_PORT_ACTIVE)
        watch->down = type == IBV_EVENT_PORT_ERR;
    if (json_array_size(watch->events) < MOST_EVENTS)
        json_array_append_new(
            watch->events, json_pack("{s:f,s:s}", "t", clock_wall(), "event", event_names[type]));
}

static void on_event(struct ev_loop *loop, ev_io *watcher, int events)
{
    struct verbs_watch *watch = container_of(watcher, struct verbs_watch, watcher);
    struct ibv_async_event event;

    while (!ibv_get_async_event(watch->context, &event)) {
        add_event(watch, &event);
        ibv_ack_async_event(&event);
    }
    /* A device that was removed stays readable, and fails each read. */
    if (errno != EAGAIN)
        ev_io_stop(event_loop, &watch->watcher);
}

static struct ibv_context *open_device(const char *name)
{
    struct ibv_device **devices = ibv_get_device_list(NULL);
    struct ibv_context *context = NULL;
    int why = ENODEV;

    for (size_t i = 0; devices && devices[i] && !context; i++) {
        if (!strcmp(ibv_get_device_name(devices[i]), name)) {
            context = ibv_open_device(devices[i]);
            why = errno;
        }
    }
    if (devices)
        ibv_free_device_list(devices);
    errno = why;
    return context;
}

bool verbs_watch(struct verbs_watch *watch, const struct rdma_port *port, json_t *events,
                 struct error *error)
{
    struct ibv_context *context = open_device(port->device);

    if (!context)
        return error_set(error, "ibverbs cannot open %s: %s", port->device, strerror(errno));
    *watch = (struct verbs_watch){.context = context, .port = port->number, .events = events};
    fcntl(context->async_fd, F_SETFL, fcntl(context->async_fd, F_GETFL) | O_NONBLOCK);
    ev_io_init(&watch->watcher, on_event, context->async_fd, EV_READ);
    ev_io_start(event_loop, &watch->watcher);
    return true;
}

void verbs_close(struct verbs_watch *watch)
{
    if (!watch->context)
        return;
    ev_io_stop(event_loop, &watch->watcher);
    ibv_close_device(watch->context);
}
