/* The events in a log. Stock's io_demo and ours write it in the same form, and UCX adds lines. */
#include <sys/stat.h>

#include "analyzer/input/source.h"
#include "common/records/run_files.h"

static enum event_type connection_line_type(struct text message)
{
    if (text_starts(message, "canceling ") || text_starts(message, "completing ") ||
        text_starts(message, "created ") || text_starts(message, "Connecting to ") ||
        text_starts(message, "disconnect, ep ") || text_starts(message, "closing ep ") ||
        text_starts(message, "disconnection completed") || text_starts(message, "released") ||
        (text_starts(message, "read ") && text_has(message, "MBs iops: ")))
        return EVENT_ROUTINE;
    return text_starts(message, "Remote id is ") ? EVENT_CONN : EVENT_MESSAGE;
}

static enum event_type ucx_line_type(struct text message)
{
    if (text_starts(message, "added [") || text_starts(message, "removed [") ||
        text_starts(message, "got new connection request ") || text_starts(message, "created ") ||
        text_starts(message, "started listener "))
        return EVENT_ROUTINE;
    return text_starts(message, "destroy connections") ? EVENT_EXIT : EVENT_MESSAGE;
}

static enum event_type demo_line_type(struct text message)
{
    if (text_starts(message, "total min:") || text_starts(message, "active:") ||
        ((text_starts(message, "read ") || text_starts(message, "write ")) &&
         text_has(message, " MBs")))
        return EVENT_INTERVAL;
    if (text_starts(message, "disconnecting ")) {
        if (text_ends(message, "due to \"churn\""))
            return EVENT_CONN;
        if (text_ends(message, "due to \"End of the Client run\"") ||
            text_ends(message, "due to \"end of run\"") || text_ends(message, "due to \"goodbye\""))
            return EVENT_ROUTINE;
        return EVENT_MESSAGE;
    }
    if (text_starts(message, "Connected to server ") || text_starts(message, "summary: ") ||
        text_starts(message, "UCX library path: ") || text_starts(message, "hint: ") ||
        text_starts(message, "saved the "))
        return EVENT_ROUTINE;
    if (text_starts(message, "iodemo "))
        return EVENT_VERSION;
    if (text_starts(message, "Starting io_demo"))
        return EVENT_START;
    if (text_starts(message, "Command line: "))
        return EVENT_COMMAND;
    if (text_starts(message, "Client exit with status ") ||
        text_starts(message, "Server exit with status "))
        return EVENT_EXIT;
    return EVENT_MESSAGE;
}

static enum event_type info_line_type(struct text message)
{
    if (text_starts(message, "Version "))
        return EVENT_VERSION;
    return text_starts(message, "ep_cfg[") || text_has(message, " cfg#") ? EVENT_LANES
                                                                         : EVENT_ROUTINE;
}

enum event_type log_line_type(const struct log_line *line)
{
    switch (line->source) {
    case SOURCE_CONNECTION:
        return connection_line_type(line->message);
    case SOURCE_UCX:
        return ucx_line_type(line->message);
    case SOURCE_DEMO:
        return demo_line_type(line->message);
    case SOURCE_LIBRARY:
        if (line->level == LEVEL_INFO)
            return info_line_type(line->message);
        /* An event can be a finding, and a call to rdmacm the cause of one. */
        if (line->level == LEVEL_DIAG && !text_starts(line->message, "IB Async event ") &&
            !text_starts(line->message, "rdma_"))
            return EVENT_ROUTINE;
        return EVENT_MESSAGE;
    case SOURCE_BARE:
        return text_length(line->message) ? EVENT_MESSAGE : EVENT_ROUTINE;
    default:
        return EVENT_MESSAGE;
    }
}

/* For a log whose start was cut off: the first epoch stamp after a -H stamp gives the zone. */
static void anchor_from_later_lines(struct source *source)
{
    struct calendar *calendar = &source->log.calendar;
    struct log_line line, human = {0};
    struct file_reader reader;
    struct stat status;

    file_reader_open(&reader, source->path);
    for (struct text text; !calendar->anchored && file_reader_next(&reader, &text);) {
        line_parse(&text, &line);
        if (line.stamp == STAMP_HUMAN) {
            human = line;
        } else if (line.stamp == STAMP_EPOCH && human.stamp) {
            calendar_anchor(calendar, line.time);
            calendar_time(calendar, &human);
        }
    }
    file_reader_close(&reader);
    if (!calendar->anchored) {
        calendar_anchor(calendar, stat(source->path, &status) ? 0 : (double)status.st_mtime);
        calendar->zoned = source->log.zone_guessed = true;
    }
    /* The next stamp is no step from that one. */
    calendar->fresh = false;
}

static void read_stamp(struct source *source, const struct log_line *line, struct event *event)
{
    size_t label_length = text_length(line->label);

    if (line->stamp == STAMP_HUMAN && !source->log.calendar.anchored)
        anchor_from_later_lines(source);
    source->place.time = source_time(source, calendar_time(&source->log.calendar, line));
    if (label_length && !*source->log.label && label_length < sizeof(source->log.label))
        memcpy(source->log.label, line->label.at, label_length);
    if (!source->understood)
        source->log.last_report = source->place.time;
    source->understood = true;
    event->place.time = source->place.time;
    event->stamp = source->log.zone_guessed ? STAMP_WITHOUT_ZONE : line->stamp;
}

static bool read_report(struct source *source, struct text message, struct event *event)
{
    struct report_line *report = &event->interval.line;
    double from = source->log.last_report, to = source->place.time;

    if (!report_line_parse(message, report))
        return false;
    event->interval.sample = (struct sample){
        .from = from,
        .to = to,
        .ops = (double)report->ops,
        .bytes = to > from ? report->rate * (to - from) : 0,
        .p50 = report->p50,
        .p99 = report->p99,
        .rss = NAN,
        .fds = NAN,
    };
    event->interval.connected = report->active > 0;
    source->log.last_report = to;
    return true;
}

/* A close for churn, or "..., local address 192.0.2.2:55327 remote address 192.0.2.1:20000". */
static bool read_conn(const struct log_line *line, bool torn, struct event *event)
{
    struct text rest = line->message;

    if (line->source == SOURCE_DEMO) {
        event->conn.what = CONN_EVENT_CLOSED;
        event->conn.reason = CLOSE_CHURN;
        return true;
    }
    if (torn || !text_skip_past(&rest, " address ") ||
        !text_until(&rest, ' ', &event->conn.local) || !text_skip(&rest, "remote address "))
        return false;
    event->conn.what = CONN_EVENT_CONNECTED;
    event->conn.peer = rest;
    return true;
}

static void read_message(struct source *source, const struct log_line *line, bool torn,
                         struct event *event)
{
    const struct shape *shape = lookup_shape(source->log.lookup, line, source->place.time);

    if (line->level == LEVEL_DIAG && shape->topic == TOPIC_NONE)
        lookup_note_cause(source->log.lookup, shape, line);
    event->message.line = line;
    event->message.count =
        1 + (source->log.left_out_at == source->place.line ? source->log.left_out : 0);
    event->message.torn = torn;
    event->message.shape = shape;
    event->message.lookup = source->log.lookup;
    event->message.topic = shape->topic;
    /* Its reason is cut off, and may well be an orderly one. */
    if (torn && text_starts(line->message, "disconnecting ") && !topic_is_fatal(shape->topic))
        event->message.topic = TOPIC_NONE;
}

static bool read_left_out(struct source *source, struct text message)
{
    uint64_t count;

    if (!text_skip(&message, RUN_LEFT_OUT) || !text_count(&message, &count) ||
        !text_equal(message, text_of(RUN_LIKE_THE_NEXT)))
        return false;
    source->log.left_out = count;
    source->log.left_out_at = source->place.line + 1;
    return true;
}

/* Fills in what the event's type needs. False if the line turns out to lack that. */
static bool read_details(struct source *source, const struct log_line *line, struct event *event)
{
    bool torn = source->reader.torn || text_length(source->rest);
    struct text rest = event->text = line->message;

    switch (event->type) {
    case EVENT_START:
        source->log.last_report = source->place.time;
        return true;
    case EVENT_COMMAND:
        return text_skip(&event->text, "Command line: ");
    case EVENT_VERSION:
        return text_skip(&event->text, "Version ") || text_skip_past(&event->text, " on UCX ");
    case EVENT_CONN:
        return read_conn(line, torn, event);
    case EVENT_INTERVAL:
        return read_report(source, line->message, event);
    case EVENT_EXIT:
        if (!text_skip_past(&rest, "'") || !text_until(&rest, '\'', &event->text))
            event->text = text_of("");
        event->exit.code = NAN;
        return true;
    case EVENT_MESSAGE:
        if (line->source == SOURCE_BARE && read_left_out(source, line->message))
            return false;
        read_message(source, line, torn, event);
        return true;
    default:
        return true;
    }
}

static void parse(struct source *source, struct event *event)
{
    struct log_line *line = &source->log.line;

    line_parse(&source->rest, line);
    if (line->stamp) {
        read_stamp(source, line, event);
    } else if (line->source == SOURCE_BARE && text_skip(&line->message, source->log.label)) {
        text_skip_blanks(&line->message);
        line->body = line->message;
    }
    event->type = log_line_type(line);
    if (event->type != EVENT_ROUTINE && !read_details(source, line, event))
        event->type = EVENT_ROUTINE;
}

static void finish(struct source *source, struct event *event)
{
    const struct file_reader *reader = &source->reader;

    if (!source->path)
        source_defect(source, event, EVENT_NO_LOG, 0, "the log is missing");
    else if (reader->damage)
        source_defect(source, event, EVENT_DAMAGE, reader->damaged_line,
                      "%sthe log cannot be read: %s", reader->file ? "a part of " : "",
                      reader->damage);
    else if (!reader->number)
        source_defect(source, event, EVENT_NO_LOG, 0, "the log is empty");
    else if (!source->understood)
        source_defect(source, event, EVENT_NO_LOG, 0, "the log has no line from io_demo");
}

void source_open_log(struct source *source, const struct process_files *files,
                     const struct allow_list *allow)
{
    source_open(source, files->path, files->name, files->clock_offset);
    source->parse = parse;
    source->finish = finish;
    source->log.lookup = lookup_new(allow);
}
