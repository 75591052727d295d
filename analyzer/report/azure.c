/* Azure Pipelines logging commands. They only annotate: the exit code is what fails a step. */
#include "analyzer/report/render.h"
#include "analyzer/report/views.h"

/* Azure keeps no more than this many of each kind for a step. */
#define ISSUES_SHOWN 10

static void put_finding(FILE *out, const json_t *verdict, const json_t *finding)
{
    fputs("##vso[task.logissue type=error;", out);
    if (*field_text(finding, "file"))
        escape_printf(out, AS_AZURE, "sourcepath=%s;", field_text(finding, "file"));
    if (field_amount(finding, "line"))
        fprintf(out, "linenumber=%.0f;", field_amount(finding, "line"));
    escape_printf(out, AS_AZURE, "code=%s;]%s: %s%s\n", field_text(finding, "check"),
                  field_text(verdict, "name"),
                  field_is(finding, "outcome", "fail") ? "" : "inconclusive: ",
                  field_text(finding, "message"));
}

static void put_test(FILE *out, const json_t *verdict, size_t most)
{
    size_t shown = 0;

    FOR_EACH_ITEM(finding, json_object_get(verdict, "findings")) {
        if (!json_object_get(finding, "follows") && shown++ < most)
            put_finding(out, verdict, finding);
    }
    FOR_EACH_ITEM(item, json_object_get(json_object_get(verdict, "allow_list"), "entries")) {
        if (most > 1 && field_is(item, "state", "expired"))
            escape_printf(
                out, AS_AZURE,
                "##vso[task.logissue type=warning;]This allow-list entry has expired: %s\n",
                field_text(item, "id"));
    }
}

void render_azure(FILE *out, const json_t *verdict, const char *summary_path)
{
    const json_t *tests = json_object_get(verdict, "tests");

    if (!tests)
        put_test(out, verdict, ISSUES_SHOWN);
    FOR_EACH_ITEM(test, tests)
        put_test(out, test, 1);
    if (summary_path)
        escape_printf(out, AS_AZURE, "##vso[task.uploadsummary]%s\n", summary_path);
}
