#include "analyzer/report/views.h"

#include "analyzer/checks/baseline.h"
#include "analyzer/report/verdict.h"

#define HITS_NAMED 4

const char *view_word(const json_t *verdict)
{
    static const char *const words[] = {
        [EXIT_PASS] = "PASS", [EXIT_FAIL] = "FAIL", [EXIT_INCONCLUSIVE] = "INCONCLUSIVE"};

    return field_is(verdict, "verdict", VERDICT_RUNNING) ? "RUNNING" : words[verdict_exit(verdict)];
}

char *view_totals(const json_t *verdict)
{
    const json_t *totals = json_object_get(verdict, "totals");
    double clients = field_amount(totals, "clients"), servers = field_amount(totals, "servers");
    AUTO_STRLIST parts = {0};

    strlist_addf(&parts, "%.0f client%s", clients, clients == 1 ? "" : "s");
    strlist_addf(&parts, "%.0f server%s", servers, servers == 1 ? "" : "s");
    if (field_amount(verdict, "seconds"))
        strlist_add(&parts, figure_seconds(field_number(verdict, "seconds")).text);
    strlist_addf(&parts, "%s I/Os", figure_count(field_amount(totals, "ops")).text);
    if (field_amount(totals, "throughput"))
        strlist_add(&parts, figure_rate(field_number(totals, "throughput")).text);
    if (field_amount(totals, "p50_ns"))
        strlist_addf(&parts, "latency p50 %s, p99 %s",
                     figure_nanoseconds(field_number(totals, "p50_ns")).text,
                     figure_nanoseconds(field_number(totals, "p99_ns")).text);
    return strlist_join(&parts, ", ");
}

char *view_place(const json_t *verdict, const json_t *finding)
{
    double time = field_number(finding, "t") - field_number(verdict, "started");
    double count = field_amount(finding, "count"), files = field_amount(finding, "files");
    AUTO_STRLIST parts = {0};

    if (field_amount(finding, "line"))
        strlist_addf(&parts, "%s:%.0f", field_text(finding, "file"), field_amount(finding, "line"));
    else if (*field_text(finding, "file"))
        strlist_add(&parts, field_text(finding, "file"));
    if (!isnan(time))
        strlist_addf(&parts, "at %s", figure_seconds(time).text);
    if (*field_text(finding, "context"))
        strlist_add(&parts, field_text(finding, "context"));
    if (files > 1)
        strlist_addf(&parts, "%s times in %.0f files", figure_count(count).text, files);
    else if (count > 1)
        strlist_addf(&parts, "%s times", figure_count(count).text);
    return strlist_join(&parts, ", ");
}

const json_t *view_detail(const json_t *finding)
{
    const json_t *backtrace = json_object_get(finding, "backtrace");

    return backtrace ? backtrace : json_object_get(finding, "detail");
}

static const json_t *allow_entries(const json_t *verdict)
{
    return json_object_get(json_object_get(verdict, "allow_list"), "entries");
}

char *view_allow_summary(const json_t *verdict)
{
    AUTO_STRLIST used = {0}, expired = {0}, parts = {0};
    size_t used_count = 0, unused = 0;
    double hits = 0;

    FOR_EACH_ITEM(entry, allow_entries(verdict)) {
        hits += field_amount(entry, "hits");
        if (field_is(entry, "state", "unused"))
            unused++;
        if (field_is(entry, "state", "expired"))
            strlist_add(&expired, field_text(entry, "id"));
        if (field_is(entry, "state", "used") && used_count++ < HITS_NAMED)
            strlist_addf(&used, "%s %s", field_text(entry, "id"),
                         figure_count(field_amount(entry, "hits")).text);
    }
    if (used_count > HITS_NAMED)
        strlist_addf(&used, "%zu more", used_count - HITS_NAMED);

    AUTO_FREE char *used_text = strlist_join(&used, ", "),
                   *expired_text = strlist_join(&expired, ", ");

    if (hits)
        strlist_addf(&parts, "%s line%s excused (%s)", figure_count(hits).text, hits > 1 ? "s" : "",
                     used_text);
    if (*expired_text)
        strlist_addf(&parts, "expired: %s", expired_text);
    if (parts.count && unused)
        strlist_addf(&parts, "%zu unused", unused);
    return parts.count ? strlist_join(&parts, "; ") : NULL;
}

struct table view_processes(const json_t *verdict)
{
    struct table table = {.align = "llrrrr"};

    table_add(&table, "Log", "UCX", "I/Os", "Data", "Memory", "Descriptors", NULL);
    FOR_EACH_ITEM(process, json_object_get(verdict, "processes")) {
        table_add(&table, field_text(process, "log"), field_text(process, "ucx_version"),
                  figure_count(field_number(process, "ops")).text,
                  figure_bytes(field_number(process, "bytes")).text, NULL);
        if (!field_amount(process, "rss_first")) {
            table_add(&table, "-", "-", NULL);
            continue;
        }
        strlist_addf(&table.cells, "%s to %s",
                     figure_bytes(field_number(process, "rss_first")).text,
                     figure_bytes(field_number(process, "rss_last")).text);
        strlist_addf(&table.cells, "%s to %s",
                     figure_count(field_number(process, "fds_first")).text,
                     figure_count(field_number(process, "fds_last")).text);
    }
    return table;
}

struct table view_command_lines(const json_t *verdict)
{
    struct table table = {.align = "ll"};

    table_add(&table, "Log", "Command line", NULL);
    FOR_EACH_ITEM(process, json_object_get(verdict, "processes"))
        table_add(&table, field_text(process, "log"), field_text(process, "command_line"), NULL);
    return table;
}

struct table view_allow_entries(const json_t *verdict, const char *state)
{
    struct table table = {.align = "lrll"};

    table_add(&table, "Entry", "Hits", "List", "Reason", NULL);
    FOR_EACH_ITEM(entry, allow_entries(verdict)) {
        const char *issue = field_text(entry, "issue");

        if (!field_is(entry, "state", state))
            continue;
        table_add(&table, field_text(entry, "id"), figure_count(field_number(entry, "hits")).text,
                  basename(field_text(entry, "file")), NULL);
        strlist_addf(&table.cells, "%s%s%s", field_text(entry, "reason"), *issue ? " " : "", issue);
    }
    return table;
}

struct table view_baseline(const json_t *verdict)
{
    struct table table = {.align = "lrrr"};

    table_add(&table, "Against the baseline", "Then", "Now", "Ratio", NULL);
    FOR_EACH_ITEM(row, json_object_get(verdict, "baseline")) {
        const struct metric *metric = metric_named(field_text(row, "metric"));

        if (metric)
            table_add(&table, metric->label, metric->figure(field_number(row, "baseline")).text,
                      metric->figure(field_number(row, "current")).text,
                      figure_percent(field_number(row, "ratio")).text, NULL);
    }
    return table;
}

struct table view_tests(const json_t *verdict)
{
    struct table table = {.align = "llrl"};

    table_add(&table, "Test", "Verdict", "Throughput", "Reason", NULL);
    FOR_EACH_ITEM(test, json_object_get(verdict, "tests")) {
        table_add(&table, field_text(test, "name"), view_word(test),
                  figure_rate(field_number(json_object_get(test, "totals"), "throughput")).text,
                  field_text(test, "reason"), NULL);
    }
    return table;
}

struct table view_test_figures(const json_t *verdict)
{
    struct table table = {.align = "lllrrrrr"};

    table_add(&table, "Test", "Verdict", "Reason", "I/Os", "Throughput", "p99", "Faults",
              "Slowest recovery", NULL);
    FOR_EACH_ITEM(test, json_object_get(verdict, "tests")) {
        const json_t *totals = json_object_get(test, "totals");

        table_add(&table, *field_text(test, "name") ? field_text(test, "name") : "?",
                  view_word(test), field_text(test, "reason"),
                  figure_count(field_number(totals, "ops")).text,
                  figure_rate(field_number(totals, "throughput")).text,
                  figure_nanoseconds(field_number(totals, "p99_ns")).text,
                  figure_count(totals ? (double)view_fault_count(test) : NAN).text,
                  figure_seconds(field_number(totals, "max_recovery")).text, NULL);
        strlist_addf(&table.links, "%s/report.html", field_text(test, "directory"));
        strlist_add(&table.classes, view_word(test));
    }
    return table;
}

struct table view_timeline(const json_t *verdict, size_t from, size_t to)
{
    struct table table = {.align = "rll"};

    table_add(&table, "At", "From", "What", NULL);
    for (size_t i = from; i < to; i++) {
        const json_t *entry = json_array_get(json_object_get(verdict, "timeline"), i);
        const char *kind = json_object_get(entry, "fault") ? "fault" : "finding";
        struct text file = text_of(field_text(entry, "file"));

        strlist_addf(&table.cells, "%.3f s",
                     field_number(entry, "t") - field_amount(verdict, "started"));
        text_skip(&file, "iodemo_");
        if (text_length(file))
            strlist_addf(&table.cells, "%s:%.0f", file.at, field_amount(entry, "line"));
        else
            strlist_addf(&table.cells, "%s %.0f", kind, field_amount(entry, kind));
        table_add(&table, field_text(entry, "text"), NULL);
        strlist_addf(&table.classes, "%s-row", text_length(file) ? "line" : kind);
    }
    return table;
}
