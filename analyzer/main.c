#include <errno.h>
#include <time.h>
#include <unistd.h>

#include "analyzer/analyze.h"
#include "analyzer/report/output.h"
#include "analyzer/report/render.h"
#include "analyzer/report/verdict.h"
#include "common/base/escape.h"
#include "common/base/files.h"
#include "common/records/records.h"

/* Not die(): the message may quote a branch's name, and stderr may be a pipeline's log. */
static enum exit_code refuse(const struct error *error)
{
    json_t *text = text_to_json(error->text);

    fprintf(stderr, "%s: ", program_invocation_short_name);
    escape_put(stderr, AS_PLAIN, json_string_value(text));
    putc('\n', stderr);
    json_decref(text);
    return EXIT_USAGE;
}

static bool load_allow_list(const struct settings *settings, struct allow_list *list,
                            struct strlist *notes, struct error *error)
{
    char *shipped = files_in_prefix("share/iodemo/allowlists"), today[16];
    char *branches = strlist_join(&settings->branches, ",");
    struct tm date;

    strftime(today, sizeof(today), "%Y-%m-%d", gmtime_r(&(time_t){time(NULL)}, &date));

    bool ok = settings->no_allow_list ||
              allow_load(list, settings->allow_list_dir ? settings->allow_list_dir : shipped,
                         branches, today, notes, error);

    free(shipped);
    free(branches);
    return ok;
}

static bool load_baseline(const char *path, json_t **baseline, struct error *error)
{
    return !path || (*baseline = verdict_load(path, error)) ||
           error_set(error, "--baseline: %s: %s", path, error->text);
}

/* Consumes the verdict. */
static enum exit_code publish(const struct settings *settings, json_t *verdict,
                              const struct run *run)
{
    FILE *terminal = settings->suggest ? stderr : stdout;
    enum exit_code code = verdict_exit(verdict);
    const char *no_color = getenv("NO_COLOR");
    char *folder = settings->out ? realpath(settings->out, NULL) : NULL;
    char *summary = folder ? xasprintf("%s/summary.md", folder) : NULL;
    struct error error;

    /* The files first: a reader of stdout that goes away must not cost the reports. */
    bool written = !settings->out || output_write(settings->out, verdict, run, &error);

    render_terminal(terminal, verdict, isatty(fileno(terminal)) && !(no_color && *no_color));
    if (settings->azure)
        render_azure(terminal, verdict, written ? summary : NULL);
    if (settings->suggest)
        render_suggestions(stdout, run);
    if (fflush(stdout) && written)
        written = error_set(&error, "cannot write to stdout: %s", strerror(errno));
    free(folder);
    free(summary);
    json_decref(verdict);
    return written ? code : refuse(&error);
}

static enum exit_code judge(const struct settings *settings, char *const argv[])
{
    struct allow_list allow = {0};
    struct run run = {settings, &allow};
    json_t *baseline = NULL;
    struct error error;
    bool ok = load_allow_list(settings, &allow, &run.notes, &error) &&
              load_baseline(settings->baseline, &baseline, &error) && analyze(&run, &error) &&
              (!settings->out || output_prepare(settings->out, &error));
    enum exit_code code =
        ok ? publish(settings, verdict_build(&run, baseline, argv), &run) : refuse(&error);

    json_decref(baseline);
    run_free(&run);
    allow_free(&allow);
    return code;
}

static enum exit_code combine(const struct settings *settings)
{
    struct error error;

    if (settings->out && !output_prepare(settings->out, &error))
        return refuse(&error);
    return publish(settings, verdict_combine(&settings->operands, settings->out), NULL);
}

int main(int argc, char **argv)
{
    struct settings settings;

    settings_parse(&settings, argc, argv);

    enum exit_code code = settings.combine ? combine(&settings) : judge(&settings, argv);

    settings_free(&settings);
    return code;
}
