/* The events in a file of fault records, or in the log of stock's corrupter. */
#include "analyzer/input/source.h"

/* The offset of a time that a record repeats: the clock may have stepped since it was taken. */
static double offset_then(const struct source *source, double wall, double after)
{
    const struct clock_map *clock = &source->survey->clock;

    return clock->count && !isnan(wall) ? clock_map_offset(clock, wall, after)
                                        : source->clock_offset;
}

/* Takes the times of a fault in the order in which they come. `after` is the one before. */
static double next_time(const struct source *source, const json_t *object, const char *key,
                        double *after)
{
    double wall = field_time(object, key, 0), time = wall - offset_then(source, wall, *after);

    *after = fmax(*after, time);
    return time;
}

static json_t *shown_fields(const struct source *source, const json_t *record, double after)
{
    static const char *const keys[] = {"kind",    "target",    "process",  "error",
                                       "matched", "rdma_port", "counters", "port_events",
                                       "gids",    "carries",   "members",  "rdma_ports"};
    json_t *shown = json_object();

    /* Setting a field to NULL sets nothing. */
    for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
        json_object_set_new(shown, keys[i], json_deep_copy(json_object_get(record, keys[i])));
    json_object_set(shown, "host", source->faults.host);
    FOR_EACH_ITEM(port_event, json_object_get(shown, "port_events"))
        field_set_number(port_event, "t", next_time(source, port_event, "t", &after));
    return shown;
}

static double one_way_rate(const json_t *record, const char *period, const char *counter)
{
    const json_t *counts = json_object_get(json_object_get(record, "traffic"), period);
    double seconds = field_number(counts, "seconds");

    return seconds > 0.2 ? field_amount(counts, counter) / seconds : NAN;
}

static double target_rate(const json_t *record, const char *period)
{
    return one_way_rate(record, period, "rx_bytes") + one_way_rate(record, period, "tx_bytes");
}

/* A record that does not say is from before steps could, when every fault excused an outage. */
static enum fault_expect expect_of(const json_t *record)
{
    enum fault_expect expect = name_index(fault_expect_names, field_text(record, "expect"));

    return expect == EXPECT_UNKNOWN ? EXPECT_OUTAGE : expect;
}

/* Makes the record, which may be one of our own making, the last fault of the source. */
static void read_fault(struct source *source, const json_t *record, struct event *event)
{
    struct place first = source->place;
    char id[32];

    snprintf(id, sizeof(id), "%.0f", field_amount(record, "id"));
    if (!json_object_get(source->faults.first_lines, id)) {
        field_set_number(source->faults.first_lines, id, (double)first.line);
        field_set_number(source->faults.earlier_times, id, source->faults.earlier);
    }
    first.line = field_integer(source->faults.first_lines, id);

    double after = field_number(source->faults.earlier_times, id);
    double offset = offset_then(source, field_time(record, "applied", 0), after);
    json_t *shown = shown_fields(source, record, after);
    double applied = next_time(source, record, fault_state_names[FAULT_APPLIED], &after);
    double confirmed = next_time(source, record, fault_state_names[FAULT_CONFIRMED], &after);
    double reverted = next_time(source, record, fault_state_names[FAULT_REVERTED], &after);
    double restored = next_time(source, record, fault_state_names[FAULT_RESTORED], &after);

    json_decref(source->faults.last.shown);
    event->type = EVENT_FAULT;
    event->fault = source->faults.last = (struct fault_record){
        .first = first,
        .is_new = first.line == source->place.line,
        .kind = fault_kind_named(field_text(record, "kind")),
        .state = fault_state_of(record),
        .expect = expect_of(record),
        .step = field_number(record, "step"),
        .planned_start = field_time(record, "planned_start", offset),
        .planned_end = field_time(record, "planned_end", offset),
        .applied = applied,
        .confirmed = confirmed,
        .reverted = reverted,
        .restored = restored,
        .matched = field_number(record, "matched"),
        .path_rate = target_rate(record, "before"),
        .rate_during = target_rate(record, "during"),
        .sent_rate = one_way_rate(record, "before", "tx_bytes"),
        .shown = shown,
        .process = field_text(shown, "process"),
        .error = field_text(shown, "error"),
    };
}

static void read_record(struct source *source, const json_t *record, struct event *event)
{
    enum record_type type = record_type_of(record);

    if (type == RECORD_START) {
        json_object_clear(source->faults.first_lines);
        if (!source->faults.host)
            source->faults.host = json_deep_copy(json_object_get(record, "host"));
    }
    source->faults.earlier = source->place.time;
    source->understood = true;
    event->place.time = source->place.time = field_time(record, "t", source->clock_offset);
    if (type == RECORD_FAULT) {
        read_fault(source, record, event);
    } else if (type == RECORD_ERROR) {
        event->type = EVENT_INJECTOR_ERROR;
        event->text = text_of(field_text(record, "message"));
    } else if (type == RECORD_SUMMARY) {
        event->type = EVENT_INJECTOR_EXIT;
        event->exit.code = field_amount(record, "exit");
        event->exit.faults_failed = field_amount(record, "failed") > 0;
    }
}

/* The last time in front of the message, since Azure may have put its own before the script's. */
static double corrupter_time(struct text prefix)
{
    double time = NAN;

    while (text_length(prefix)) {
        if (!text_iso_time(&prefix, &time))
            prefix.at++;
    }
    return time;
}

/* Each line says how long the corrupter sleeps, which tells by how much a stamp has gone back. */
static double corrupter_run_time(struct source *source, double wall, double sleep)
{
    if (wall - source->clock_offset < source->place.time - STAMP_DISORDER)
        source->clock_offset = wall - source->faults.next_due;
    source->faults.next_due = wall - source->clock_offset + fmin(sleep, 1e9);
    return wall - source->clock_offset;
}

static void read_corrupter_line(struct source *source, struct text line, struct event *event)
{
    struct fault_record *fault = &source->faults.last;
    struct text rest = line;
    double planned = 0;

    if (text_has(line, "Running ") || text_has(line, "Initial delay "))
        source->understood = true;
    if (!text_skip_past(&rest, "Put it "))
        return;

    struct text sleep = rest;

    if (text_skip_past(&sleep, "sleep "))
        text_number(&sleep, &planned);

    double time =
        corrupter_run_time(source, corrupter_time((struct text){line.at, rest.at}), planned);

    source->understood = true;
    event->place.time = source->place.time = time;
    if (isnan(time)) {
        source_defect(source, event, EVENT_BAD_FAULT_FILE, source->place.line,
                      "this line has no time such as 2026-12-25T17:08:25.754Z in front");
    } else if (text_skip(&rest, "down")) {
        json_auto_t *record = json_pack("{ss ss}", "kind", fault_kinds[FAULT_CORRUPTER].name,
                                        "state", fault_state_names[FAULT_APPLIED]);

        json_object_clear(source->faults.first_lines);
        read_fault(source, record, event);
        fault->applied = time;
        fault->planned_end = time + fmin(planned, 1e9);
        event->fault = *fault;
    } else if (text_skip(&rest, "up") && fault->shown && fault->state == FAULT_APPLIED) {
        fault->is_new = false;
        fault->state = FAULT_RESTORED;
        fault->reverted = fmax(fault->applied, time);
        event->type = EVENT_FAULT;
        event->place = fault->first;
        event->fault = *fault;
    }
}

static void parse(struct source *source, struct event *event)
{
    const json_t *record;

    if (text_starts(source->rest, "{"))
        source->faults.has_records = true;
    if (!source->faults.has_records) {
        read_corrupter_line(source, source->rest, event);
        source->rest.at = source->rest.end;
    } else if ((record = source_record(source))) {
        read_record(source, record, event);
    }
}

static void finish(struct source *source, struct event *event)
{
    const struct file_reader *reader = &source->reader;

    if (!reader->file)
        source_defect(source, event, EVENT_BAD_FAULT_FILE, 0, "cannot read the faults: %s",
                      reader->damage);
    else if (reader->damage)
        source_defect(source, event, EVENT_DAMAGE, reader->damaged_line, "%s", reader->damage);
    else if (source->records.gaps)
        source_defect(source, event, EVENT_BAD_FAULT_FILE, source->records.first_gap,
                      "this line is not a fault record");
    else if (!source->understood)
        source_defect(source, event, EVENT_BAD_FAULT_FILE, 0,
                      "this file holds neither fault records nor lines of the corrupter");
}

void source_open_faults(struct source *source, const char *path, const struct manifest *manifest)
{
    const char *name = basename(path), *host = manifest_host_of_records(manifest, name);

    source_open(source, path, name, manifest_clock_offset(manifest, host));
    source->parse = parse;
    source->finish = finish;
    source->faults.manifest = manifest;
    source->faults.host = *host ? json_string(host) : NULL;
    source->faults.first_lines = json_object();
    source->faults.earlier_times = json_object();
}
