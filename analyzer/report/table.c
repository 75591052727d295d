#include "analyzer/report/table.h"

void table_add(struct table *table, ...)
{
    va_list args;

    va_start(args, table);
    for (const char *cell; (cell = va_arg(args, const char *));)
        strlist_add(&table->cells, cell);
    va_end(args);
}

size_t table_rows(const struct table *table)
{
    return table->cells.count / strlen(table->align) - 1;
}

static int width_of(const char *text)
{
    int width = 0;

    for (; *text; text++) {
        if ((*text & 0xc0) != 0x80)
            width++;
    }
    return width;
}

static void draw_plain(FILE *out, const struct table *table, size_t columns)
{
    AUTO_FREE int *widths = xcalloc(columns, sizeof(*widths));

    for (size_t i = 0; i < table->cells.count; i++) {
        if (width_of(table->cells.items[i]) > widths[i % columns])
            widths[i % columns] = width_of(table->cells.items[i]);
    }
    for (size_t i = 0; i < table->cells.count; i++) {
        size_t column = i % columns;
        int padding = widths[column] - width_of(table->cells.items[i]);
        bool right = table->align[column] == 'r';

        fprintf(out, "%*s", 2 + (right ? padding : 0), "");
        escape_put(out, AS_PLAIN, table->cells.items[i]);
        if (column == columns - 1)
            putc('\n', out);
        else if (!right)
            fprintf(out, "%*s", padding, "");
    }
    if (table->left_out)
        fprintf(out, "  ... and %zu more\n", table->left_out);
}

static void draw_markdown(FILE *out, const struct table *table, size_t columns)
{
    for (size_t i = 0; i < table->cells.count; i++) {
        escape_printf(out, AS_MARKDOWN, "| %s ", table->cells.items[i]);
        if (i % columns == columns - 1)
            fputs("|\n", out);
        if (i != columns - 1)
            continue;
        for (size_t column = 0; column < columns; column++)
            fputs(table->align[column] == 'r' ? "|--:" : "|---", out);
        fputs("|\n", out);
    }
    if (table->left_out)
        fprintf(out, "\n%zu more are in verdict.json.\n", table->left_out);
}

static void draw_html_cell(FILE *out, const struct table *table, size_t row, size_t column)
{
    const char *tag = row ? "td" : "th";
    bool linked = row && !column && table->links.count;

    fprintf(out, "<%s%s>", tag, table->align[column] == 'r' ? " class=\"r\"" : "");
    if (linked) {
        fputs("<a href=\"./", out);
        escape_put(out, AS_URL, table->links.items[row - 1]);
        fputs("\">", out);
    }
    escape_put(out, AS_XML, table->cells.items[row * strlen(table->align) + column]);
    fprintf(out, "%s</%s>", linked ? "</a>" : "", tag);
}

static void draw_html(FILE *out, const struct table *table, size_t columns)
{
    fputs("<div class=\"scroll\"><table>\n", out);
    for (size_t row = 0; row <= table_rows(table); row++) {
        if (row && table->classes.count)
            escape_printf(out, AS_XML, "<tr class=\"%s\">", table->classes.items[row - 1]);
        else
            fputs("<tr>", out);
        for (size_t column = 0; column < columns; column++)
            draw_html_cell(out, table, row, column);
        fputs("</tr>\n", out);
    }
    fputs("</table></div>\n", out);
    if (table->left_out)
        fprintf(out, "<p class=\"dim\">%zu more are in verdict.json.</p>\n", table->left_out);
}

void table_draw(FILE *out, enum escape form, struct table table)
{
    size_t rows = table_rows(&table), columns = strlen(table.align);

    if (rows && form == AS_PLAIN)
        draw_plain(out, &table, columns);
    else if (rows && form == AS_MARKDOWN)
        draw_markdown(out, &table, columns);
    else if (rows)
        draw_html(out, &table, columns);
    strlist_free(&table.cells);
    strlist_free(&table.links);
    strlist_free(&table.classes);
}

void table_draw_apart(FILE *out, enum escape form, struct table table)
{
    if (table_rows(&table))
        putc('\n', out);
    table_draw(out, form, table);
}
