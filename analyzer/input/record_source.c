#include "analyzer/input/file_reader.h"
#include "analyzer/input/source.h"
#include "analyzer/model/growth.h"
#include "analyzer/model/traffic.h"
#include "analyzer/scan.h"
#include "common/records/fields.h"

#define MEBIBYTE 1048576.0

/* Slower growth than this, for each cycle, cannot be told from that of a heap's fragments. */
#define LEAST_RSS_STEP 1024
#define LEAST_FDS_STEP 0.1
#define TOLERATED_FDS 2

/* A leak may come with each fault or with each reconnect, and churn makes those differ. */
enum cycle {
    CYCLE_FAULT,
    CYCLE_RECONNECT,
    CYCLE_KINDS,
};

static const char *const cycle_names[CYCLE_KINDS] = {"fault cycles", "reconnects"};

struct scan {
    struct run *run;
    struct process *process;
    struct place place;

    double rss_fall; /* the most that any of its lives gave back, as when a fault idles the pool */

    /* Of the process's present life. */
    double rss_peak;
    struct growth rss[CYCLE_KINDS], fds[CYCLE_KINDS];
    struct place last_reading;
    uint64_t closes;
    json_t *locals; /* a client's address on each connection */
};

/* The name of the first kind of cycle with which it grew, or NULL. Forgets the readings. */
static const char *find_leak(struct growth growths[CYCLE_KINDS], double tolerated,
                             double least_step, struct leak *leak)
{
    const char *cycles = NULL;

    for (int kind = 0; kind < CYCLE_KINDS; kind++) {
        if (!cycles && growth_find_leak(&growths[kind], tolerated, least_step, leak))
            cycles = cycle_names[kind];
        growths[kind] = (struct growth){0};
    }
    return cycles;
}

static void check_growth(struct scan *scan)
{
    for (int kind = 0; kind < CYCLE_KINDS; kind++)
        scan->process->growth_judged |= growth_has_enough(&scan->rss[kind]);

    struct findings *findings = &scan->process->findings;
    struct leak leak;
    double tolerated = fmax((double)scan->run->settings->max_growth, scan->rss_fall);
    const char *cycles = find_leak(scan->rss, tolerated, LEAST_RSS_STEP, &leak);

    scan->rss_peak = 0;
    if (cycles)
        findings_add(findings, CHECK_GROWTH, scan->last_reading,
                     "memory leak: resident memory grew steadily from %.1f to %.1f MiB over %llu "
                     "%s, %.0f KiB with each",
                     leak.from / MEBIBYTE, leak.to / MEBIBYTE, (unsigned long long)leak.cycles,
                     cycles, (leak.to - leak.from) / 1024 / (double)leak.cycles);
    cycles = find_leak(scan->fds, TOLERATED_FDS, LEAST_FDS_STEP, &leak);
    if (cycles)
        findings_add(findings, CHECK_GROWTH, scan->last_reading,
                     "descriptor leak: open descriptors grew steadily by %.0f over %llu %s",
                     leak.to - leak.from, (unsigned long long)leak.cycles, cycles);
}

static void take_start(struct scan *scan, const json_t *record)
{
    struct process *process = scan->process;

    check_growth(scan);
    process->has_records = true;
    process->exit_code = NAN;
    process_set_ucx_version(process, text_of(field_text(record, "ucx_version")));
    if (field_number(record, "interval") > 0)
        process->cadence.interval = field_number(record, "interval");
    if (process->traffic)
        traffic_record_start(process->traffic, scan->place, record);
}

static void note_given_up(struct scan *scan, const json_t *record)
{
    const struct history *history = &scan->run->history;
    json_t *given_up = scan->process->given_up;
    char conn[32];

    snprintf(conn, sizeof(conn), "%.0f", field_amount(record, "conn"));
    if (field_is(record, "event", "connected")) {
        json_object_set(scan->locals, conn, json_object_get(record, "local"));
        json_object_del(given_up, field_text(record, "local"));
    } else if ((field_is(record, "event", "failed") || field_is(record, "event", "closed")) &&
               history->count && history_excuses(history, scan->place.time, history->grace)) {
        field_set_number(given_up, field_text(scan->locals, conn), scan->place.time);
    }
}

static void take_conn(struct scan *scan, const json_t *record)
{
    struct process *process = scan->process;
    bool closed = field_is(record, "event", "closed");

    scan->closes += closed || field_is(record, "event", "failed");
    if (!process->traffic)
        return;
    if (closed && field_is(record, "reason", "churn"))
        moments_add(&process->churn, scan->place.time);
    note_given_up(scan, record);
    traffic_record_conn(process->traffic, scan->place, record);
}

/* Resources are compared while traffic flows and no fault holds, so that like meets like. */
static void take_resources(struct scan *scan, const struct sample *sample)
{
    const struct history *history = &scan->run->history;
    struct process *process = scan->process;
    size_t spans = history_spans_started(history, sample->to);
    const uint64_t cycles[CYCLE_KINDS] = {spans, scan->closes};

    scan->rss_peak = fmax(scan->rss_peak, sample->rss);
    scan->rss_fall = fmax(scan->rss_fall, scan->rss_peak - sample->rss);
    if (!sample->ops || (spans && sample->to < history->spans[spans - 1].end) ||
        sample->to > field_time(scan->run->manifest, "ended", 0) ||
        sample->to - sample->from < 0.9 * process->cadence.interval)
        return;
    for (int kind = 0; kind < CYCLE_KINDS; kind++) {
        growth_add(&scan->rss[kind], cycles[kind], sample->rss);
        growth_add(&scan->fds[kind], cycles[kind], sample->fds);
    }
    scan->last_reading = scan->place;
    if (isnan(process->rss_first)) {
        process->rss_first = sample->rss;
        process->fds_first = sample->fds;
    }
    process->rss_last = sample->rss;
    process->fds_last = sample->fds;
}

static double known_amount(const json_t *record, const char *key)
{
    return field_amount(record, key) ? field_amount(record, key) : NAN;
}

static void take_interval(struct scan *scan, const json_t *record)
{
    static const char *const operations[] = {"read", "write"};
    struct process *process = scan->process;
    double to = scan->place.time;
    struct sample sample = {to - fmin(field_amount(record, "seconds"), 1e9), to,
                            .rss = known_amount(record, "rss"), .fds = known_amount(record, "fds")};

    for (size_t i = 0; i < ARRAY_SIZE(operations); i++) {
        const json_t *counters = json_object_get(record, operations[i]);
        const json_t *latency = json_object_get(counters, "latency");

        sample.ops += field_amount(counters, "ops");
        sample.bytes += field_amount(counters, "bytes");
        sample.p50 = fmax(sample.p50, field_amount(latency, "p50_ns") / 1e9);
        sample.p99 = fmax(sample.p99, field_amount(latency, "p99_ns") / 1e9);
        histogram_merge_json(&process->latency, latency);
    }
    process_add_sample(process, &scan->run->history, &sample);
    take_resources(scan, &sample);
    if (process->traffic)
        traffic_record_interval(process->traffic, scan->place, record, &sample);
}

static void take_record(struct scan *scan, const json_t *record)
{
    struct process *process = scan->process;

    scan->place.time = field_time(record, "t", process->clock_offset);
    if (field_is(record, "type", "start"))
        take_start(scan, record);
    else if (field_is(record, "type", "corruption"))
        findings_add_text(&process->corruption, CHECK_CORRUPTION, scan->place,
                          "data corruption: ", field_text(record, "message"));
    else if (!process->has_records)
        return;
    else if (field_is(record, "type", "interval"))
        take_interval(scan, record);
    else if (field_is(record, "type", "conn"))
        take_conn(scan, record);
    else if (field_is(record, "type", "summary"))
        process->exit_code = field_number(record, "exit");
}

static void read_records(struct scan *scan, struct file_reader *reader)
{
    struct findings *findings = &scan->process->findings;
    struct record_gaps gaps = {0};
    bool readable = true;

    for (struct text line; readable && file_reader_next(reader, &line);) {
        if (!text_length(line))
            continue;

        json_t *record = record_parse(line);

        scan->place.line = reader->number;
        record_gaps_note(&gaps, record, reader->number);
        readable = record_check_version(record, scan->place, findings);
        if (record && readable)
            take_record(scan, record);
        json_decref(record);
    }
    check_growth(scan);
    if (reader->damaged)
        findings_add_text(findings, CHECK_LOG,
                          (struct place){scan->place.file, reader->damaged_line, NAN},
                          "a part of the records cannot be read: ", reader->damage.text);
    else if (gaps.count)
        findings_add(findings, CHECK_LOG, (struct place){scan->place.file, gaps.first_line, NAN},
                     "%llu of these lines are not records", (unsigned long long)gaps.count);
}

void scan_records(struct run *run, struct process *process)
{
    struct scan scan = {run, process, {process->records_name, 0, NAN}};
    struct file_reader reader;
    struct error error;

    if (!process->records_path)
        return;
    if (!file_reader_open(&reader, process->records_path, &error)) {
        findings_add_text(&process->findings, CHECK_LOG, scan.place,
                          "the records cannot be read: ", error.text);
        return;
    }
    scan.locals = json_object();
    process->given_up = json_object();
    read_records(&scan, &reader);
    file_reader_close(&reader);
    json_decref(scan.locals);
}
