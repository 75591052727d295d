#include "injector/faults/measure.h"

#include <math.h>

#include "common/base/clock.h"

static struct traffic_sample take_sample(const struct target *target)
{
    struct traffic_sample sample = {0};
    struct link link;

    if (link_read(target->link.index, &link))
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

static void add_traffic(struct evidence *evidence, const char *key,
                        const struct traffic_sample *from)
{
    struct traffic_sample to = take_sample(evidence->target);

    if (!from->time || !to.time)
        return;

    json_t *fields =
        json_pack("{s:{s:{s:f,s:I,s:I,s:I,s:I}}}", "traffic", key, "seconds",
                  round((to.time - from->time) * 1e6) / 1e6, "rx_bytes", RISE(rx_bytes), "tx_bytes",
                  RISE(tx_bytes), "rx_packets", RISE(rx_packets), "tx_packets", RISE(tx_packets));

    json_object_update_recursive(evidence->record, fields);
    json_decref(fields);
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
        json_t *gids = rdma_gids(target->ports[i]);

        json_array_extend(all, gids);
        json_decref(gids);
    }
    return all;
}

/* The items of one array that the other lacks. */
static json_t *difference(const json_t *these, const json_t *others)
{
    json_t *missing = json_array(), *item;
    size_t i;

    json_array_foreach(these, i, item) {
        size_t at = 0;

        while (at < json_array_size(others) && !json_equal(item, json_array_get(others, at)))
            at++;
        if (at == json_array_size(others))
            json_array_append(missing, item);
    }
    return missing;
}

void evidence_mark_quiet(struct target *target)
{
    if (!target->process.pid)
        target->quiet = take_sample(target);
}

void evidence_start(struct evidence *evidence, struct target *target, json_t *record)
{
    if (target->process.pid)
        return;
    *evidence = (struct evidence){target, record, read_counters(target), read_gids(target)};
    if (target->ports[0])
        json_object_set_new(record, "rdma_port", json_string(target->ports[0]->name));
    json_array_clear(target->port_events);
    add_traffic(evidence, "before", &target->quiet);
}

void evidence_confirmed(struct evidence *evidence)
{
    if (evidence->target)
        evidence->confirmed = take_sample(evidence->target);
}

void evidence_reverting(struct evidence *evidence)
{
    if (evidence->target)
        add_traffic(evidence, "during", &evidence->confirmed);
}

bool evidence_has_settled(const struct evidence *evidence)
{
    if (!evidence->target)
        return true;

    json_t *now = read_gids(evidence->target), *missing = difference(evidence->gids, now);
    bool settled = !json_array_size(missing);

    for (size_t i = 0; evidence->target->ports[i]; i++)
        settled &= !evidence->target->watches[i].down;
    json_decref(missing);
    json_decref(now);
    return settled;
}

static void add_counters(struct evidence *evidence)
{
    json_t *now = read_counters(evidence->target), *changes = json_object(), *value;
    const char *name;

    json_object_foreach(now, name, value) {
        json_int_t change = rise(json_integer_value(json_object_get(evidence->counters, name)),
                                 json_integer_value(value));

        if (change)
            json_object_set_new(changes, name, json_integer(change));
    }
    json_object_set_new(evidence->record, "counters", changes);
    json_decref(now);
}

static void add_gids(struct evidence *evidence)
{
    json_t *now = read_gids(evidence->target);

    if (!json_equal(now, evidence->gids))
        json_object_set_new(evidence->record, "gids",
                            json_pack("{s:o,s:o}", "added", difference(now, evidence->gids),
                                      "removed", difference(evidence->gids, now)));
    json_decref(now);
}

void evidence_finish(struct evidence *evidence)
{
    struct target *target = evidence->target;

    if (!target)
        return;
    if (target->ports[0]) {
        add_counters(evidence);
        add_gids(evidence);
        if (target->watches[0].context)
            json_object_set_new(evidence->record, "port_events", json_copy(target->port_events));
    }
    evidence_mark_quiet(target);
    json_decref(evidence->counters);
    json_decref(evidence->gids);
    *evidence = (struct evidence){0};
}
