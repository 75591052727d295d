/* One page with no script and nothing to fetch. */
#include <sys/param.h>

#include "analyzer/checks/figures.h"
#include "analyzer/report/attachments.h"
#include "analyzer/report/chart.h"
#include "analyzer/report/render.h"
#include "analyzer/report/verdict.h"
#include "analyzer/report/views.h"
#include "common/base/shell.h"

#define FAULTS_SHOWN VERDICT_FAULTS_HELD
#define ATTACHMENTS_SHOWN 40
#define TIMELINE_BEFORE 10
#define TIMELINE_AFTER 20
#define FAULTS_UNFOLDED 20
#define FINDINGS_UNFOLDED 12

static const char style[] =
    ":root{color-scheme:light dark;--ink:#1c2330;--dim:#5d6878;--paper:#fff;--card:#f4f6f9;"
    "--rule:#dde2ea;--main:#1f66d0;--client:#4c9be8;--server:#8a5cd0;--tail:#c2410c;"
    "--fault:#f5a52440;--PASS:#187a3c;--FAIL:#c62828;--INCONCLUSIVE:#9a6700}\n"
    "@media(prefers-color-scheme:dark){:root{--ink:#e3e8ef;--dim:#9aa6b6;--paper:#14181f;"
    "--card:#1d232d;--rule:#303947;--main:#6aa9ff;--server:#b794f4;--tail:#fb923c;"
    "--PASS:#4cc674;--FAIL:#ff6b6b;--INCONCLUSIVE:#e3b341}}\n"
    "body{font:15px/1.45 system-ui,sans-serif;color:var(--ink);background:var(--paper);"
    "max-width:1040px;margin:0 auto;padding:24px 20px 60px;overflow-wrap:anywhere}\n"
    "header{background:var(--card);border-left:6px solid var(--tone);border-radius:6px;"
    "padding:14px 20px}\n"
    ".PASS{--tone:var(--PASS)}.FAIL{--tone:var(--FAIL)}.INCONCLUSIVE{--tone:var(--INCONCLUSIVE)}\n"
    ".RUNNING{--tone:var(--main)}tr[class]>td:nth-child(2){color:var(--tone);font-weight:600}\n"
    "#timeline table{font:13px/1.35 ui-monospace,monospace}#timeline td{padding:2px "
    "10px;border:0}\n"
    "#timeline td:nth-child(2){white-space:nowrap;font-weight:400}#timeline "
    "td:last-child{overflow-wrap:anywhere;min-width:24em}\n"
    ".line-row{--tone:var(--dim)}.fault-row{background:var(--fault)}\n"
    ".finding-row{color:var(--FAIL);background:var(--card)}\n"
    "h1{font-size:26px;margin:0}h1 b,li>b{color:var(--tone);margin-right:.3em}\n"
    "h2{font-size:18px;margin:30px 0 8px}p{margin:6px 0}.why{font-size:17px}\n"
    ".dim{color:var(--dim)}li{margin:8px 0}li:target{background:var(--card)}a{color:var(--main)}\n"
    "pre{font-size:13px;background:var(--card);border-radius:4px;padding:8px 12px;margin:6px 0;"
    "white-space:pre-wrap}\n"
    ".scroll{overflow-x:auto}table{border-collapse:collapse;width:100%;font-size:14px;"
    "font-variant-numeric:tabular-nums;overflow-wrap:normal}\n"
    "th,td{text-align:left;vertical-align:top;padding:5px 10px;border-bottom:1px solid "
    "var(--rule)}\n"
    "th{color:var(--dim);font-weight:600}.r{text-align:right;white-space:nowrap}\n"
    "td:first-child{white-space:nowrap}summary{cursor:pointer;color:var(--dim);margin:10px 0}\n"
    "figure{margin:22px 0 0}figcaption{color:var(--dim);font-size:13px}\n"
    "figcaption b{color:var(--ink);font-size:15px;margin-right:8px}\n"
    "figcaption i{display:inline-block;width:14px;height:3px;margin:0 5px 0 14px;"
    "vertical-align:middle;background:var(--line)}\n"
    "figcaption i.fault{height:12px}figcaption i.mark{width:3px;height:12px}\n"
    ".main{--line:var(--main)}.client{--line:var(--client)}.server{--line:var(--server)}"
    ".tail{--line:var(--tail)}\n"
    "svg{width:100%;display:block}svg text{font-size:12px;fill:var(--dim)}\n"
    ".grid{stroke:var(--rule)}.fault{--line:var(--fault);fill:var(--fault)}\n"
    ".curve{fill:none;stroke:var(--line);stroke-width:1.2;stroke-linejoin:round}\n"
    ".curve.main{stroke-width:2}.curve:hover{stroke-width:3.5}\n"
    ".mark{--line:var(--FAIL);fill:var(--FAIL);stroke:var(--FAIL)}\n";

static void put_element(FILE *out, const char *open, const char *text, const char *close)
{
    if (!text || !*text)
        return;
    fputs(open, out);
    escape_put(out, AS_XML, text);
    fputs(close, out);
}

static void put_section(FILE *out, const char *heading, struct table table)
{
    if (table_rows(&table))
        fprintf(out, "<h2>%s</h2>\n", heading);
    table_draw(out, AS_XML, table);
}

static void put_folded(FILE *out, const char *summary, struct table table)
{
    size_t rows = table_rows(&table);

    if (rows)
        fprintf(out, "<details><summary>%s (%zu)</summary>\n", summary, rows);
    table_draw(out, AS_XML, table);
    if (rows)
        fputs("</details>\n", out);
}

/* Leaves its item open. */
static void put_finding(FILE *out, const json_t *verdict, size_t index)
{
    const json_t *finding = json_array_get(json_object_get(verdict, "findings"), index);
    const json_t *detail = view_detail(finding);
    AUTO_FREE char *place = view_place(verdict, finding);

    fprintf(out, "<li id=\"finding-%zu\" value=\"%zu\" class=\"%s\">", index + 1, index + 1,
            field_is(finding, "outcome", "fail") ? "FAIL" : "INCONCLUSIVE");
    escape_printf(out, AS_XML, "<b>%s</b> %s", field_text(finding, "check"),
                  field_text(finding, "message"));
    put_element(out, "<div class=\"dim\">", place, "</div>");
    fputs(detail ? "<pre>" : "", out);
    FOR_EACH_ITEM(line, detail)
        put_element(out, "", json_string_value(line), "\n");
    fputs(detail ? "</pre>" : "", out);
}

static void put_followers(FILE *out, const json_t *verdict, size_t cause)
{
    const json_t *findings = json_object_get(verdict, "findings");
    size_t count = 0;

    FOR_EACH_ITEM(finding, findings)
        count += view_follows(finding, cause);
    if (!count)
        return;
    fprintf(out, "<details><summary>What came with it (%zu)</summary><ol>\n", count);
    for (size_t i = 0; i < json_array_size(findings); i++) {
        if (view_follows(json_array_get(findings, i), cause)) {
            put_finding(out, verdict, i);
            fputs("</li>\n", out);
        }
    }
    fputs("</ol></details>", out);
}

static void put_findings(FILE *out, const json_t *verdict)
{
    const json_t *findings = json_object_get(verdict, "findings");
    size_t causes = 0;

    if (!json_array_size(findings))
        return;
    fputs("<h2>Findings</h2>\n<ol>\n", out);
    for (size_t i = 0; i < json_array_size(findings); i++) {
        if (json_object_get(json_array_get(findings, i), "follows"))
            continue;
        if (causes++ == FINDINGS_UNFOLDED)
            fputs("</ol><details><summary>More findings</summary><ol>\n", out);
        put_finding(out, verdict, i);
        put_followers(out, verdict, i);
        fputs("</li>\n", out);
    }
    fputs(causes > FINDINGS_UNFOLDED ? "</ol></details>\n" : "</ol>\n", out);
}

static void put_timeline(FILE *out, const json_t *verdict)
{
    const json_t *entries = json_object_get(verdict, "timeline");
    size_t count = json_array_size(entries), centre = 0;

    if (!count)
        return;
    while (centre < count && !json_object_get(json_array_get(entries, centre), "finding"))
        centre++;

    size_t from = centre - MIN(centre, TIMELINE_BEFORE), to = MIN(count, centre + TIMELINE_AFTER);

    fputs("<section id=\"timeline\"><h2>Around the first finding</h2>\n", out);
    put_folded(out, "Earlier", view_timeline(verdict, 0, from));
    table_draw(out, AS_XML, view_timeline(verdict, from, to));
    put_folded(out, "Later", view_timeline(verdict, to, count));
    fputs("</section>\n", out);
}

static void put_attachments(FILE *out, const json_t *verdict, const struct run *run)
{
    json_t *path, *paths = json_object_get(verdict, "evidence");
    size_t index;

    fputs(paths ? "<h2>Evidence</h2>\n" : "", out);
    json_array_foreach(paths, index, path) {
        json_auto_t *text =
            index < ATTACHMENTS_SHOWN ? attachments_text(run, text_of_json(path)) : NULL;
        AUTO_FREE char *lines = xstrdup(text ? text_of_json(text) : "See the file.");

        escape_printf(out, AS_XML, "<details><summary>%s</summary><pre>", text_of_json(path));
        for (char *rest = lines, *line; (line = strsep(&rest, "\n"));)
            escape_printf(out, AS_XML, "%s\n", line);
        fputs("</pre></details>\n", out);
    }
}

static void put_faults(FILE *out, const json_t *verdict)
{
    bool many = view_fault_count(verdict) > FAULTS_UNFOLDED;
    struct table worst = view_faults(verdict, FAULTS_UNFOLDED);
    struct table ports = view_ports(verdict, FAULTS_UNFOLDED);

    worst.left_out = ports.left_out = 0;
    put_section(out, many ? "Faults that went worst" : "Faults", worst);
    if (many)
        put_folded(out, "More faults", view_faults(verdict, FAULTS_SHOWN));
    put_folded(out, "The slowest connections of each fault",
               view_connections(verdict, FAULTS_SHOWN));
    put_section(out, "Ports", ports);
    if (many)
        put_folded(out, "Ports in more faults", view_ports(verdict, FAULTS_SHOWN));
}

static void put_allow_list(FILE *out, const json_t *verdict)
{
    AUTO_FREE char *summary = view_allow_summary(verdict);

    fputs("<h2>Allow-list</h2>\n", out);
    if (!summary)
        fputs("<p>No line was excused.</p>\n", out);
    table_draw(out, AS_XML, view_allow_entries(verdict, "used"));
    put_section(out, "Expired allow-list entries", view_allow_entries(verdict, "expired"));
    put_folded(out, "Unused entries", view_allow_entries(verdict, "unused"));
}

static void put_command(FILE *out, const char *heading, const json_t *verdict, const char *key)
{
    AUTO_STRLIST words = {0};

    field_texts(verdict, key, &words);

    AUTO_FREE char *command = shell_join(&words);

    if (words.count)
        escape_printf(out, AS_XML, "<h2>%s</h2>\n<pre>%s</pre>\n", heading, command);
}

static void put_test(FILE *out, const json_t *verdict, const struct run *run)
{
    AUTO_FREE char *totals = view_totals(verdict), *ucx = view_ucx(verdict);

    put_element(out, "<p class=\"dim\">", totals, "");
    if (field_amount(verdict, "started"))
        fprintf(out, ". Started %s", figure_date(field_number(verdict, "started")).text);
    if (field_flag(verdict, "running"))
        fprintf(out, ". The run goes on: this page is as of %s", figure_date(run->end).text);
    fputs(".</p>\n", out);
    put_element(out, "<p class=\"dim\">", ucx, "</p>\n");
    FOR_EACH_ITEM(note, json_object_get(verdict, "notes"))
        put_element(out, "<p class=\"dim\">Note: ", json_string_value(note), "</p>\n");
    fputs("</header>\n", out);
    put_section(out, "Claims", view_claims(verdict));
    put_findings(out, verdict);
    chart_draw(out, verdict, run, CHART_THROUGHPUT);
    chart_draw(out, verdict, run, CHART_LATENCY);
    put_timeline(out, verdict);
    put_attachments(out, verdict, run);
    put_faults(out, verdict);
    put_section(out, "Ledger", view_ledger(verdict));
    put_section(out, "Baseline", view_baseline(verdict));
    chart_draw(out, verdict, run, CHART_MEMORY);
    chart_draw(out, verdict, run, CHART_DESCRIPTORS);
    if (run->count > FAULTS_UNFOLDED)
        put_folded(out, "Processes", view_processes(verdict));
    else
        put_section(out, "Processes", view_processes(verdict));
    put_allow_list(out, verdict);
    put_command(out, "To repeat the run", verdict, "command");
    put_command(out, "To repeat the analysis", verdict, "analyzer_command");
    if (!json_object_get(verdict, "command"))
        put_folded(out, "The command line in each log", view_command_lines(verdict));
}

static void put_tests(FILE *out, const json_t *verdict)
{
    fputs("</header>\n", out);
    put_section(out, "Tests", view_test_figures(verdict));
}

void render_html(FILE *out, const json_t *verdict, const struct run *run)
{
    const char *word = view_word(verdict);

    fprintf(out,
            "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" "
            "content=\"default-src 'none';style-src 'unsafe-inline'\">\n%s<title>%s",
            field_flag(verdict, "running") ? "<meta http-equiv=\"refresh\" content=\"30\">\n" : "",
            word);
    put_element(out, ": ", field_text(verdict, "name"), "");
    fprintf(out, "</title>\n<style>\n%s</style></head><body>\n", style);
    escape_printf(out, AS_XML, "<header class=\"%s\"><h1><b>%s</b> %s</h1>\n", word, word,
                  field_text(verdict, "name"));
    put_element(out, "<p class=\"why\">", field_text(verdict, "reason"), "</p>\n");
    if (run)
        put_test(out, verdict, run);
    else
        put_tests(out, verdict);
    fputs("</body></html>\n", out);
}
