/* The events in a process's records. */
#include "analyzer/input/source.h"

static void read_peers(struct source *source, const json_t *list, struct event *event)
{
    size_t count = json_array_size(list);
    struct peer_counts *peers = xreallocarray(source->records.peers, count, sizeof(*peers));

    for (size_t i = 0; i < count; i++) {
        const json_t *item = json_array_get(list, i);

        peers[i] = (struct peer_counts){.peer = field_text(item, "peer"),
                                        .connections = field_amount(item, "connections"),
                                        .ops = field_amount(item, "ops"),
                                        .bytes = field_amount(item, "bytes")};
    }
    event->peers = source->records.peers = peers;
    event->peer_count = count;
}

static double known_amount(const json_t *record, const char *key)
{
    return field_amount(record, key) ? field_amount(record, key) : NAN;
}

static void read_start(struct source *source, const json_t *record, struct event *event)
{
    AUTO_STRLIST argv = {0};

    field_texts(record, "argv", &argv);
    free(source->records.command);
    event->type = EVENT_START;
    event->start.command = source->records.command = strlist_join(&argv, " ");
    event->start.ucx_version = field_text(record, "ucx_version");
    event->start.ucx_path = field_text(record, "ucx_path");
    event->start.interval = known_amount(record, "interval");
    event->start.stall_time = known_amount(record, "stall_time");
    read_peers(source, json_object_get(record, "servers"), event);
    strlist_free(&source->records.servers);
    for (size_t i = 0; i < event->peer_count; i++)
        strlist_add(&source->records.servers, event->peers[i].peer);
}

static void read_conn(const struct source *source, const json_t *record, struct event *event)
{
    double backlog = field_number(record, "backlog");

    event->type = EVENT_CONN;
    event->conn.what = conn_event_of(record);
    event->conn.reason = close_reason_of(record);
    event->conn.local = text_of(field_text(record, "local"));
    event->conn.peer = text_of(field_text(record, "peer"));
    event->conn.number = field_number(record, "conn");
    event->conn.since = field_time(record, "since", source->clock_offset);
    event->conn.cleared = field_time(record, "cleared", source->clock_offset);
    event->conn.backlog = backlog >= RECORD_UNBOUNDED ? INFINITY : backlog;
    event->conn.bytes_in_flight = field_amount(record, "bytes_in_flight");
    event->conn.served = field_number(record, "served");
    event->conn.by_deadline = field_is(record, "reason", REASON_DEADLINE);
    event->conn.transports = json_object_get(record, "transports");
    event->conn.ledger = json_object_get(record, "ledger");
}

static void read_overtaken(const json_t *record, struct event *event)
{
    event->type = EVENT_OVERTAKEN;
    event->text = text_of(field_text(record, "message"));
    event->overtaken.peer = field_text(record, "peer");
    event->overtaken.conn = field_number(record, "conn");
    event->overtaken.waited = field_amount(record, "waited");
    event->overtaken.bytes_in_flight = field_amount(record, "bytes_in_flight");
    event->overtaken.certain = field_flag(record, "certain");
}

/* All that a tally has, and a brief record lacks. */
static void read_sums(const json_t *record, struct event *event)
{
    for (int kind = 0; kind < OP_KINDS; kind++)
        event->interval.latency[kind] =
            json_object_get(json_object_get(record, op_kind_names[kind]), "latency");
    event->interval.ledger = json_object_get(record, "ledger");
    event->interval.abandoned = field_amount(record, "abandoned");
}

static void read_figures(const struct source *source, struct brief brief, struct event *event)
{
    const double *figures = brief.figures;

    event->type = EVENT_INTERVAL;
    event->interval.sample = (struct sample){
        .from = source->place.time - fmin(fmax(0, figures[BRIEF_SECONDS]), 1e9),
        .to = source->place.time,
        .ops = fmax(0, figures[BRIEF_OPS]),
        .bytes = fmax(0, figures[BRIEF_BYTES]),
        .p50 = fmax(0, figures[BRIEF_P50]),
        .p99 = fmax(0, figures[BRIEF_P99]),
        .rss = figures[BRIEF_RSS] > 0 ? figures[BRIEF_RSS] : NAN,
        .fds = figures[BRIEF_FDS] > 0 ? figures[BRIEF_FDS] : NAN,
        .usage = usage_of(&brief),
    };
    event->interval.connected = figures[BRIEF_CONNECTIONS] > 0;
    event->interval.some_stalled = figures[BRIEF_STALLED] > 0;
}

/* Operations and bytes, for each server of the last start in turn. */
static void read_brief_peers(struct source *source, struct text numbers, struct event *event)
{
    const struct strlist *servers = &source->records.servers;
    struct peer_counts *peers =
        xreallocarray(source->records.peers, servers->count, sizeof(*peers));
    size_t count = 0;

    for (; count < servers->count; count++) {
        double ops = brief_take_number(&numbers), bytes = brief_take_number(&numbers);

        if (isnan(ops + bytes))
            break;
        peers[count] =
            (struct peer_counts){.peer = servers->items[count], .ops = ops, .bytes = bytes};
    }
    event->peers = source->records.peers = peers;
    event->peer_count = count;
}

static void parse(struct source *source, struct event *event)
{
    const json_t *record = source_record(source);

    if (!record)
        return;
    event->witness = WITNESS_RECORDS;
    event->place.time = source->place.time = field_time(record, "t", source->clock_offset);
    switch (record_type_of(record)) {
    case RECORD_START:
        read_start(source, record, event);
        break;
    case RECORD_CONN:
        if (conn_event_of(record) == CONN_EVENT_OVERTAKEN)
            read_overtaken(record, event);
        else
            read_conn(source, record, event);
        break;
    case RECORD_INTERVAL:
        read_figures(source, brief_of_interval(record), event);
        read_sums(record, event);
        read_peers(source, json_object_get(record, "peers"), event);
        break;
    case RECORD_BRIEF:
        read_figures(source, brief_of_record(record), event);
        read_sums(NULL, event);
        read_brief_peers(source, text_of(field_text(record, "peers")), event);
        break;
    case RECORD_TALLY:
        event->type = EVENT_TALLY;
        event->interval.sample = (struct sample){0};
        read_sums(record, event);
        break;
    case RECORD_CORRUPTION:
        event->type = EVENT_CORRUPTION;
        event->text = text_of(field_text(record, "message"));
        break;
    case RECORD_SUMMARY:
        event->type = EVENT_EXIT;
        event->text = text_of(field_text(record, "status"));
        event->exit.code = field_number(record, "exit");
        break;
    default:
        break;
    }
}

static void finish(struct source *source, struct event *event)
{
    const struct file_reader *reader = &source->reader;

    if (reader->damage)
        source_defect(source, event, EVENT_DAMAGE, reader->damaged_line,
                      "%sthe records cannot be read: %s", reader->file ? "a part of " : "",
                      reader->damage);
    else if (source->records.gaps)
        source_defect(source, event, EVENT_DAMAGE, source->records.first_gap,
                      "%llu of these lines are not records",
                      (unsigned long long)source->records.gaps);
}

void source_open_records(struct source *source, const struct process_files *files)
{
    source_open(source, files->records_path, basename(files->records_path), files->clock_offset);
    source->parse = parse;
    source->finish = finish;
}
