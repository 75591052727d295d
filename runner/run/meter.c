#include "runner/run/meter.h"

#include "common/records/vocabulary.h"

#define STOCK_REPORT "[DEMO] total min:"

void meter_watch(struct traffic_meter *meter, double now)
{
    json_decref(meter->stuck);
    meter->stuck = NULL;
    meter->watched_from = now;
    meter->flowing = false;
}

/* Returns whether the report covers only the time that is being watched. */
static bool begin_report(struct traffic_meter *meter, double now)
{
    bool fresh = meter->last_report >= meter->watched_from;

    meter->last_report = now;
    return fresh;
}

/* Under churn some connection is always down, so each only has to be seen up once. */
static void narrow_stuck(struct traffic_meter *meter, const json_t *stalled)
{
    json_t *stuck = json_object();

    FOR_EACH_ITEM(conn, stalled) {
        char key[32];

        sprintf(key, "%lld", json_integer_value(conn));
        if (!meter->stuck || json_object_get(meter->stuck, key))
            json_object_set_new(stuck, key, json_true());
    }
    json_decref(meter->stuck);
    meter->stuck = stuck;
}

void meter_add_interval(struct traffic_meter *meter, const json_t *record, double now)
{
    double seconds = field_amount(record, "seconds");
    json_t *peers = json_object_get(record, "peers");

    meter->bytes_per_second = seconds > 0 ? record_total(record, "bytes") / seconds : 0;
    if (!begin_report(meter, now) || meter->flowing)
        return;
    narrow_stuck(meter, json_object_get(record, "stalled"));
    FOR_EACH_ITEM(peer, peers) {
        if (field_amount(peer, "ops") == 0)
            return;
    }
    meter->flowing = json_array_size(peers) && !json_object_size(meter->stuck);
}

static double number_after(const char *line, const char *label)
{
    const char *at = strstr(line, label);

    return at ? strtod(at + strlen(label), NULL) : 0;
}

void meter_add_line(struct traffic_meter *meter, const char *line, double now)
{
    if (!strstr(line, STOCK_REPORT))
        return;
    meter->bytes_per_second =
        (number_after(line, "| read ") + number_after(line, "| write ")) * (1 << 20);
    if (begin_report(meter, now) && number_after(line, STOCK_REPORT) > 0)
        meter->flowing = true;
}
