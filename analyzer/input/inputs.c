#include "analyzer/input/inputs.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "common/base/files.h"

static bool is_named(const char *name, const char *glob)
{
    char gzipped[64];

    snprintf(gzipped, sizeof(gzipped), "%s.gz", glob);
    return !fnmatch(glob, name, FNM_CASEFOLD) || !fnmatch(gzipped, name, FNM_CASEFOLD);
}

/* The last marker counts, since the host's name comes first and can hold one too. */
static enum role role_in_name(const char *name, const char **marker)
{
    enum role role = ROLE_UNKNOWN;

    for (const char *at = name; *at; at++) {
        bool client = !strncasecmp(at, "_client_", strlen("_client_"));

        if (client || !strncasecmp(at, "_server_", strlen("_server_"))) {
            role = client ? ROLE_CLIENT : ROLE_SERVER;
            *marker = at;
        }
    }
    return role;
}

static char *stem_of(const char *name)
{
    static const char *const suffixes[] = {".gz", ".log", ".jsonl"};
    char *stem = xstrdup(name);

    for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
        char *dot = strrchr(stem, '.');

        if (dot && dot > stem && !strcasecmp(dot, suffixes[i]))
            *dot = '\0';
    }
    return stem;
}

static struct process_files *append_process(struct inputs *inputs, const char *name, enum role role)
{
    inputs->processes =
        xreallocarray(inputs->processes, inputs->count + 1, sizeof(*inputs->processes));
    inputs->processes[inputs->count] =
        (struct process_files){.name = xstrdup(name), .stem = stem_of(name), .role = role};
    return &inputs->processes[inputs->count++];
}

/* The process that a log or a file of records belongs to. It is added if it is new. */
static struct process_files *process_of(struct inputs *inputs, const char *name, enum role role)
{
    AUTO_FREE char *stem = stem_of(name);
    size_t i = 0;

    while (i < inputs->count && strcmp(inputs->processes[i].stem, stem) != 0)
        i++;
    return i < inputs->count ? &inputs->processes[i] : append_process(inputs, name, role);
}

static void add_log(struct inputs *inputs, const char *path, const char *name, enum role role)
{
    struct process_files *process = process_of(inputs, name, role);

    if (process->path) {
        strlist_addf(&inputs->notes, "%s was not read, because %s is there too.", name,
                     process->name);
        return;
    }
    process->path = xstrdup(path);
    free(process->name);
    process->name = xstrdup(name);
}

static bool has_plain_twin(const struct inputs *inputs, const char *path)
{
    for (size_t i = 0; i < inputs->fault_paths.count; i++) {
        if (is_same_file(inputs->fault_paths.items[i], path))
            return true;
    }
    return false;
}

static void add_entry(struct inputs *inputs, const char *name)
{
    AUTO_FREE char *path = xasprintf("%s/%s", inputs->settings->dir, name);
    const char *marker = NULL;
    enum role role = role_in_name(name, &marker);
    struct stat status;

    if (is_named(name, "faults*.jsonl") || is_named(name, "corrupter.log")) {
        if (!inputs->settings->fault_files.count && !has_plain_twin(inputs, path))
            strlist_add(&inputs->fault_paths, path);
    } else if (role == ROLE_UNKNOWN ||
               (!stat(path, &status) && S_ISDIR(status.st_mode) && !is_named(name, "*.log"))) {
        return;
    } else if (is_named(name, "*.jsonl")) {
        struct process_files *process = process_of(inputs, name, role);

        if (!process->records_path)
            process->records_path = xstrdup(path);
    } else if (is_named(name, "*.log") || is_named(name, "*.txt") || is_named(name, "*.out") ||
               !strchr(marker, '.') || !strcmp(strchr(marker, '.'), ".gz")) {
        add_log(inputs, path, name, role);
    } else if (is_named(name, "*.log.*")) {
        strlist_addf(&inputs->notes, "%s was not read: a log's name ends in .log or .log.gz.",
                     name);
    }
}

/* A process that run.json lists is one of the run's, even if it has left no file. */
static void add_lives(struct inputs *inputs)
{
    const struct manifest *manifest = &inputs->manifest;

    for (size_t i = 0; i < manifest->life_count; i++) {
        const struct life *life = &manifest->lives[i];

        if (!*life->log || life->role >= TRAFFIC_ROLES)
            continue;

        struct process_files *process = process_of(inputs, life->log, life->role);

        process->life = life;
        process->clock_offset = manifest_clock_offset(manifest, life->host);
    }
}

static bool add_file(struct inputs *inputs, const char *path, struct error *error)
{
    const char *name = basename(path), *marker;
    enum role role = inputs->settings->role;

    if (role == ROLE_UNKNOWN && (role = role_in_name(name, &marker)) == ROLE_UNKNOWN)
        return error_set(error,
                         "-f: the name of %s does not give its role; add -r client or "
                         "-r server",
                         path);

    struct process_files *process = append_process(inputs, name, role);
    AUTO_FREE char *records = xasprintf("%.*s%s.jsonl", (int)(name - path), path, process->stem);

    process->path = xstrdup(path);
    if (!access(records, F_OK))
        process->records_path = xstrdup(records);
    return true;
}

static bool is_over(const struct manifest *manifest)
{
    for (size_t i = 0; i < manifest->life_count; i++) {
        if (isnan(manifest->lives[i].ended))
            return false;
    }
    return !isnan(manifest->ended);
}

/* io_run replaces run.json when it adds a process, but not when it adds a file of faults. */
static char *mark_of(const struct inputs *inputs)
{
    const char *folder = inputs->settings->dir;
    AUTO_STRLIST names = {0};
    struct stat status = {0};
    size_t faults = 0;

    if (!inputs->following)
        return xstrdup("");

    AUTO_FREE char *path = xasprintf("%s/run.json", folder);

    stat(path, &status);
    files_list(&names, "%s", folder);
    for (size_t i = 0; i < names.count; i++)
        faults += is_named(names.items[i], "faults*.jsonl");
    return xasprintf("%zu %ld.%ld %ld", faults, (long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                     (long)status.st_size);
}

bool inputs_discover(struct inputs *inputs, struct error *error)
{
    const struct settings *settings = inputs->settings;
    AUTO_STRLIST names = {0};

    inputs->mark = mark_of(inputs);
    manifest_load(&inputs->manifest, settings->dir);
    if (settings->duration > 0)
        inputs->manifest.duration = settings->duration;
    inputs->manifest.provisional = inputs->following;
    inputs->manifest.unfinished = inputs->following || settings->state;
    inputs->manifest.live = inputs->following || (settings->state && !is_over(&inputs->manifest));
    if (settings->state)
        inputs->manifest.duration = NAN;
    if (settings->dir && !files_list(&names, "%s", settings->dir))
        return error_set(error, "-d: %s: %s", settings->dir, strerror(errno));
    for (size_t i = 0; i < names.count; i++)
        add_entry(inputs, names.items[i]);
    add_lives(inputs);
    for (size_t i = 0; i < settings->files.count; i++) {
        if (!add_file(inputs, settings->files.items[i], error))
            return false;
    }
    for (size_t i = 0; i < settings->fault_files.count; i++) {
        const char *path = settings->fault_files.items[i];

        if (access(path, R_OK))
            return error_set(error, "--faults: %s: %s", path, strerror(errno));
        strlist_add(&inputs->fault_paths, path);
    }
    inputs->faults = xcalloc(inputs->fault_paths.count, sizeof(*inputs->faults));
    return true;
}

static bool have_same_files(const struct inputs *old, const struct inputs *new)
{
    if (old->count != new->count || old->fault_paths.count != new->fault_paths.count)
        return false;
    for (size_t i = 0; i < old->count; i++) {
        const struct process_files *a = &old->processes[i], *b = &new->processes[i];

        if (strcmp(a->name, b->name) != 0 || a->clock_offset != b->clock_offset ||
            !a->path != !b->path || !a->records_path != !b->records_path)
            return false;
    }
    return true;
}

bool inputs_refresh(struct inputs *inputs)
{
    AUTO_FREE char *mark = mark_of(inputs);
    struct inputs fresh = {.settings = inputs->settings, .following = inputs->following};
    struct error error;

    if (!strcmp(mark, inputs->mark))
        return true;

    bool same = inputs_discover(&fresh, &error) && have_same_files(inputs, &fresh);

    if (same) {
        struct manifest old = inputs->manifest;

        inputs->retired = json_pack("[o*O*]", inputs->retired, old.json);
        inputs->manifest = fresh.manifest;
        fresh.manifest = old;
        for (size_t i = 0; i < inputs->count; i++)
            inputs->processes[i].life = fresh.processes[i].life;
        free(inputs->mark);
        inputs->mark = xstrdup(mark);
    }
    inputs_free(&fresh);
    return same;
}

void inputs_free(struct inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++) {
        free(inputs->processes[i].name);
        free(inputs->processes[i].stem);
        free(inputs->processes[i].path);
        free(inputs->processes[i].records_path);
        survey_free(&inputs->processes[i].log);
        survey_free(&inputs->processes[i].records);
    }
    for (size_t i = 0; inputs->faults && i < inputs->fault_paths.count; i++)
        survey_free(&inputs->faults[i]);
    free(inputs->faults);
    free(inputs->mark);
    json_decref(inputs->retired);
    free(inputs->processes);
    manifest_free(&inputs->manifest);
    strlist_free(&inputs->fault_paths);
    strlist_free(&inputs->notes);
}
