#include "analyzer/report/render.h"
#include "analyzer/report/verdict.h"
#include "analyzer/report/views.h"

#define FAULTS_SHOWN 12
#define FINDINGS_SHOWN 30
#define DETAIL_SHOWN 8
#define FOLLOWERS_SHOWN 6

static void put_line(FILE *out, const char *lead, const char *text)
{
    if (text && *text)
        escape_printf(out, AS_PLAIN, "%s%s\n", lead, text);
}

static void put_finding(FILE *out, const json_t *verdict, size_t index)
{
    const json_t *findings = json_object_get(verdict, "findings");
    const json_t *finding = json_array_get(findings, index), *detail = view_detail(finding);
    AUTO_FREE char *place = view_place(verdict, finding);
    size_t followers = 0;

    escape_printf(out, AS_PLAIN, "  %s: %s\n", field_text(finding, "check"),
                  field_text(finding, "message"));
    put_line(out, "      ", place);
    for (size_t i = 0; i < json_array_size(detail) && i < DETAIL_SHOWN; i++)
        put_line(out, "      ", text_of_json(json_array_get(detail, i)));
    FOR_EACH_ITEM(other, findings) {
        if (view_follows(other, index) && followers++ < FOLLOWERS_SHOWN)
            escape_printf(out, AS_PLAIN, "      with it, %s: %s\n", field_text(other, "check"),
                          field_text(other, "message"));
    }
    if (followers > FOLLOWERS_SHOWN)
        fprintf(out, "      ... and %zu more with it\n", followers - FOLLOWERS_SHOWN);
}

void render_findings(FILE *out, const json_t *verdict)
{
    size_t index, causes = 0;
    json_t *finding;

    json_array_foreach(json_object_get(verdict, "findings"), index, finding) {
        if (!json_object_get(finding, "follows") && causes++ < FINDINGS_SHOWN)
            put_finding(out, verdict, index);
    }
    if (causes > FINDINGS_SHOWN)
        fprintf(out, "  ... and %zu more, in the files of --out\n", causes - FINDINGS_SHOWN);
}

static void put_test(FILE *out, const json_t *verdict)
{
    const json_t *findings = json_object_get(verdict, "findings");
    AUTO_FREE char *totals = view_totals(verdict), *allowed = view_allow_summary(verdict);
    AUTO_FREE char *ucx = view_ucx(verdict);

    escape_printf(out, AS_PLAIN, "%s: %s\n", field_text(verdict, "name"), totals);
    put_line(out, "", ucx);
    table_draw_apart(out, AS_PLAIN, view_faults(verdict, FAULTS_SHOWN));
    table_draw_apart(out, AS_PLAIN, view_baseline(verdict));
    table_draw_apart(out, AS_PLAIN, view_claims(verdict));
    if (json_array_size(findings))
        putc('\n', out);
    render_findings(out, verdict);
    putc('\n', out);
    put_line(out, "Allow-list: ", allowed);
    FOR_EACH_ITEM(note, json_object_get(verdict, "notes"))
        put_line(out, "Note: ", text_of_json(note));
}

void render_terminal(FILE *out, const json_t *verdict, bool color)
{
    static const int colors[] = {[EXIT_PASS] = 32, [EXIT_FAIL] = 31, [EXIT_INCONCLUSIVE] = 33};

    if (json_object_get(verdict, "tests")) {
        table_draw(out, AS_PLAIN, view_tests(verdict));
        putc('\n', out);
    } else {
        put_test(out, verdict);
    }
    if (color)
        fprintf(out, "\033[1;%dm%s\033[0m", colors[verdict_exit(verdict)], view_word(verdict));
    else
        fputs(view_word(verdict), out);
    put_line(out, ": ", field_text(verdict, "reason"));
}
