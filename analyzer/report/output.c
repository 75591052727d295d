#include "analyzer/report/output.h"

#include "analyzer/report/render.h"
#include "common/base/files.h"

bool output_prepare(const char *directory, struct error *error)
{
    AUTO_FREE char *path = xasprintf("%s%s", directory, *directory ? "/" : "");

    return (files_make_parents(path) && !access(path, W_OK)) ||
           error_set(error, "--out: cannot write to %s: %s", directory, strerror(errno));
}

/* Ends the report, and writes it out. */
static bool save(struct memory_file *report, const char *directory, const char *name,
                 struct error *error)
{
    AUTO_FREE char *path = xasprintf("%s/%s", directory, name), *text = memory_file_close(report);

    return files_replace(path, text) ||
           error_set(error, "--out: cannot write %s: %s", path, strerror(errno));
}

bool output_write(const char *directory, const json_t *verdict, const struct run *run,
                  struct error *error)
{
    struct memory_file report;

    render_html(memory_file_open(&report), verdict, run);
    if (!save(&report, directory, "report.html", error))
        return false;
    render_markdown(memory_file_open(&report), verdict);
    if (!save(&report, directory, "summary.md", error))
        return false;
    render_junit(memory_file_open(&report), verdict);
    if (!save(&report, directory, "junit.xml", error))
        return false;
    json_dumpf(verdict, memory_file_open(&report), JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    putc('\n', report.stream);
    return save(&report, directory, "verdict.json", error);
}
