#include "analyzer/model/process.h"

#define NAMES_MAX 256
#define NAME_LENGTH_MAX 64

static void forget_ending(struct ending *ending)
{
    free(ending->status);
    *ending = (struct ending){.place = NOWHERE, .code = NAN};
}

void process_init(struct process *process, const struct process_files *files,
                  const struct manifest *manifest, struct history *history,
                  struct observer *observer)
{
    memset(process, 0, sizeof(*process));
    process->files = files;
    process->name = files->name;
    process->role = files->role;
    process->manifest = manifest;
    process->patience = CADENCE_DEFAULT.patience;
    process->first = process->last = place_in(files->name);
    process->end = process->last_connected = process->last_busy = NAN;
    for (int witness = 0; witness < WITNESSES; witness++)
        forget_ending(&process->endings[witness]);
    traffic_init(&process->traffic, files->name, path_of_process(files->life), history, observer);
}

/* Whether its traffic is followed through this witness's events. */
static bool shows_traffic(const struct process *process, const struct event *event)
{
    return process->role == ROLE_CLIENT &&
           (event->witness == WITNESS_RECORDS || !process_has_records(process));
}

/* The first that makes sense counts. */
static void take_version(struct process *process, struct text version)
{
    size_t length = 0;

    if (process->version || !(process->version = version_parse(version, 0)))
        return;
    while (length < text_length(version) && version.at[length] > ' ' && version.at[length] != ',')
        length++;
    snprintf(process->ucx_version, sizeof(process->ucx_version), "%.*s", (int)length, version.at);
}

static void take_command(struct process *process, struct text command)
{
    struct cadence cadence = cadence_parse(command);

    if (!process->command_line && text_length(command))
        process->command_line = text_quote(command);
    process->patience = process->traffic.patience = cadence.patience;
    process->validates = cadence.validates;
    process->traffic.retry_interval = cadence.retry_interval;
    process->traffic.rate = cadence.rate;
    if (!process_has_records(process))
        process->traffic.interval = cadence.interval;
}

static void take_stamp(struct process *process, const struct event *event)
{
    if (!process->first.line) {
        process->first = event->place;
        if (shows_traffic(process, event))
            traffic_line_start(&process->traffic, event->place);
    }
    if (!(event->place.time < process->last.time))
        process->last = event->place;
    if (event->stamp == STAMP_WITHOUT_ZONE)
        process->zone_unknown = true;
}

static void take_start(struct process *process, const struct event *event)
{
    struct traffic *traffic = &process->traffic;
    uint64_t earlier = process->starts[event->witness]++;

    forget_ending(&process->endings[event->witness]);
    if (!(process->latest.to > event->place.time))
        process->latest = (struct sample){0};
    if (event->witness == WITNESS_LOG) {
        if (earlier && shows_traffic(process, event))
            traffic_line_start(traffic, event->place);
        return;
    }
    resources_begin_life(&process->resources);
    take_version(process, text_of(event->start.ucx_version));
    take_command(process, text_of(event->start.command));
    /* Under -P 0 or -P inf, it has none. */
    if (!isnan(event->start.interval))
        traffic->interval = event->start.interval;
    else if (*event->start.command)
        traffic->interval = INFINITY;
    if (!process->ucx_path && *event->start.ucx_path)
        process->ucx_path = xstrdup(event->start.ucx_path);
    if (shows_traffic(process, event))
        traffic_record_start(traffic, event);
}

static void add_name(struct strlist *names, struct text name)
{
    if (!text_length(name) || text_length(name) >= NAME_LENGTH_MAX || names->count == NAMES_MAX)
        return;
    for (size_t i = 0; i < names->count; i++) {
        if (text_equal(name, text_of(names->items[i])))
            return;
    }
    strlist_addf(names, "%.*s", (int)text_length(name), name.at);
}

static void take_lanes(struct process *process, struct text line)
{
    struct text lanes, lane;

    while (text_skip_past(&line, "(") && text_until(&line, ')', &lanes)) {
        while (text_until(&lanes, ' ', &lane))
            add_name(&process->transports, lane);
        add_name(&process->transports, lanes);
    }
}

/* A client's record, in which `local` is a whole string. */
static void track_given_up(struct process *process, const struct event *event, bool lost)
{
    const struct history *history = process->traffic.history;
    double time = event->place.time;

    if (event->conn.what == CONN_EVENT_CONNECTED)
        given_up_connect(&process->given_up, event);
    else if (lost && history->count &&
             (history_covers(history, process_path(process), time, history->grace) ||
              moments_between(&process->traffic.late_failures, time, time)))
        given_up_add(&process->given_up, event);
}

static void take_conn(struct process *process, const struct event *event)
{
    bool closed = event->conn.what == CONN_EVENT_CLOSED;
    bool lost = closed || event->conn.what == CONN_EVENT_FAILED;

    if (event->conn.what == CONN_EVENT_CONNECTED)
        add_name(&process->servers,
                 process->role == ROLE_CLIENT ? event->conn.peer : event->conn.local);
    if (closed && event->conn.reason == CLOSE_CHURN)
        moments_add(&process->churn, event->place.time);
    if (lost)
        process->resources.closes++;
    if (event->witness != WITNESS_RECORDS)
        return;
    FOR_EACH_ITEM(lane, event->conn.transports) {
        AUTO_FREE char *name =
            xasprintf("%.32s/%.64s", field_text(lane, "transport"), field_text(lane, "device"));

        add_name(&process->transports, text_of(name));
    }
    if (!shows_traffic(process, event))
        return;
    traffic_record_conn(&process->traffic, event);
    track_given_up(process, event, lost);
    if (closed)
        accounts_take_close(&process->accounts, event);
}

static void take_sums(struct process *process, const struct event *event)
{
    for (int kind = 0; kind < OP_KINDS; kind++)
        histogram_merge_json(&process->latency, event->interval.latency[kind]);
    accounts_take_interval(&process->accounts, process->traffic.history, event);
}

static void take_interval(struct process *process, const struct event *event)
{
    const struct sample *sample = &event->interval.sample;
    struct traffic *traffic = &process->traffic;
    double seconds = sample->to - sample->from;
    /* The interval in which a process was stopped ends with closing, not with traffic. */
    bool whole = !(sample->to > process->manifest->ended) && seconds > 0.9 * traffic->interval;

    process->latest = *sample;
    process->ops += sample->ops;
    process->bytes += sample->bytes;
    series_add(&process->series, sample);
    if (seconds > 0 && history_last_end(traffic->history, sample->to) <= sample->from) {
        process->healthy_bytes += sample->bytes;
        process->healthy_seconds += seconds;
    }
    if (sample->ops)
        process->last_busy = sample->to;
    if (event->witness == WITNESS_RECORDS) {
        take_sums(process, event);
        resources_take(&process->resources, traffic->history, event, whole);
    }
    if (process->role == ROLE_SERVER) {
        if (event->interval.connected)
            process->last_connected = sample->to;
        traffic->first_io = fmin(traffic->first_io, process->last_busy);
    } else if (event->witness == WITNESS_RECORDS) {
        traffic_record_interval(traffic, event, whole);
    } else {
        traffic_line_report(traffic, event);
    }
}

static void take_exit(struct process *process, const struct event *event)
{
    struct ending *ending = &process->endings[event->witness];

    ending->place = event->place;
    ending->code = event->exit.code;
    if (text_length(event->text)) {
        free(ending->status);
        ending->status = text_quote(event->text);
    }
}

static void take_message(struct process *process, const struct event *event)
{
    enum topic topic = event->message.topic;
    double time = event->place.time;

    /* A scenario can give each role another UCX than the host's, so this is the last resort. */
    if (!process->version && process->files->life)
        take_version(process,
                     text_of(manifest_ucx_version(process->manifest, process->files->life->host)));
    if (topic_is_fatal(topic))
        process->death_logged = true;
    if ((topic != TOPIC_CONNECTION && topic != TOPIC_TIMEOUT) || !shows_traffic(process, event))
        return;
    /* Teardown is no sign that an earlier fault hit the traffic. */
    if (!(fabs(time - process_planned_end(process)) <= TEARDOWN) ||
        history_excuses(process->traffic.history, time, 0))
        traffic_line_error(&process->traffic, time, topic == TOPIC_TIMEOUT);
}

void process_take(struct process *process, const struct event *event)
{
    if (event->stamp)
        take_stamp(process, event);
    if (event->type == EVENT_ROUTINE)
        return;

    /* Records count from their first start on, and the log's version of them until then. */
    bool counts = (event->witness == WITNESS_RECORDS) == process_has_records(process);

    if (event->type == EVENT_MESSAGE) {
        take_message(process, event);
    } else if (event->type == EVENT_INTERVAL && counts) {
        take_interval(process, event);
    } else if (event->type == EVENT_TALLY && counts) {
        take_sums(process, event);
    } else if (event->type == EVENT_CONN && counts) {
        take_conn(process, event);
    } else if (event->type == EVENT_START) {
        take_start(process, event);
    } else if (event->type == EVENT_COMMAND) {
        take_command(process, event->text);
    } else if (event->type == EVENT_VERSION) {
        take_version(process, event->text);
    } else if (event->type == EVENT_LANES && !process_has_records(process)) {
        take_lanes(process, event->text);
    } else if (event->type == EVENT_EXIT) {
        take_exit(process, event);
    } else if (event->type == EVENT_CORRUPTION && !process->corruption) {
        process->corruption = xstrndup(event->text.at, text_length(event->text));
        process->corruption_place = event->place;
    } else if (event->type == EVENT_OVERTAKEN && event->overtaken.certain && !process->lost) {
        process->lost = xasprintf("%.100s: %.300s", event->overtaken.peer, event->text.at);
        process->lost_place = event->place;
    }
}

struct ending process_ending(const struct process *process)
{
    struct ending logged = process->endings[WITNESS_LOG],
                  ending = process->endings[WITNESS_RECORDS];

    /* Records that end in an earlier life than the log say nothing of this one. */
    if (!ending.place.line || process->starts[WITNESS_RECORDS] < process->starts[WITNESS_LOG]) {
        logged.code = ending.code;
        return logged;
    }
    if (!ending.status)
        ending.status = logged.status;
    if (logged.place.line)
        ending.place = logged.place;
    return ending;
}

double process_known_end(const struct process *process)
{
    const struct life *life = process->files->life;

    return fmin(process_ending(process).place.time, life ? life->ended : NAN);
}

double process_planned_end(const struct process *process)
{
    const struct manifest *manifest = process->manifest;

    if (manifest->provisional)
        return NAN;
    if (manifest->stopped != STOP_NONE)
        return manifest->ended;
    return (isnan(manifest->started) ? process->first.time : manifest->started) + manifest->delay +
           manifest->duration;
}

void process_free(struct process *process)
{
    for (int witness = 0; witness < WITNESSES; witness++)
        forget_ending(&process->endings[witness]);
    free(process->command_line);
    free(process->corruption);
    free(process->lost);
    free(process->ucx_path);
    strlist_free(&process->transports);
    free(process->churn.times);
    given_up_free(&process->given_up);
    strlist_free(&process->servers);
    traffic_free(&process->traffic);
}
