#include "analyzer/report/render.h"
#include "analyzer/report/views.h"

#define ROWS_SHOWN 30

static void put_paragraph(FILE *out, const char *lead, const char *text)
{
    if (!text)
        return;
    fprintf(out, "\n%s", lead);
    escape_put(out, AS_MARKDOWN, text);
    putc('\n', out);
}

static void put_table(FILE *out, struct table table)
{
    if (table_rows(&table))
        putc('\n', out);
    table_draw(out, AS_MARKDOWN, table);
}

static struct table findings_table(const json_t *verdict)
{
    struct table table = {.align = "lll"};
    size_t index;
    json_t *finding;

    table_add(&table, "Check", "Finding", "Where", NULL);
    json_array_foreach(json_object_get(verdict, "findings"), index, finding) {
        char *place = view_place(verdict, finding);

        if (index < ROWS_SHOWN)
            table_add(&table, field_text(finding, "check"), field_text(finding, "message"), place,
                      NULL);
        else
            table.left_out++;
        free(place);
    }
    return table;
}

static void put_test(FILE *out, const json_t *verdict, const char *heading)
{
    char *totals = view_totals(verdict), *allowed = view_allow_summary(verdict);
    size_t index;
    json_t *note;

    fprintf(out, "%s %s: ", heading, view_word(verdict));
    escape_put(out, AS_MARKDOWN, field_text(verdict, "name"));
    putc('\n', out);
    put_paragraph(out, "**Why:** ", field_text(verdict, "reason"));
    put_paragraph(out, "**Run:** ", totals);
    put_table(out, findings_table(verdict));
    put_table(out, view_faults(verdict, ROWS_SHOWN));
    put_table(out, view_ports(verdict, ROWS_SHOWN));
    put_table(out, view_baseline(verdict));
    put_paragraph(out, "**Allow-list:** ", allowed);
    json_array_foreach(json_object_get(verdict, "notes"), index, note)
        put_paragraph(out, "**Note:** ", json_string_value(note));
    free(totals);
    free(allowed);
}

void render_markdown(FILE *out, const json_t *verdict)
{
    const json_t *tests = json_object_get(verdict, "tests");
    size_t index;
    json_t *test;

    if (!tests) {
        put_test(out, verdict, "#");
        return;
    }
    fprintf(out, "# %s: %s\n", view_word(verdict), field_text(verdict, "reason"));
    put_table(out, view_tests(verdict));
    json_array_foreach(tests, index, test) {
        putc('\n', out);
        put_test(out, test, "##");
    }
}
