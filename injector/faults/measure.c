#include "injector/faults/measure.h"

#include "common/records/fields.h"
#include "injector/faults/traffic.h"

static json_t *read_counters(const struct target *target)
{
    json_t *counters = json_object();

    for (size_t i = 0; target->ports[i]; i++)
        rdma_add_error_counters(target->ports[i], counters);
    return counters;
}

void measure_watch(struct target *target)
{
    struct error error;

    for (size_t i = 0; target->ports[i]; i++) {
        if (!verbs_watch(&target->watches[i], target->ports[i], target->port_events, &error))
            complain("%s; its state is read from sysfs, and no port events are recorded",
                     error.text);
    }
    traffic_sample(target, TRAFFIC_QUIET);
}

static void record_traffic(const struct measurement *measurement, enum traffic_moment moment)
{
    traffic_sample(measurement->target, moment);
    traffic_record(measurement->target, moment, measurement->record);
}

/* A bond of separate ports has several. */
static void name_ports(const struct target *target, json_t *record)
{
    AUTO_STRLIST names = {0};

    for (size_t i = 0; target->ports[i]; i++)
        strlist_add(&names, target->ports[i]->name);
    if (names.count)
        field_set_text(record, "rdma_port", names.items[0]);
    if (names.count > 1)
        json_object_set_new(record, "rdma_ports", texts_to_json(names.items));
}

void measure_start(struct measurement *measurement, struct target *target, json_t *record)
{
    *measurement =
        (struct measurement){.target = target, .record = record, .counters = read_counters(target)};
    gids_take(&measurement->gids, target);
    name_ports(target, record);
    json_array_clear(target->port_events);
    record_traffic(measurement, TRAFFIC_STARTED);
}

void measure_confirmed(struct measurement *measurement)
{
    measurement->confirmed = true;
    record_traffic(measurement, TRAFFIC_CONFIRMED);
}

void measure_reverting(struct measurement *measurement)
{
    if (measurement->confirmed)
        record_traffic(measurement, TRAFFIC_REVERTING);
}

bool measure_has_gids(const struct measurement *measurement, struct error *error)
{
    return !measurement->target || gids_are_back(&measurement->gids, error);
}

bool measure_has_settled(const struct measurement *measurement)
{
    const struct target *target = measurement->target;

    for (size_t i = 0; target && target->ports[i]; i++) {
        if (target->watches[i].down)
            return false;
    }
    return true;
}

static void add_port_changes(const struct measurement *before)
{
    const struct target *target = before->target;
    json_auto_t *counters = read_counters(target), *gids = gids_changes(&before->gids);
    json_t *changes = json_object(), *value;
    const char *name;

    json_object_foreach(counters, name, value) {
        json_int_t change = json_integer_value(value) - field_integer(before->counters, name);

        if (change > 0)
            json_object_set_new(changes, name, json_integer(change));
    }
    json_object_set_new(before->record, "counters", changes);
    if (gids)
        json_object_set(before->record, "gids", gids);
    if (target->watches[0].context)
        json_object_set_new(before->record, "port_events", json_copy(target->port_events));
}

void measure_finish(struct measurement *measurement)
{
    if (!measurement->target)
        return;
    if (measurement->target->ports[0])
        add_port_changes(measurement);
    traffic_sample(measurement->target, TRAFFIC_QUIET);
    json_decref(measurement->counters);
    gids_free(&measurement->gids);
}
