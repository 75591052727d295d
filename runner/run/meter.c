#include "runner/run/meter.h"

#include <stdlib.h>
#include <string.h>

#include "runner/remote/message.h"

#define STOCK_REPORT "[DEMO] total min:"

void traffic_watch(struct traffic *traffic, double now)
{
    json_decref(traffic->stuck);
    traffic->stuck = NULL;
    traffic->watched_from = now;
    traffic->flowing = false;
}

/* Returns whether the report covers only the time that is being watched. */
static bool begin_report(struct traffic *traffic, double now)
{
    bool fresh = traffic->last_report >= traffic->watched_from;

    traffic->last_report = now;
    return fresh;
}

/* Under churn some connection is always down, so each only has to be seen up once. */
static void narrow_stuck(struct traffic *traffic, const json_t *stalled)
{
    json_t *stuck = json_object(), *conn;
    size_t i;

    json_array_foreach(stalled, i, conn) {
        char *key = xasprintf("%lld", json_integer_value(conn));

        if (!traffic->stuck || json_object_get(traffic->stuck, key))
            json_object_set_new(stuck, key, json_true());
        free(key);
    }
    json_decref(traffic->stuck);
    traffic->stuck = stuck;
}

void traffic_add_interval(struct traffic *traffic, const json_t *record, double now)
{
    double seconds = field_amount(record, "seconds");
    double bytes = field_amount(json_object_get(record, "read"), "bytes") +
                   field_amount(json_object_get(record, "write"), "bytes");
    json_t *peers = json_object_get(record, "peers"), *peer;
    bool all_moved = json_array_size(peers);
    size_t i;

    traffic->bytes_per_second = seconds > 0 ? bytes / seconds : 0;
    if (!begin_report(traffic, now) || traffic->flowing)
        return;
    json_array_foreach(peers, i, peer)
        all_moved &= field_amount(peer, "ops") > 0;
    narrow_stuck(traffic, json_object_get(record, "stalled"));
    traffic->flowing = all_moved && !json_object_size(traffic->stuck);
}

static double number_after(const char *line, const char *label)
{
    const char *at = strstr(line, label);

    return at ? strtod(at + strlen(label), NULL) : 0;
}

void traffic_add_line(struct traffic *traffic, const char *line, double now)
{
    if (!strstr(line, STOCK_REPORT))
        return;
    traffic->bytes_per_second =
        (number_after(line, "| read ") + number_after(line, "| write ")) * (1 << 20);
    if (begin_report(traffic, now) && number_after(line, STOCK_REPORT) > 0)
        traffic->flowing = true;
}
