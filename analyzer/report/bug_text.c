/* The text of a bug report: what broke, on what, and the command that repeats it. */
#include "analyzer/report/render.h"
#include "analyzer/report/views.h"

#define EVIDENCE_SHOWN 12

static void put_repeat(FILE *out, const json_t *verdict)
{
    fputs("\nTo repeat it\n", out);
    if (json_object_get(verdict, "command")) {
        fputs("  io_run run-scenario.json\n", out);
        return;
    }
    FOR_EACH_ITEM(process, json_object_get(verdict, "processes"))
        escape_printf(out, AS_PLAIN, "  %s: %s\n", field_text(process, "log"),
                      field_text(process, "command_line"));
}

static void put_files(FILE *out, const json_t *verdict)
{
    const json_t *evidence = json_object_get(verdict, "evidence");
    size_t count = json_array_size(evidence);

    fputs("\nWhere to look\n  report.html, for the charts and a timeline of all hosts\n", out);
    for (size_t i = 0; i < count && i < EVIDENCE_SHOWN; i++)
        escape_printf(out, AS_PLAIN, "  %s\n", text_of_json(json_array_get(evidence, i)));
    if (count > EVIDENCE_SHOWN)
        fprintf(out, "  ... and %zu more there\n", count - EVIDENCE_SHOWN);
}

void render_bug_text(FILE *out, const json_t *verdict)
{
    AUTO_FREE char *totals = view_totals(verdict), *ucx = view_ucx(verdict);

    escape_printf(out, AS_PLAIN, "FAIL: %s\n\nWhat broke\n", field_text(verdict, "reason"));
    render_findings(out, verdict);
    escape_printf(out, AS_PLAIN, "\nOn what\n  %s\n  %s: %s\n  iodemo %s\n", ucx,
                  field_text(verdict, "name"), totals, field_text(verdict, "version"));
    put_repeat(out, verdict);
    put_files(out, verdict);
}
