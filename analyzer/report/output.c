#include "analyzer/report/output.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzer/report/render.h"

enum report {
    REPORT_HTML,
    REPORT_MARKDOWN,
    REPORT_JUNIT,
    REPORT_JSON,
};

static const char *const names[] = {
    [REPORT_HTML] = "report.html",
    [REPORT_MARKDOWN] = "summary.md",
    [REPORT_JUNIT] = "junit.xml",
    [REPORT_JSON] = "verdict.json",
};

bool output_prepare(const char *directory, struct error *error)
{
    char *path = xasprintf("%s%s", directory, *directory ? "/" : "");
    int why = 0;

    for (char *slash = path; *slash && !why && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(path, 0777) && errno != EEXIST && access(path, F_OK))
            why = errno;
        *slash = '/';
    }
    if (!why && access(path, W_OK))
        why = errno;
    free(path);
    return !why || error_set(error, "--out: cannot write to %s: %s", directory, strerror(why));
}

static void render(FILE *out, enum report report, const json_t *verdict, const struct run *run)
{
    switch (report) {
    case REPORT_HTML:
        render_html(out, verdict, run);
        break;
    case REPORT_MARKDOWN:
        render_markdown(out, verdict);
        break;
    case REPORT_JUNIT:
        render_junit(out, verdict);
        break;
    case REPORT_JSON:
        json_dumpf(verdict, out, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
        putc('\n', out);
        break;
    }
}

bool output_write(const char *directory, const json_t *verdict, const struct run *run,
                  struct error *error)
{
    bool ok = true;

    for (size_t i = 0; ok && i < ARRAY_SIZE(names); i++) {
        char *path = xasprintf("%s/%s", directory, names[i]);
        char *draft = xasprintf("%s/.%s.%d", directory, names[i], getpid());
        FILE *out = fopen(draft, "wxe");

        ok = out;
        if (out) {
            render(out, i, verdict, run);
            ok = !ferror(out);
            ok = !fclose(out) && ok && !rename(draft, path);
        }
        if (!ok) {
            error_format(error, "--out: cannot write %s: %s", path, strerror(errno));
            unlink(draft);
        }
        free(path);
        free(draft);
    }
    return ok;
}
