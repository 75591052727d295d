#include <time.h>

#include "analyzer/follow.h"
#include "analyzer/report/output.h"
#include "analyzer/report/render.h"
#include "analyzer/report/timeline.h"
#include "analyzer/report/verdict.h"
#include "common/records/run_files.h"

/* The message may quote a name in any encoding, and stderr may be a pipeline's log. */
static enum exit_code refuse(const struct error *error)
{
    json_auto_t *text = text_to_json(error->text);

    complain("%s", text_of_json(text));
    return EXIT_USAGE;
}

static bool load_allow_list(const struct settings *settings, struct allow_list *list,
                            struct strlist *notes, struct error *error)
{
    AUTO_FREE char *branches = strlist_join(&settings->branches, ",");
    char today[16];
    struct tm date;

    strftime(today, sizeof(today), "%Y-%m-%d", gmtime_r(&(time_t){time(NULL)}, &date));

    return settings->no_allow_list ||
           allow_load(list, settings->allow_list_dir, branches, today, notes, error);
}

static bool load_baseline(const char *path, json_t **baseline, struct error *error)
{
    return !path || (*baseline = verdict_load(path, error)) ||
           error_set(error, "--baseline: %s: %s", path, error->text);
}

/* No report may say more than the exit code does, and a run with no reports is no pass. */
static enum exit_code tell_full_disk(const struct settings *settings, const json_t *verdict,
                                     FILE *terminal, const struct error *error)
{
    static const char *const reports[] = {"report.html", "summary.md", "junit.xml", "verdict.json",
                                          RUN_METRICS};

    refuse(error);
    if (verdict_exit(verdict) != EXIT_PASS) {
        render_terminal(terminal, verdict, false);
        return verdict_exit(verdict);
    }
    for (size_t i = 0; i < ARRAY_SIZE(reports); i++) {
        AUTO_FREE char *path = xasprintf("%s/%s", settings->out, reports[i]);

        unlink(path);
    }
    fputs("INCONCLUSIVE: the rig failed: the disk has no room for the reports\n", terminal);
    return EXIT_INCONCLUSIVE;
}

/* A combined verdict has no run and no findings. */
static enum exit_code publish(const struct settings *settings, const json_t *verdict,
                              const struct run *run, const struct findings *findings)
{
    FILE *terminal = settings->suggest ? stderr : stdout;
    const char *no_color = getenv("NO_COLOR");
    AUTO_FREE char *folder = settings->out ? realpath(settings->out, NULL) : NULL;
    AUTO_FREE char *summary = folder ? xasprintf("%s/summary.md", folder) : NULL;
    struct error error;

    /* The files first: a reader of stdout that goes away must not cost the reports. */
    if (settings->out && !output_write(settings->out, verdict, run, &error))
        return errno == ENOSPC || errno == EDQUOT
                   ? tell_full_disk(settings, verdict, terminal, &error)
                   : refuse(&error);
    if (run && !output_write_metrics(verdict, run, &error))
        complain("%s", error.text);
    render_terminal(terminal, verdict, isatty(fileno(terminal)) && !(no_color && *no_color));
    if (settings->azure)
        render_azure(terminal, verdict, summary);
    if (settings->suggest)
        render_suggestions(stdout, run, findings);
    if (!fflush(stdout))
        return verdict_exit(verdict);
    error_format(&error, "cannot write to stdout: %s", strerror(errno));
    return refuse(&error);
}

static enum exit_code judge(const struct settings *settings, char *const argv[])
{
    struct allow_list allow = {0};
    struct analysis analysis = {.inputs = {.settings = settings, .allow = &allow}};
    struct inputs *inputs = &analysis.inputs;
    json_auto_t *verdict = NULL;
    struct error error;
    bool ok =
        load_allow_list(settings, &allow, &inputs->notes, &error) &&
        load_baseline(settings->baseline, &inputs->baseline, &error) &&
        (settings->follow ? follow_run(&analysis, argv, &error) : analysis_open(&analysis, &error));

    if (ok) {
        analysis_read_faults(&analysis);
        analysis_read_until(&analysis, INFINITY);
    }
    if (ok && analysis_finish(&analysis, &error) &&
        (!settings->out || output_prepare(settings->out, &error)))
        verdict = verdict_build(&analysis.run, &analysis.findings, argv);
    if (verdict && settings->out)
        timeline_add(verdict, &analysis.run, &analysis.findings, &analysis.excerpts);

    enum exit_code code =
        verdict ? publish(settings, verdict, &analysis.run, &analysis.findings) : refuse(&error);

    json_decref(inputs->baseline);
    analysis_free(&analysis);
    allow_free(&allow);
    return code;
}

static enum exit_code combine(const struct settings *settings)
{
    struct error error;

    if (settings->out && !output_prepare(settings->out, &error))
        return refuse(&error);

    json_auto_t *verdict = verdict_combine(&settings->operands, settings->out);

    return publish(settings, verdict, NULL, NULL);
}

int main(int argc, char **argv)
{
    struct settings settings;

    settings_parse(&settings, argc, argv);

    enum exit_code code = settings.combine ? combine(&settings) : judge(&settings, argv);

    settings_free(&settings);
    return code;
}
