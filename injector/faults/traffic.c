#include "injector/faults/traffic.h"

#include "common/base/clock.h"
#include "common/records/fields.h"
#include "injector/host/wire_counters.h"

/* Adds what bypasses the kernel. False if that cannot be told. */
static bool add_hardware(const struct target *target, struct traffic_sample *sample)
{
    for (size_t i = 0; target->ports[i]; i++) {
        const struct rdma_port *port = target->ports[i];
        const struct link *own = rdma_interface(port, &target->host->links);

        /* A bond that is one port counts for all its members together. */
        if (!port->software && own && own->index == target->link.master)
            return wire_counters_read(target->name, &sample->interface);
        rdma_add_traffic(port, &sample->ports);
    }
    return true;
}

void traffic_sample(struct target *target, enum traffic_moment moment)
{
    struct traffic_sample *sample = &target->samples[moment];
    struct link link;

    *sample = (struct traffic_sample){0};
    if (target->process.pid || link_read(target->link.index, &link))
        return;
    sample->ready = link.state == LINK_READY;
    sample->interface = link.traffic;
    if (add_hardware(target, sample))
        sample->time = clock_mono();
    for (struct target **member = target->members; *member; member++)
        traffic_sample(*member, moment);
}

/* Some drivers zero their counters with the link. */
static json_int_t rise(uint64_t from, uint64_t to)
{
    return (json_int_t)(to < from ? 0 : to - from);
}

static void add_amount(json_t *period, const char *key, json_int_t amount)
{
    json_object_set_new(period, key, json_integer(field_integer(period, key) + amount));
}

#define ADD_RISE(field)                                                                            \
    add_amount(period, #field,                                                                     \
               rise(from->interface.field, to->interface.field) +                                  \
                   rise(from->ports.field, to->ports.field))

/* The sum over the targets, from one moment to the next. NULL if a sample is missing. */
static json_t *count(const struct target *const *targets, enum traffic_moment start)
{
    json_auto_t *period = json_object();

    for (; *targets; targets++) {
        const struct traffic_sample *from = &(*targets)->samples[start], *to = from + 1;

        if (!from->time || !to->time)
            return NULL;
        field_set_number(period, "seconds", round((to->time - from->time) * 1e6) / 1e6);
        ADD_RISE(rx_bytes);
        ADD_RISE(tx_bytes);
        ADD_RISE(rx_packets);
        ADD_RISE(tx_packets);
    }
    return json_incref(period);
}

void traffic_record(const struct target *target, enum traffic_moment latest, json_t *record)
{
    if (target->process.pid)
        return;

    AUTO_FREE const struct target **cut = xcalloc(target->host->links.count + 1, sizeof(void *));
    AUTO_STRLIST names = {0};
    bool survives = false;

    for (struct target **member = target->members; *member; member++) {
        if ((*member)->samples[latest].ready) {
            survives = true;
        } else if ((*member)->samples[TRAFFIC_STARTED].ready) {
            cut[names.count] = *member;
            strlist_add(&names, (*member)->name);
        }
    }
    if (names.count)
        json_object_set_new(record, "members", texts_to_json(names.items));

    const struct target *whole[] = {target, NULL};
    const struct target *const *counted = names.count && survives ? cut : whole;
    json_auto_t *traffic =
        json_pack("{s:o*,s:o*}", "before", count(counted, TRAFFIC_QUIET), "during",
                  latest == TRAFFIC_REVERTING ? count(counted, TRAFFIC_CONFIRMED) : NULL);

    json_object_del(record, "traffic");
    if (json_object_size(traffic))
        json_object_set(record, "traffic", traffic);
}
