/* run.json (docs/records.md). A time or a number that it does not give is NAN. */
#pragma once

#include "analyzer/input/clock_map.h"
#include "common/records/life.h"

struct manifest {
    json_t *json;            /* NULL for a run that has none; it owns all strings here */
    struct error unreadable; /* why that is, if the file is there; else "" */

    double started, ended, faults_planned;
    double duration;   /* --duration overrides it, and -s makes it unknown */
    double delay;      /* after `started`, from when the duration counts; or 0 */
    double rig_failed; /* from then on, nothing but wrong data or a crash is the library's doing */
    bool unfinished;   /* -s, or provisional: more may come of any file */
    bool live;         /* and the run goes on, so nothing has to have ended */
    bool provisional;  /* it is followed, so only a failure that nothing later can undo counts */
    enum stop_reason stopped;
    const char *name, *stopped_text;
    json_t *command, *problems; /* arrays, or NULL */
    struct life *lives;
    size_t life_count;
    size_t first_lives; /* the rest are restarts */
};

/* Without a folder, or without the file, it is the manifest of a run that has none. */
void manifest_load(struct manifest *manifest, const char *folder);
void manifest_free(struct manifest *manifest);

/* Whether io_run stopped the run early for a reason that is no fault of the library. */
bool manifest_cut_short(const struct manifest *manifest);

/* The host whose process wrote a file of records, which may have been gzipped since; or "". */
const char *manifest_host_of_records(const struct manifest *manifest, const char *file);

/* How far a host's clock is ahead of the run's; 0 if that is not known. */
double manifest_clock_offset(const struct manifest *manifest, const char *host);

/* The same of its monotonic clock, or with "" of io_run's own; NAN if that is not known. */
double manifest_mono_offset(const struct manifest *manifest, const char *host);

/* The host's wall clock as io_run saw it; empty if it did not look. The caller frees it. */
struct clock_map manifest_clock_map(const struct manifest *manifest, const char *host);
bool manifest_has_steps(const struct manifest *manifest);

const char *manifest_ucx_version(const struct manifest *manifest, const char *host);

/* How many lines io_run wrote to a file, which may have been gzipped since; 0 if not known. */
uint64_t manifest_lines_written(const struct manifest *manifest, const char *file);

/* Whether `file` is `name`, or `name` with .gz. */
bool is_same_file(const char *name, const char *file);

/* Reads run.json or verdict.json, in a format version that this release knows. NULL on failure. */
json_t *stored_json_load(const char *path, struct error *error);
