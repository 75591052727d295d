#include "analyzer/report/render.h"
#include "analyzer/report/views.h"

#define ROWS_SHOWN 30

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

    fputs(heading, out);
    escape_printf(out, AS_MARKDOWN, " %s: %s\n\n**Why:** %s\n\n**Run:** %s\n", view_word(verdict),
                  field_text(verdict, "name"), field_text(verdict, "reason"), totals);
    table_draw_apart(out, AS_MARKDOWN, findings_table(verdict));
    table_draw_apart(out, AS_MARKDOWN, view_faults(verdict, ROWS_SHOWN));
    table_draw_apart(out, AS_MARKDOWN, view_ports(verdict, ROWS_SHOWN));
    table_draw_apart(out, AS_MARKDOWN, view_baseline(verdict));
    if (allowed)
        escape_printf(out, AS_MARKDOWN, "\n**Allow-list:** %s\n", allowed);
    json_array_foreach(json_object_get(verdict, "notes"), index, note)
        escape_printf(out, AS_MARKDOWN, "\n**Note:** %s\n", text_of_json(note));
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
    table_draw_apart(out, AS_MARKDOWN, view_tests(verdict));
    json_array_foreach(tests, index, test) {
        putc('\n', out);
        put_test(out, test, "##");
    }
}
