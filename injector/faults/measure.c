#include "injector/faults/measure.h"

#include "common/base/clock.h"
#include "common/records/fields.h"

static struct traffic_sample take_sample(const struct target *target)
{
    struct traffic_sample sample = {0};
    struct link link;

    if (!target || target->process.pid || link_read(target->link.index, &link))
        return sample;
    sample.time = clock_mono();
    sample.interface = link.traffic;
    for (size_t i = 0; target->ports[i]; i++)
        rdma_add_traffic(target->ports[i], &sample.ports);
    return sample;
}

/* Some drivers zero their counters with the link. */
static json_int_t rise(uint64_t from, uint64_t to)
{
    return (json_int_t)(to < from ? 0 : to - from);
}

#define RISE(field)                                                                                \
    (rise(from->interface.field, to.interface.field) + rise(from->ports.field, to.ports.field))

static void add_traffic(struct measurement *measurement, const char *key,
                        const struct traffic_sample *from)
{
    struct traffic_sample to = take_sample(measurement->target);

    if (!from->time || !to.time)
        return;

    json_auto_t *fields =
        json_pack("{s:{s:{s:f,s:I,s:I,s:I,s:I}}}", "traffic", key, "seconds",
                  round((to.time - from->time) * 1e6) / 1e6, "rx_bytes", RISE(rx_bytes), "tx_bytes",
                  RISE(tx_bytes), "rx_packets", RISE(rx_packets), "tx_packets", RISE(tx_packets));

    json_object_update_recursive(measurement->record, fields);
}

static json_t *read_counters(const struct target *target)
{
    json_t *counters = json_object();

    for (size_t i = 0; target->ports[i]; i++)
        rdma_add_error_counters(target->ports[i], counters);
    return counters;
}

static json_t *read_gids(const struct target *target)
{
    json_t *all = json_array();

    for (size_t i = 0; target->ports[i]; i++) {
        json_auto_t *gids = rdma_gids(target->ports[i]);

        json_array_extend(all, gids);
    }
    return all;
}

/* The items of one array that the other lacks. */
static json_t *difference(const json_t *these, const json_t *others)
{
    json_t *missing = json_array();

    FOR_EACH_ITEM(item, these) {
        size_t at = 0;

        while (at < json_array_size(others) && !json_equal(item, json_array_get(others, at)))
            at++;
        if (at == json_array_size(others))
            json_array_append(missing, item);
    }
    return missing;
}

void measure_watch(struct target *target)
{
    struct error error;

    for (size_t i = 0; target->ports[i]; i++) {
        if (!verbs_watch(&target->watches[i], target->ports[i], target->port_events, &error))
            complain("%s; its state is read from sysfs, and no port events are recorded",
                     error.text);
    }
    target->quiet = take_sample(target);
}

void measure_start(struct measurement *measurement, struct target *target, json_t *record)
{
    *measurement = (struct measurement){.target = target,
                                        .record = record,
                                        .counters = read_counters(target),
                                        .gids = read_gids(target)};
    if (target->ports[0])
        field_set_text(record, "rdma_port", target->ports[0]->name);
    json_array_clear(target->port_events);
    add_traffic(measurement, "before", &target->quiet);
}

void measure_confirmed(struct measurement *measurement)
{
    measurement->confirmed = take_sample(measurement->target);
}

void measure_reverting(struct measurement *measurement)
{
    add_traffic(measurement, "during", &measurement->confirmed);
}

bool measure_has_settled(const struct measurement *measurement)
{
    const struct target *target = measurement->target;

    if (!target)
        return true;
    for (size_t i = 0; target->ports[i]; i++) {
        if (target->watches[i].down)
            return false;
    }

    json_auto_t *now = read_gids(target), *missing = difference(measurement->gids, now);

    return !json_array_size(missing);
}

static void add_port_changes(const struct measurement *before)
{
    const struct target *target = before->target;
    json_auto_t *counters = read_counters(target), *gids = read_gids(target);
    json_t *changes = json_object(), *value;
    const char *name;

    json_object_foreach(counters, name, value) {
        json_int_t change = rise(field_integer(before->counters, name), json_integer_value(value));

        if (change)
            json_object_set_new(changes, name, json_integer(change));
    }
    json_object_set_new(before->record, "counters", changes);
    if (!json_equal(gids, before->gids))
        json_object_set_new(before->record, "gids",
                            json_pack("{s:o,s:o}", "added", difference(gids, before->gids),
                                      "removed", difference(before->gids, gids)));
    if (target->watches[0].context)
        json_object_set_new(before->record, "port_events", json_copy(target->port_events));
}

void measure_finish(struct measurement *measurement)
{
    if (!measurement->target)
        return;
    if (measurement->target->ports[0])
        add_port_changes(measurement);
    measurement->target->quiet = take_sample(measurement->target);
    json_decref(measurement->counters);
    json_decref(measurement->gids);
}
