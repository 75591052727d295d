#include "analyzer/input/first_look.h"

#include <sys/stat.h>

#include "analyzer/input/clocks.h"
#include "analyzer/input/jobs.h"

#define LEAST_FORWARD_STEP 60

/* No process is silent for much longer than the whole run was to last. */
static double longest_gap(const struct manifest *manifest)
{
    return manifest->duration > 0 ? fmax(2 * manifest->duration, LEAST_FORWARD_STEP) : 0;
}

/* The faults are read first, so what a live process logs later could be a newer fault's doing. */
static void measure(struct survey *survey, const char *path, const struct manifest *manifest)
{
    struct stat status;

    survey->lines_written = path ? manifest_lines_written(manifest, basename(path)) : 0;
    survey->longest_gap = longest_gap(manifest);
    if (path && manifest->live && !manifest->provisional && !stat(path, &status))
        survey->size = status.st_size;
}

static void survey_process(struct process_files *files, const struct manifest *manifest)
{
    double duration = manifest->json && manifest->stopped == STOP_NONE ? manifest->duration : NAN;

    files->log.growing = files->records.growing = manifest->provisional;
    if (files->records_path)
        survey_records(&files->records, files->records_path, files->clock_offset, duration);
    measure(&files->log, files->path, manifest);
    measure(&files->records, files->records_path, manifest);
}

static void survey_faults(struct survey *survey, const char *path, const struct manifest *manifest)
{
    const char *host = manifest_host_of_records(manifest, basename(path));

    survey->growing = manifest->provisional;
    survey_records(survey, path, 0, NAN);
    survey->lines_written = manifest_lines_written(manifest, basename(path));
    survey->longest_gap = longest_gap(manifest);
    clock_map_shift(&survey->clock, -manifest_clock_offset(manifest, *host ? host : survey->host));
    survey->mono_offset += manifest_clock_offset(manifest, *host ? host : survey->host);
}

/* An io_demo writes an error record only when it loses output. */
static void end_at_rig_failure(struct inputs *inputs)
{
    struct manifest *manifest = &inputs->manifest;

    for (size_t i = 0; i < inputs->count; i++) {
        manifest->rig_failed =
            fmin(manifest->rig_failed, survey_failure(&inputs->processes[i].records));
    }
    if (isnan(manifest->rig_failed) || manifest->rig_failed > manifest->ended)
        return;
    manifest->ended = manifest->rig_failed;
    if (manifest->stopped == STOP_NONE)
        manifest->stopped = STOP_RIG;
}

static void survey_file(void *context, size_t index)
{
    struct inputs *inputs = context;
    size_t fault = index - inputs->count;

    if (index < inputs->count)
        survey_process(&inputs->processes[index], &inputs->manifest);
    else
        survey_faults(&inputs->faults[fault], inputs->fault_paths.items[fault], &inputs->manifest);
}

void first_look(struct inputs *inputs)
{
    jobs_run(inputs->settings, inputs->count + inputs->fault_paths.count, survey_file, inputs);
    clocks_align(inputs);
    end_at_rig_failure(inputs);
}
