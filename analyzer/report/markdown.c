#include "analyzer/report/render.h"
#include "analyzer/report/views.h"

#define ROWS_SHOWN 30

static struct table findings_table(const json_t *verdict)
{
    struct table table = {.align = "lll"};

    table_add(&table, "Check", "Finding", "Where", NULL);
    FOR_EACH_ITEM(finding, json_object_get(verdict, "findings")) {
        AUTO_FREE char *place = view_place(verdict, finding);

        if (table_rows(&table) < ROWS_SHOWN)
            table_add(&table, field_text(finding, "check"), field_text(finding, "message"), place,
                      NULL);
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
    table_draw_apart(out, AS_MARKDOWN, view_tests(verdict));
    FOR_EACH_ITEM(test, tests) {
        putc('\n', out);
        put_test(out, test, "##");
    }
}
