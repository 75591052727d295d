#include "analyzer/input/excerpt.h"

#include "analyzer/input/jobs.h"

#define LINES_BEFORE 8
#define LINES_AFTER 20

struct excerpt_job {
    struct excerpts *excerpts;
    const struct inputs *inputs;
    struct place place;
    json_t **lines; /* of each log; NULL if it is only skipping */
};

bool is_same_process(const char *log, const char *file)
{
    const char *suffix = strstr(file, ".jsonl");

    return suffix ? !strncmp(log, file, suffix + 1 - file) : !strcmp(log, file);
}

static void take_lines(struct source *log, struct place place, json_t *lines)
{
    bool own = place.file && is_same_process(log->place.file, place.file);
    const struct event *event;

    for (size_t after = 0;
         after < LINES_AFTER && (event = source_next_until(log, place.time + EXCERPT_SECONDS));) {
        if (!event->place.line || event->type >= EVENT_NO_LOG ||
            (event->type == EVENT_INTERVAL && !own) || !text_length(log->log.line.body))
            continue;

        AUTO_FREE char *text = text_quote(log->log.line.body);
        json_t *line = json_object();

        field_set_number(line, "t", event->place.time);
        field_set_text(line, "file", event->place.file);
        field_set_number(line, "line", (double)event->place.line);
        field_set_text(line, "text", text);
        json_array_append_new(lines, line);
        if (event->place.time >= place.time)
            after++;
        else if (json_array_size(lines) > LINES_BEFORE + after)
            json_array_remove(lines, 0);
    }
}

static void read_log(void *context, size_t index)
{
    const struct excerpt_job *job = context;
    const struct process_files *files = &job->inputs->processes[index];
    struct source *log = &job->excerpts->logs[index];

    if (!log->parse)
        source_open_log(log, files, job->inputs->allow);
    source_use_survey(log, &files->log);
    while (source_next_until(log, job->place.time - EXCERPT_SECONDS))
        continue;
    if (job->lines) {
        take_lines(log, job->place, job->lines[index] = json_array());
        source_close(log);
    }
}

static void read_logs(struct excerpt_job *job)
{
    struct excerpts *excerpts = job->excerpts;

    if (!excerpts->logs) {
        excerpts->count = job->inputs->count;
        excerpts->logs = xcalloc(excerpts->count, sizeof(*excerpts->logs));
    }
    jobs_run(job->inputs->settings, excerpts->count, read_log, job);
    excerpts->passed = job->place.time - EXCERPT_SECONDS;
}

void excerpts_skip(struct excerpts *excerpts, const struct inputs *inputs, double time)
{
    if (time - EXCERPT_SECONDS > excerpts->passed)
        read_logs(
            &(struct excerpt_job){.excerpts = excerpts, .inputs = inputs, .place.time = time});
}

json_t *excerpts_take(struct excerpts *excerpts, const struct inputs *inputs, struct place place)
{
    AUTO_FREE json_t **lines = xcalloc(inputs->count, sizeof(json_t *));
    json_t *all = json_array();

    if (place.time - EXCERPT_SECONDS < excerpts->passed)
        excerpts_free(excerpts);
    read_logs(&(struct excerpt_job){
        .excerpts = excerpts, .inputs = inputs, .place = place, .lines = lines});
    for (size_t i = 0; i < inputs->count; i++) {
        json_array_extend(all, lines[i]);
        json_decref(lines[i]);
    }
    excerpts_free(excerpts);
    return all;
}

void excerpts_free(struct excerpts *excerpts)
{
    for (size_t i = 0; i < excerpts->count; i++)
        source_close(&excerpts->logs[i]);
    free(excerpts->logs);
    *excerpts = (struct excerpts){0};
}
