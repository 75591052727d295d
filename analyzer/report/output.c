#include "analyzer/report/output.h"

#include "analyzer/report/render.h"
#include "analyzer/report/verdict.h"
#include "common/base/files.h"
#include "common/records/run_files.h"

#define FINDINGS_SO_FAR 10

typedef void report_renderer(FILE *out, const json_t *verdict, const struct run *run);

struct report_job {
    report_renderer *render;
    const json_t *verdict;
    const struct run *run;
};

bool output_prepare(const char *directory, struct error *error)
{
    AUTO_FREE char *path = xasprintf("%s%s", directory, *directory ? "/" : "");

    return (files_make_parents(path) && !access(path, W_OK)) ||
           error_set(error, "--out: cannot write to %s: %s", directory, strerror(errno));
}

static void put_report(FILE *out, const void *what)
{
    const struct report_job *job = what;

    job->render(out, job->verdict, job->run);
}

static bool save(const char *directory, const char *name, report_renderer *render,
                 const json_t *verdict, const struct run *run, struct error *error)
{
    AUTO_FREE char *path = directory ? xasprintf("%s/%s", directory, name) : xstrdup(name);
    struct report_job job = {.render = render, .verdict = verdict, .run = run};

    return files_replace_by(path, put_report, &job) ||
           error_set(error, "%s: cannot write %s: %s", directory ? "--out" : "--metrics-file", path,
                     strerror(errno));
}

static void markdown(FILE *out, const json_t *verdict, const struct run *run)
{
    render_markdown(out, verdict);
}

static void junit(FILE *out, const json_t *verdict, const struct run *run)
{
    render_junit(out, verdict);
}

static void bug_text(FILE *out, const json_t *verdict, const struct run *run)
{
    render_bug_text(out, verdict);
}

bool output_write(const char *directory, const json_t *verdict, const struct run *run,
                  struct error *error)
{
    AUTO_FREE char *earlier_bug = xasprintf("%s/" RUN_BUG_TEXT, directory);

    unlink(earlier_bug);
    return save(directory, "report.html", render_html, verdict, run, error) &&
           save(directory, "summary.md", markdown, verdict, run, error) &&
           save(directory, "junit.xml", junit, verdict, run, error) &&
           (!run || verdict_exit(verdict) != EXIT_FAIL ||
            save(directory, RUN_BUG_TEXT, bug_text, verdict, run, error)) &&
           save(directory, "verdict.json", verdict_dump, verdict, run, error);
}

bool output_write_metrics(const json_t *verdict, const struct run *run, struct error *error)
{
    const struct settings *settings = run->settings;

    if (settings->metrics_file)
        return save(NULL, settings->metrics_file, render_metrics, verdict, run, error);
    return !settings->out || save(settings->out, RUN_METRICS, render_metrics, verdict, run, error);
}

void output_write_current(const json_t *verdict, const struct run *run)
{
    struct error unused;

    if (run->settings->out && output_prepare(run->settings->out, &unused))
        save(run->settings->out, "report.html", render_html, verdict, run, &unused);
    output_write_metrics(verdict, run, &unused);
}

void output_write_so_far(const json_t *verdict, const struct run *run, bool in_doubt)
{
    static const char *const keys[] = {"v",       "name",    "verdict", "reason",
                                       "started", "seconds", "totals",  "claims"};
    const json_t *findings = json_object_get(verdict, "findings");
    json_auto_t *so_far = json_object();
    json_auto_t *first = json_array();

    if (!run->settings->out || !output_prepare(run->settings->out, &(struct error){0}))
        return;
    for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
        json_object_set(so_far, keys[i], json_object_get(verdict, keys[i]));
    for (size_t i = 0; i < FINDINGS_SO_FAR && i < json_array_size(findings); i++)
        json_array_append(first, json_array_get(findings, i));
    json_object_set(so_far, "findings", first);
    if (in_doubt)
        json_object_update_new(so_far, json_pack("{ss so}", "verdict", VERDICT_RUNNING, "reason",
                                                 json_sprintf("a failure is not yet certain: %s",
                                                              field_text(verdict, "reason"))));

    AUTO_FREE char *path = xasprintf("%s/" RUN_SO_FAR, run->settings->out);
    AUTO_FREE char *text = json_dumps(so_far, JSON_INDENT(2) | JSON_REAL_PRECISION(15));

    files_replace(path, text);
}
