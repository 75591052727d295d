#include <sys/stat.h>

#include "analyzer/checks/excuses.h"
#include "analyzer/input/file_reader.h"
#include "analyzer/input/manifest.h"
#include "analyzer/input/topic.h"
#include "analyzer/model/traffic.h"
#include "analyzer/scan.h"
#include "common/records/fields.h"

#define ADDRESSES_MAX 256

struct scan {
    struct run *run;
    struct process *process;
    bool errors_only;
    struct traffic *traffic; /* NULL unless the report lines are what traffic is judged from */
    struct calendar calendar;
    struct place place; /* a line with no stamp has the time of the one before */
    double last_report;
    bool started;
    char label[64]; /* what the launcher puts in front of each line */
};

/* For a log whose start was cut off: the first epoch stamp after a -H stamp gives the zone. */
static void anchor_from_later_lines(struct scan *scan)
{
    struct log_line line, human = {0};
    struct file_reader reader;
    struct error ignored;
    struct stat status;

    if (file_reader_open(&reader, scan->process->path, &ignored)) {
        for (struct text text; !scan->calendar.anchored && file_reader_next(&reader, &text);) {
            line_parse(&text, &line);
            if (line.stamp == STAMP_HUMAN) {
                human = line;
            } else if (line.stamp == STAMP_EPOCH && human.stamp) {
                calendar_anchor(&scan->calendar, line.time);
                calendar_time(&scan->calendar, &human);
            }
        }
        file_reader_close(&reader);
    }
    if (!scan->calendar.anchored) {
        calendar_anchor(&scan->calendar,
                        stat(scan->process->path, &status) ? 0 : (double)status.st_mtime);
        scan->calendar.zoned = true;
        scan->process->zone_unknown = true;
    }
    /* The next stamp is no step from that one. */
    scan->calendar.fresh = false;
}

static void take_stamp(struct scan *scan, const struct log_line *line)
{
    struct process *process = scan->process;

    if (line->stamp == STAMP_HUMAN && !scan->calendar.anchored)
        anchor_from_later_lines(scan);
    scan->place.time = calendar_time(&scan->calendar, line) - process->clock_offset;
    if (text_length(line->label) && !*scan->label && text_length(line->label) < sizeof(scan->label))
        memcpy(scan->label, line->label.at, text_length(line->label));
    if (scan->errors_only)
        return;
    if (!process->first.line) {
        process->first = scan->place;
        scan->last_report = scan->place.time;
        if (scan->traffic)
            traffic_line_start(scan->traffic, scan->place);
    }
    if (!(scan->place.time < process->last.time))
        process->last = scan->place;
}

static void take_start(struct scan *scan)
{
    struct process *process = scan->process;

    if (scan->started) {
        if (!history_explains_restart(&scan->run->history, process->stem, scan->place.time))
            findings_add(&process->findings, CHECK_CRASH, scan->place,
                         "the %s started again, and no fault had killed it: %s",
                         role_names[process->role],
                         process->exit.line ? "it had ended by itself" : "a silent crash");
        if (scan->traffic)
            traffic_line_start(scan->traffic, scan->place);
    }
    scan->started = true;
    scan->last_report = scan->place.time;
    process->exit = (struct place){process->name, 0, NAN};
    free(process->exit_status);
    process->exit_status = NULL;
}

static void take_command(struct process *process, struct text message)
{
    text_skip(&message, "Command line: ");
    if (!process->command_line)
        process->command_line = text_quote(message);
    if (!process->has_records)
        process->cadence = cadence_parse(message);
}

static void take_report(struct scan *scan, struct text message)
{
    struct process *process = scan->process;
    struct report_line report;

    if (!report_line_parse(message, &report))
        return;

    double time = scan->place.time, seconds = time - scan->last_report;
    struct sample sample = {scan->last_report,
                            time,
                            (double)report.ops,
                            seconds > 0 ? report.rate * seconds : 0,
                            report.p50,
                            report.p99,
                            NAN,
                            NAN};

    scan->last_report = time;
    if (process->role == ROLE_SERVER) {
        if (report.active)
            process->last_connected = time;
        if (report.ops)
            process->first_io = fmin(process->first_io, time);
    }
    if (report.ops)
        process->last_busy = time;
    if (!process->has_records)
        process_add_sample(process, &scan->run->history, &sample);
    if (scan->traffic)
        traffic_line_report(scan->traffic, scan->place, &report, &sample);
}

/* "..., local address 192.0.2.2:55327 remote address 192.0.2.1:20000" */
static void take_addresses(struct process *process, struct text message)
{
    struct text address = message;

    if (!text_skip_past(&message, " address ") || !text_until(&message, ' ', &address) ||
        !text_skip(&message, "remote address ") || process->servers.count == ADDRESSES_MAX)
        return;
    if (process->role == ROLE_CLIENT)
        address = message;
    for (size_t i = 0; i < process->servers.count; i++) {
        if (text_equal(address, text_of(process->servers.items[i])))
            return;
    }
    if (text_length(address) < 64)
        strlist_addf(&process->servers, "%.*s", (int)text_length(address), address.at);
}

static void take_exit(struct scan *scan, struct text message)
{
    struct process *process = scan->process;
    struct text status;

    process->exit = scan->place;
    if (text_skip_past(&message, "'") && text_until(&message, '\'', &status)) {
        free(process->exit_status);
        process->exit_status = text_quote(status);
    }
}

static void take_fact(struct scan *scan, enum line_kind kind, struct text message, bool torn)
{
    struct process *process = scan->process;

    if (kind == LINE_REPORT)
        take_report(scan, message);
    else if (kind == LINE_START)
        take_start(scan);
    else if (kind == LINE_COMMAND)
        take_command(process, message);
    else if (kind == LINE_VERSION &&
             (text_skip(&message, "Version ") || text_skip_past(&message, " on UCX ")))
        process_set_ucx_version(process, message);
    else if (kind == LINE_ADDRESSES && !torn)
        take_addresses(process, message);
    else if (kind == LINE_CHURN && !process->has_records)
        moments_add(&process->churn, scan->place.time);
    else if (kind == LINE_EXIT)
        take_exit(scan, message);
}

/* A scenario can give each role another UCX than the host's, so this is the last resort. */
static void guess_ucx_version(const struct run *run, struct process *process)
{
    const json_t *host = manifest_host(run->manifest, field_text(process->entry, "host"));

    process_set_ucx_version(process, text_of(field_text(host, "ucx_version")));
}

static void take_line(struct scan *scan, struct log_line *line, bool torn)
{
    if (line->stamp) {
        take_stamp(scan, line);
    } else if (line->source == SOURCE_BARE && text_skip(&line->message, scan->label)) {
        text_skip_blanks(&line->message);
        line->body = line->message;
    }

    enum line_kind kind = classify_line(line);

    if (kind == LINE_OTHER) {
        if (!scan->process->version && scan->process->entry)
            guess_ucx_version(scan->run, scan->process);

        enum check check = trouble_line(scan->process->trouble, line, scan->place, torn);

        if (scan->traffic && (check == CHECK_CONNECTION || check == CHECK_TIMEOUT))
            traffic_line_error(scan->traffic, scan->place.time);
    } else if (kind != LINE_ROUTINE && !scan->errors_only) {
        take_fact(scan, kind, line->message, torn);
    }
}

/* In a run that was cut short, a process may not have got as far as its first line. */
static enum check absence_check(const struct run *run)
{
    return run_was_cut_short(run) ? CHECK_CUT_SHORT : CHECK_LOG;
}

static void check_whole(const struct run *run, struct process *process,
                        const struct file_reader *reader)
{
    struct place place = {process->name, reader->damaged_line, NAN};

    if (reader->damaged)
        findings_add_text(&process->findings, CHECK_LOG, place,
                          "a part of the log cannot be read: ", reader->damage.text);
    else if (!reader->number)
        findings_add(&process->findings, absence_check(run), place, "the log is empty");
    else if (!process->first.line)
        findings_add(&process->findings, absence_check(run), place,
                     "the log has no line from io_demo");
}

static void read_log(struct scan *scan)
{
    struct process *process = scan->process;
    struct file_reader reader;
    struct error error;
    struct log_line line;

    scan->place = (struct place){process->name, 0, NAN};
    trouble_free(process->trouble);
    process->trouble = trouble_new(scan->run, process, scan->errors_only);
    if (!process->path) {
        findings_add(&process->findings, absence_check(scan->run), scan->place,
                     "the log is missing");
    } else if (!file_reader_open(&reader, process->path, &error)) {
        findings_add_text(&process->findings, CHECK_LOG, scan->place,
                          "the log cannot be read: ", error.text);
    } else {
        for (struct text text; !process->refusal && file_reader_next(&reader, &text);) {
            scan->place.line = reader.number;
            while (text_length(text)) {
                line_parse(&text, &line);
                take_line(scan, &line, reader.torn || text_length(text));
            }
        }
        if (!scan->errors_only)
            check_whole(scan->run, process, &reader);
        file_reader_close(&reader);
    }
    trouble_end_of_log(process->trouble);
}

void scan_log(struct run *run, struct process *process)
{
    read_log(
        &(struct scan){run, process, .traffic = process->has_records ? NULL : process->traffic});
}

void scan_log_again(struct run *run, struct process *process)
{
    read_log(&(struct scan){run, process, .errors_only = true});
}
