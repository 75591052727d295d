#include "analyzer/input/discover.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzer/input/manifest.h"
#include "common/records/fields.h"

static bool is_named(const char *name, const char *glob)
{
    char gzipped[64];

    snprintf(gzipped, sizeof(gzipped), "%s.gz", glob);
    return !fnmatch(glob, name, FNM_CASEFOLD) || !fnmatch(gzipped, name, FNM_CASEFOLD);
}

/* The last marker counts, since the host's name comes first and can hold one too. */
static enum role role_in_name(const char *name, const char **marker)
{
    enum role role = ROLE_ANY;

    for (const char *at = name; *at; at++) {
        bool client = !strncasecmp(at, "_client_", strlen("_client_"));

        if (client || !strncasecmp(at, "_server_", strlen("_server_"))) {
            role = client ? ROLE_CLIENT : ROLE_SERVER;
            *marker = at;
        }
    }
    return role;
}

static struct process *append_process(struct run *run, const char *name, enum role role)
{
    run->processes = xreallocarray(run->processes, run->count + 1, sizeof(*run->processes));
    process_init(&run->processes[run->count], name, role);
    return &run->processes[run->count++];
}

/* The process that a log or a file of records belongs to. It is added if it is new. */
static struct process *process_of(struct run *run, const char *name, enum role role)
{
    struct process *added = append_process(run, name, role);

    for (struct process *known = run->processes; known < added; known++) {
        if (!strcmp(known->stem, added->stem)) {
            free(added->name);
            free(added->stem);
            run->count--;
            return known;
        }
    }
    return added;
}

static void add_log(struct run *run, const char *path, const char *name, enum role role)
{
    struct process *process = process_of(run, name, role);

    if (process->path) {
        strlist_addf(&run->notes, "%s was not read, because %s is there too.", name, process->name);
        return;
    }
    process->path = xstrdup(path);
    free(process->name);
    process->name = xstrdup(name);
    process->first.file = process->last.file = process->exit.file = process->name;
}

static void add_records(struct process *process, const char *path)
{
    if (process->records_path)
        return;
    process->records_path = xstrdup(path);
    process->records_name = xstrdup(basename(path));
}

static bool has_plain_twin(const struct run *run, const char *path)
{
    for (size_t i = 0; i < run->fault_files.count; i++) {
        if (manifest_same_file(run->fault_files.items[i], path))
            return true;
    }
    return false;
}

static void add_entry(struct run *run, const char *path, const char *name)
{
    const char *marker = NULL;
    enum role role = role_in_name(name, &marker);
    struct stat status;

    if (is_named(name, "faults*.jsonl") || is_named(name, "corrupter.log")) {
        if (!run->settings->fault_files.count && !has_plain_twin(run, path))
            strlist_add(&run->fault_files, path);
    } else if (role == ROLE_ANY || *name == '.' ||
               (!stat(path, &status) && S_ISDIR(status.st_mode) && !is_named(name, "*.log"))) {
        return;
    } else if (is_named(name, "*.jsonl")) {
        add_records(process_of(run, name, role), path);
    } else if (is_named(name, "*.log") || is_named(name, "*.txt") || is_named(name, "*.out") ||
               !strchr(marker, '.') || !strcmp(strchr(marker, '.'), ".gz")) {
        add_log(run, path, name, role);
    } else if (is_named(name, "*.log.*")) {
        strlist_addf(&run->notes, "%s was not read: a log's name ends in .log or .log.gz.", name);
    }
}

static bool list_directory(struct run *run, struct error *error)
{
    const char *folder = run->settings->dir;
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, versionsort);

    if (count < 0)
        return error_set(error, "-d: %s: %s", folder, strerror(errno));
    for (int i = 0; i < count; i++) {
        char *path = xasprintf("%s/%s", folder, entries[i]->d_name);

        add_entry(run, path, entries[i]->d_name);
        free(path);
        free(entries[i]);
    }
    free(entries);
    return true;
}

static void load_manifest(struct run *run)
{
    char *path = xasprintf("%s/run.json", run->settings->dir);
    struct error error;
    size_t index;
    json_t *entry;

    if (!access(path, F_OK) && !(run->manifest = manifest_load(path, &error)))
        findings_add_text(&run->findings, CHECK_RIG, (struct place){"run.json", 0, NAN},
                          "cannot read how the run ended: ", error.text);
    free(path);
    json_array_foreach(json_object_get(run->manifest, "processes"), index, entry) {
        bool client = field_is(entry, "role", "client");

        if (*field_text(entry, "log") && (client || field_is(entry, "role", "server")))
            process_of(run, field_text(entry, "log"), client ? ROLE_CLIENT : ROLE_SERVER)->entry =
                entry;
    }
}

static bool add_file(struct run *run, const char *path, struct error *error)
{
    const char *name = basename(path), *marker;
    enum role role = run->settings->role;

    if (role == ROLE_ANY && (role = role_in_name(name, &marker)) == ROLE_ANY)
        return error_set(error,
                         "-f: the name of %s does not give its role; add -r client or "
                         "-r server",
                         path);

    struct process *process = append_process(run, name, role);
    char *records = xasprintf("%.*s%s.jsonl", (int)(name - path), path, process->stem);

    process->path = xstrdup(path);
    if (!access(records, F_OK))
        add_records(process, records);
    free(records);
    return true;
}

bool discover_run(struct run *run, struct error *error)
{
    const struct settings *settings = run->settings;

    if (settings->dir) {
        if (!list_directory(run, error))
            return false;
        load_manifest(run);
    }
    for (size_t i = 0; i < settings->files.count; i++) {
        if (!add_file(run, settings->files.items[i], error))
            return false;
    }
    for (size_t i = 0; i < settings->fault_files.count; i++) {
        const char *path = settings->fault_files.items[i];

        if (access(path, R_OK))
            return error_set(error, "--faults: %s: %s", path, strerror(errno));
        strlist_add(&run->fault_files, path);
    }
    for (size_t i = 0; i < run->count; i++) {
        struct process *process = &run->processes[i];

        process->clock_offset =
            manifest_clock_offset(run->manifest, field_text(process->entry, "host"));
        run->clients += process->role == ROLE_CLIENT;
    }
    return true;
}
