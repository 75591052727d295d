#include "analyzer/report/render.h"
#include "analyzer/report/views.h"

#define ROWS_SHOWN 30

/* The checks of those that follow from a finding. */
static char *followers_of(const json_t *findings, size_t index)
{
    AUTO_STRLIST names = {0};

    FOR_EACH_ITEM(other, findings) {
        if (view_follows(other, index) && !strlist_contains(&names, field_text(other, "check")))
            strlist_add(&names, field_text(other, "check"));
    }
    return strlist_join(&names, ", ");
}

static struct table findings_table(const json_t *verdict)
{
    const json_t *findings = json_object_get(verdict, "findings");
    struct table table = {.align = "llll"};
    json_t *finding;
    size_t index;

    table_add(&table, "Check", "Finding", "Where", "With it", NULL);
    json_array_foreach(findings, index, finding) {
        if (json_object_get(finding, "follows"))
            continue;

        AUTO_FREE char *place = view_place(verdict, finding), *with = followers_of(findings, index);

        if (table_rows(&table) < ROWS_SHOWN)
            table_add(&table, field_text(finding, "check"), field_text(finding, "message"), place,
                      with, NULL);
        else
            table.left_out++;
    }
    return table;
}

static void put_test(FILE *out, const json_t *verdict, const char *heading)
{
    AUTO_FREE char *totals = view_totals(verdict), *allowed = view_allow_summary(verdict);
    AUTO_FREE char *ucx = view_ucx(verdict);

    fputs(heading, out);
    escape_printf(out, AS_MARKDOWN, " %s: %s\n\n**Why:** %s\n\n**Run:** %s\n", view_word(verdict),
                  field_text(verdict, "name"), field_text(verdict, "reason"), totals);
    if (ucx)
        escape_printf(out, AS_MARKDOWN, "\n**Under test:** %s\n", ucx);
    table_draw_apart(out, AS_MARKDOWN, view_claims(verdict));
    table_draw_apart(out, AS_MARKDOWN, findings_table(verdict));
    table_draw_apart(out, AS_MARKDOWN, view_faults(verdict, ROWS_SHOWN));
    table_draw_apart(out, AS_MARKDOWN, view_ports(verdict, ROWS_SHOWN));
    table_draw_apart(out, AS_MARKDOWN, view_baseline(verdict));
    if (allowed)
        escape_printf(out, AS_MARKDOWN, "\n**Allow-list:** %s\n", allowed);
    FOR_EACH_ITEM(note, json_object_get(verdict, "notes"))
        escape_printf(out, AS_MARKDOWN, "\n**Note:** %s\n", text_of_json(note));
}

void render_markdown(FILE *out, const json_t *verdict)
{
    const json_t *tests = json_object_get(verdict, "tests");

    if (!tests) {
        put_test(out, verdict, "#");
        return;
    }
    fprintf(out, "# %s: %s\n", view_word(verdict), field_text(verdict, "reason"));
    table_draw_apart(out, AS_MARKDOWN, view_test_figures(verdict));
    FOR_EACH_ITEM(test, tests) {
        putc('\n', out);
        put_test(out, test, "##");
    }
}
