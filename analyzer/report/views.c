#include "analyzer/report/views.h"

#include "analyzer/checks/baseline.h"
#include "analyzer/report/verdict.h"

#define HITS_NAMED 4

const char *view_word(const json_t *verdict)
{
    static const char *const words[] = {
        [EXIT_PASS] = "PASS", [EXIT_FAIL] = "FAIL", [EXIT_INCONCLUSIVE] = "INCONCLUSIVE"};

    return words[verdict_exit(verdict)];
}

static char *join_and_free(struct strlist *parts, const char *separator)
{
    char *text = strlist_join(parts, separator);

    strlist_free(parts);
    return text;
}

char *view_totals(const json_t *verdict)
{
    const json_t *totals = json_object_get(verdict, "totals");
    double clients = field_amount(totals, "clients"), servers = field_amount(totals, "servers");
    struct strlist parts = {0};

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
    return join_and_free(&parts, ", ");
}

char *view_place(const json_t *verdict, const json_t *finding)
{
    double time = field_number(finding, "t") - field_number(verdict, "started");
    double count = field_amount(finding, "count"), files = field_amount(finding, "files");
    struct strlist parts = {0};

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
    return join_and_free(&parts, ", ");
}

static const json_t *allow_entries(const json_t *verdict)
{
    return json_object_get(json_object_get(verdict, "allow_list"), "entries");
}

char *view_allow_summary(const json_t *verdict)
{
    struct strlist used = {0}, expired = {0}, parts = {0};
    size_t index, used_count = 0, unused = 0;
    double hits = 0;
    json_t *entry;

    json_array_foreach(allow_entries(verdict), index, entry) {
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

    char *used_text = join_and_free(&used, ", "), *expired_text = join_and_free(&expired, ", ");

    if (hits)
        strlist_addf(&parts, "%s line%s excused (%s)", figure_count(hits).text, hits > 1 ? "s" : "",
                     used_text);
    if (*expired_text)
        strlist_addf(&parts, "expired: %s", expired_text);
    if (parts.count && unused)
        strlist_addf(&parts, "%zu unused", unused);
    free(used_text);
    free(expired_text);
    return parts.count ? join_and_free(&parts, "; ") : NULL;
}

char *view_command(const json_t *arguments)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+=/.,:@%";
    struct strlist words = {0};
    size_t index;
    json_t *argument;

    json_array_foreach(arguments, index, argument) {
        const char *word = text_of_json(argument);
        char *quoted = xcalloc(4 * strlen(word) + sizeof("''"), 1), *end = stpcpy(quoted, "'");

        for (const char *c = word; *c; c++)
            end = *c == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, c, 1);
        *end = '\'';
        strlist_add(&words, *word && !word[strspn(word, plain)] ? word : quoted);
        free(quoted);
    }
    return join_and_free(&words, " ");
}

struct table view_processes(const json_t *verdict)
{
    struct table table = {.align = "llrrrr"};
    size_t index;
    json_t *process;

    table_add(&table, "Log", "UCX", "I/Os", "Data", "Memory", "Descriptors", NULL);
    json_array_foreach(json_object_get(verdict, "processes"), index, process) {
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
    size_t index;
    json_t *process;

    table_add(&table, "Log", "Command line", NULL);
    json_array_foreach(json_object_get(verdict, "processes"), index, process)
        table_add(&table, field_text(process, "log"), field_text(process, "command_line"), NULL);
    return table;
}

struct table view_allow_entries(const json_t *verdict, const char *state)
{
    struct table table = {.align = "lrll"};
    size_t index;
    json_t *entry;

    table_add(&table, "Entry", "Hits", "List", "Reason", NULL);
    json_array_foreach(allow_entries(verdict), index, entry) {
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
    size_t index;
    json_t *row;

    table_add(&table, "Against the baseline", "Then", "Now", "Ratio", NULL);
    json_array_foreach(json_object_get(verdict, "baseline"), index, row) {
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
    size_t index;
    json_t *test;

    table_add(&table, "Test", "Verdict", "Throughput", "Reason", NULL);
    json_array_foreach(json_object_get(verdict, "tests"), index, test) {
        table_add(&table, field_text(test, "name"), view_word(test),
                  figure_rate(field_number(json_object_get(test, "totals"), "throughput")).text,
                  field_text(test, "reason"), NULL);
    }
    return table;
}
