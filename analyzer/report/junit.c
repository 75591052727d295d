/* One suite with one case for each test. An inconclusive one is an <error>, so it is not green. */
#include "analyzer/report/render.h"
#include "analyzer/report/verdict.h"
#include "analyzer/report/views.h"
#include "common/base/files.h"

/* The terminal's report, line by line. */
static void put_report(FILE *out, const json_t *verdict)
{
    struct memory_file file;

    render_terminal(memory_file_open(&file), verdict, false);

    AUTO_FREE char *report = memory_file_close(&file);

    for (char *rest = report, *line; (line = strsep(&rest, "\n")) && rest;)
        escape_printf(out, AS_XML, "%s\n", line);
}

static void put_properties(FILE *out, const json_t *verdict)
{
    AUTO_FREE char *ucx = view_ucx(verdict);
    const char *name;
    json_t *claim;

    if (!ucx)
        return;
    fputs("    <properties>\n", out);
    escape_printf(out, AS_XML, "      <property name=\"ucx\" value=\"%s\"/>\n", ucx);
    json_object_foreach(json_object_get(verdict, "claims"), name, claim)
        escape_printf(out, AS_XML, "      <property name=\"claim.%s\" value=\"%s: %s\"/>\n", name,
                      field_text(claim, "state"), field_text(claim, "summary"));
    fputs("    </properties>\n", out);
}

static void put_suite(FILE *out, const json_t *verdict)
{
    static const char *const tags[] = {
        [EXIT_PASS] = "system-out", [EXIT_FAIL] = "failure", [EXIT_INCONCLUSIVE] = "error"};
    enum exit_code code = verdict_exit(verdict);
    const char *tag = tags[code];
    const json_t *first = json_array_get(json_object_get(verdict, "findings"), 0);
    double seconds = field_amount(verdict, "seconds");

    escape_printf(out, AS_XML, "  <testsuite name=\"%s\"", field_text(verdict, "name"));
    fprintf(out, " tests=\"1\" failures=\"%d\" errors=\"%d\" skipped=\"0\" time=\"%.3f\">\n",
            code == EXIT_FAIL ? 1 : 0, code == EXIT_INCONCLUSIVE ? 1 : 0, seconds);
    put_properties(out, verdict);
    escape_printf(out, AS_XML, "    <testcase classname=\"iodemo\" name=\"%s\"",
                  field_text(verdict, "name"));
    fprintf(out, " time=\"%.3f\">\n      <%s", seconds, tag);
    if (code != EXIT_PASS)
        escape_printf(out, AS_XML, " type=\"%s\" message=\"%s\"", field_text(first, "check"),
                      field_text(verdict, "reason"));
    putc('>', out);
    put_report(out, verdict);
    fprintf(out, "</%s>\n    </testcase>\n  </testsuite>\n", tag);
}

void render_junit(FILE *out, const json_t *verdict)
{
    const json_t *tests = json_object_get(verdict, "tests");
    size_t count = tests ? json_array_size(tests) : 1, counts[EXIT_INCONCLUSIVE + 1] = {0};

    for (size_t i = 0; i < count; i++)
        counts[verdict_exit(tests ? json_array_get(tests, i) : verdict)]++;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<testsuites name=\"iodemo\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\">\n",
            count, counts[EXIT_FAIL], counts[EXIT_INCONCLUSIVE]);
    for (size_t i = 0; i < count; i++)
        put_suite(out, tests ? json_array_get(tests, i) : verdict);
    fputs("</testsuites>\n", out);
}
