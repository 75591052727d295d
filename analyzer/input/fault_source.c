#include "analyzer/input/fault_source.h"

#include "analyzer/input/file_reader.h"
#include "analyzer/input/manifest.h"
#include "analyzer/input/source.h"
#include "common/records/fields.h"

struct fault_log {
    const json_t *manifest;
    struct history *history;
    struct findings *findings;
    struct place place;
    double offset;
    json_t *host;    /* owned, or NULL */
    json_t *indexes; /* of the faults in the history, by id */
    size_t down;     /* the corrupter's fault that has not been put up yet, from 1; or 0 */
    bool understood;
};

static struct fault *fault_with_id(struct fault_log *log, const json_t *record)
{
    char key[32];

    snprintf(key, sizeof(key), "%.0f", field_amount(record, "id"));

    json_t *index = json_object_get(log->indexes, key);

    if (index)
        return &log->history->faults[json_integer_value(index)];
    json_object_set_new(log->indexes, key, json_integer((json_int_t)log->history->count));
    return history_add(log->history);
}

static json_t *shown_fields(const struct fault_log *log, const json_t *record)
{
    static const char *const keys[] = {"kind",    "target",    "process",  "state",       "error",
                                       "matched", "rdma_port", "counters", "port_events", "gids"};
    json_t *shown = json_object(), *event;
    size_t index;

    for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
        if (json_object_get(record, keys[i]))
            json_object_set(shown, keys[i], json_object_get(record, keys[i]));
    }
    if (log->host)
        json_object_set(shown, "host", log->host);
    json_array_foreach(json_object_get(shown, "port_events"), index, event)
        field_set_number(event, "t", field_time(event, "t", log->offset));
    return shown;
}

static double first_known(double first, double second)
{
    return isnan(first) ? second : first;
}

static void read_fault(struct fault_log *log, const json_t *record)
{
    struct fault *fault = fault_with_id(log, record);
    double applied = field_time(record, "applied", log->offset);
    double reverted = field_time(record, "reverted", log->offset);
    double restored = field_time(record, "restored", log->offset);
    double planned_start = field_time(record, "planned_start", log->offset);
    double planned_end = field_time(record, "planned_end", log->offset);
    const json_t *before = json_object_get(json_object_get(record, "traffic"), "before");

    json_decref(fault->record);
    fault->record = shown_fields(log, record);
    fault->applied = !field_is(record, "state", "not_applied");
    fault->restored = fault->applied && !field_is(record, "state", "not_restored") &&
                      !isnan(first_known(restored, reverted));
    fault->start = first_known(applied, first_known(planned_start, log->place.time));
    if (fault->restored)
        fault->end = first_known(restored, reverted);
    else if (fault->applied)
        fault->end = first_known(planned_end, reverted);
    else /* What failed to take may still have disturbed the traffic. */
        fault->end = isnan(applied) ? fault->start : log->place.time;
    fault->end = fmax(fault->start, fault->end);
    fault->has_planned_end = !isnan(planned_end);
    fault->held_from = fmax(fault->start, field_time(record, "confirmed", log->offset));
    fault->held_until = fmin(fault->end, reverted);
    fault->place = log->place;
    fault->place.time = fault->start;
    if (field_number(before, "seconds") > 0.2)
        fault->path_rate = (field_amount(before, "rx_bytes") + field_amount(before, "tx_bytes")) /
                           field_number(before, "seconds");
}

static void read_record(struct fault_log *log, const json_t *record)
{
    if (field_is(record, "type", "start")) {
        json_object_clear(log->indexes);
        if (!log->host) {
            log->host = json_incref(json_object_get(record, "host"));
            log->offset = manifest_clock_offset(log->manifest, field_text(record, "host"));
        }
    }
    log->understood = true;
    log->place.time = field_time(record, "t", log->offset);
    if (field_is(record, "type", "fault"))
        read_fault(log, record);
    else if (field_is(record, "type", "error"))
        findings_add_text(log->findings, CHECK_INJECTOR, log->place,
                          "the injector failed: ", field_text(record, "message"));
    else if (field_is(record, "type", "summary") && field_amount(record, "exit") &&
             !field_amount(record, "failed") && !findings_have(log->findings, CHECK_INJECTOR))
        findings_add(log->findings, CHECK_INJECTOR, log->place,
                     "the injector ended with status %.0f", field_amount(record, "exit"));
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

static void read_corrupter_line(struct fault_log *log, struct text line)
{
    struct text rest = line;

    log->understood |= text_has(line, "Running ") || text_has(line, "Initial delay ");
    if (!text_skip_past(&rest, "Put it "))
        return;

    double time = corrupter_time((struct text){line.at, rest.at}), planned = 0;

    log->understood = true;
    log->place.time = time;
    if (isnan(time)) {
        findings_add(log->findings, CHECK_INJECTOR, log->place,
                     "this line has no time such as 2026-12-25T17:08:25.754Z in front");
    } else if (text_skip(&rest, "down")) {
        struct fault *fault = history_add(log->history);

        if (text_skip_past(&rest, "sleep "))
            text_number(&rest, &planned);
        fault->record = json_pack("{ss}", "kind", "corrupter");
        fault->place = log->place;
        fault->applied = fault->has_planned_end = true;
        fault->start = fault->held_from = time;
        fault->end = fault->held_until = time + fmin(planned, 1e9);
        log->down = log->history->count;
    } else if (text_skip(&rest, "up") && log->down) {
        struct fault *fault = &log->history->faults[log->down - 1];

        fault->end = fault->held_until = fmax(fault->start, time);
        fault->restored = true;
        log->down = 0;
    }
}

static void read_lines(struct fault_log *log, struct file_reader *reader)
{
    struct record_gaps gaps = {0};
    bool has_records = false, readable = true;

    for (struct text line; readable && file_reader_next(reader, &line);) {
        log->place.line = reader->number;
        has_records |= text_starts(line, "{");
        if (!has_records) {
            read_corrupter_line(log, line);
        } else if (text_length(line)) {
            json_t *record = record_parse(line);

            record_gaps_note(&gaps, record, reader->number);
            readable = record_check_version(record, log->place, log->findings);
            if (record && readable)
                read_record(log, record);
            json_decref(record);
        }
    }

    struct place place = {log->place.file, 0, NAN};

    if (reader->damaged) {
        place.line = reader->damaged_line;
        findings_add_text(log->findings, CHECK_LOG, place, "", reader->damage.text);
    } else if (gaps.count) {
        place.line = gaps.first_line;
        findings_add(log->findings, CHECK_INJECTOR, place, "this line is not a fault record");
    } else if (!log->understood && readable) {
        findings_add(log->findings, CHECK_INJECTOR, place,
                     "this file holds neither fault records nor lines of the corrupter");
    }
}

void fault_log_read(const char *path, const char *name, const json_t *manifest,
                    struct history *history, struct findings *findings)
{
    const json_t *process = manifest_process(manifest, "events", name);
    struct fault_log log = {
        manifest,
        history,
        findings,
        .place = {name, 0, NAN},
        .offset = manifest_clock_offset(manifest, field_text(process, "host")),
    };
    struct file_reader reader;
    struct error error;

    if (!file_reader_open(&reader, path, &error)) {
        findings_add_text(findings, CHECK_INJECTOR, log.place,
                          "cannot read the faults: ", error.text);
        return;
    }
    log.host = json_incref(json_object_get(process, "host"));
    log.indexes = json_object();
    read_lines(&log, &reader);
    history->recorded |= log.understood;
    file_reader_close(&reader);
    json_decref(log.host);
    json_decref(log.indexes);
}
