/* The tables of faults, and of what each did to connections and ports. */
#include <sys/param.h>

#include "analyzer/checks/figures.h"
#include "analyzer/model/run.h"
#include "analyzer/report/views.h"
#include "analyzer/report/worst.h"
#include "common/records/gid_move.h"

#define PORT_ITEMS_MAX 12

/* Adds rows for the faults that went worst, in order of time. */
static void add_rows(struct table *table, const json_t *verdict, size_t most,
                     void (*add)(struct table *, const json_t *verdict, const json_t *fault))
{
    const json_t *faults = json_object_get(verdict, "faults");
    size_t count = json_array_size(faults);
    AUTO_FREE double *harms = xcalloc(count, sizeof(*harms));

    for (size_t i = 0; i < count; i++) {
        const json_t *fault = json_array_get(faults, i);
        bool broken = field_is(fault, "effect", effect_names[EFFECT_NOT_RECOVERED]) ||
                      *field_text(fault, "error");

        harms[i] = broken ? INFINITY : field_amount(fault, "recovery");
    }

    AUTO_FREE size_t *picks = worst_pick(harms, count, most);

    for (size_t i = 0; i < count && i < most; i++)
        add(table, verdict, json_array_get(faults, picks[i]));
    table->left_out = view_fault_count(verdict) - MIN(count, most);
}

size_t view_fault_count(const json_t *verdict)
{
    return MAX(json_array_size(json_object_get(verdict, "faults")),
               (size_t)field_amount(json_object_get(verdict, "totals"), "faults"));
}

static struct figure number_of(const json_t *fault)
{
    return figure_count(field_number(fault, "number"));
}

/* When UCX reported an error. Where io_demo's deadline came first, UCX detected nothing. */
static struct figure detection_of(const json_t *item)
{
    struct figure figure = figure_seconds(field_number(item, "detect"));

    if (!json_object_get(item, "detect") && json_object_get(item, "deadline"))
        snprintf(figure.text, sizeof(figure.text), "no (-t at %.20s)",
                 figure_seconds(field_number(item, "deadline")).text);
    return figure;
}

static void add_fault(struct table *table, const json_t *verdict, const json_t *fault)
{
    const char *process = field_text(fault, "process"), *target = field_text(fault, "target");
    const char *host = *process ? "" : field_text(fault, "host"); /* a process's name has it */
    double start = field_number(fault, "start");
    double lasted = field_flag(fault, "restored") ? field_number(fault, "end") - start : NAN;
    bool ended = field_flag(fault, "restored") || field_flag(verdict, "running") ||
                 field_is(fault, "effect", effect_names[EFFECT_NOT_APPLIED]);

    table_add(table, number_of(fault).text, NULL);
    if (*process)
        target = process + (strncmp(process, "iodemo_", 7) ? 0 : 7);
    strlist_addf(&table->cells, "%.20s%s%.60s%s%.60s", field_text(fault, "kind"),
                 *target ? " " : "", target, *host ? " on " : "", host);
    table_add(table, figure_seconds(start - field_number(verdict, "started")).text,
              ended ? figure_seconds(lasted).text : "not undone", field_text(fault, "effect"),
              detection_of(fault).text, figure_seconds(field_number(fault, "recovery")).text,
              figure_percent(field_number(fault, "throughput_ratio")).text, NULL);
}

struct table view_faults(const json_t *verdict, size_t most)
{
    struct table table = {.align = "rlrrlrrr"};

    table_add(&table, "#", "Fault", "At", "Lasted", "Effect", "Detected", "Recovery", "Speed after",
              NULL);
    add_rows(&table, verdict, most, add_fault);
    return table;
}

static double path_ratio(const json_t *fault, const json_t *connection)
{
    FOR_EACH_ITEM(path, json_object_get(fault, "paths")) {
        if (field_is(path, "log", field_text(connection, "log")) &&
            field_is(path, "peer", field_text(connection, "peer")))
            return field_number(path, "ratio");
    }
    return NAN;
}

static void add_connections(struct table *table, const json_t *verdict, const json_t *fault)
{
    FOR_EACH_ITEM(connection, json_object_get(fault, "connections")) {
        const char *peer = field_text(connection, "peer");
        double recovery = field_number(connection, "recovery");

        table_add(table, number_of(fault).text, field_text(connection, "log"), *peer ? peer : "all",
                  figure_count(field_number(connection, "conn")).text,
                  detection_of(connection).text,
                  isnan(recovery) ? "never" : figure_seconds(recovery).text,
                  figure_percent(path_ratio(fault, connection)).text, NULL);
    }
}

struct table view_connections(const json_t *verdict, size_t most)
{
    struct table table = {.align = "rllrrrr"};

    table_add(&table, "Fault", "Client", "Server", "Connection", "Detected", "Recovery",
              "Speed after", NULL);
    add_rows(&table, verdict, most, add_connections);
    return table;
}

static void add_cell(struct table *table, const struct strlist *parts)
{
    AUTO_FREE char *text = strlist_join(parts, ", ");

    strlist_addf(&table->cells, "%.1000s", text);
}

static void add_port(struct table *table, const json_t *verdict, const json_t *fault)
{
    AUTO_STRLIST events = {0}, counters = {0};
    json_t *value, *gids = json_object_get(fault, "gids");
    const char *name;

    FOR_EACH_ITEM(event, json_object_get(fault, "port_events")) {
        double time = field_number(event, "t") - field_number(verdict, "started");

        if (events.count < PORT_ITEMS_MAX)
            strlist_addf(&events, "%s at %s", field_text(event, "event"),
                         figure_seconds(time).text);
    }
    if (gids)
        strlist_addf(&events, "GIDs: %zu added, %zu removed",
                     json_array_size(json_object_get(gids, "added")),
                     json_array_size(json_object_get(gids, "removed")));
    FOR_EACH_ITEM(move, json_object_get(gids, "moved")) {
        AUTO_FREE char *text = gid_move_describe(move);

        strlist_add(&events, text);
    }
    json_object_foreach(json_object_get(fault, "counters"), name, value)
        strlist_addf(&counters, "%s %+.0f", name, json_number_value(value));
    if (json_object_get(fault, "matched"))
        strlist_addf(&counters, "%s packets hit",
                     figure_count(field_number(fault, "matched")).text);
    if (!events.count && !counters.count)
        return;
    table_add(table, number_of(fault).text,
              field_text(fault, *field_text(fault, "rdma_port") ? "rdma_port" : "target"), NULL);
    add_cell(table, &events);
    add_cell(table, &counters);
}

struct table view_ports(const json_t *verdict, size_t most)
{
    struct table table = {.align = "rlll"};

    table_add(&table, "Fault", "Port", "Port events", "Counters", NULL);
    add_rows(&table, verdict, most, add_port);
    return table;
}
