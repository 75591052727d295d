#include "runner/run/rundir.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/records/records.h"

#define LONGEST_SLUG 48
#define MANIFEST "run.json"

static char *slug(const char *name)
{
    char *text = xcalloc(LONGEST_SLUG + 1, 1);
    size_t length = 0;

    for (; *name && length < LONGEST_SLUG; name++) {
        if (isalnum((unsigned char)*name))
            text[length++] = *name;
        else if (length && text[length - 1] != '-')
            text[length++] = '-';
    }
    if (length && text[length - 1] == '-')
        text[--length] = 0;
    if (!length)
        memcpy(text, "test", sizeof("test"));
    return text;
}

char *rundir_test_name(size_t index, const char *name)
{
    char *plain = slug(name), *text = xasprintf("%02zu-%s", index + 1, plain);

    free(plain);
    return text;
}

static bool make_parents(char *path)
{
    for (char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = 0;

        bool ok = !mkdir(path, 0777) || errno == EEXIST;

        *slash = '/';
        if (!ok)
            return false;
    }
    return true;
}

static bool refuse_earlier_run(const char *directory, const char *evidence, struct error *error)
{
    return error_set(error, "%s holds an earlier run (%s); give another --log-dir", directory,
                     evidence);
}

/* Other files may be there: an injector that was started by hand has its log beside ours. */
static bool is_unused(const char *path, struct error *error)
{
    static const char *const patterns[] = {MANIFEST, "verdict.json", "iodemo_*_*.log*",
                                           "iodemo_*_*.jsonl*"};
    DIR *directory = opendir(path);
    bool unused = true;

    if (!directory)
        return error_set(error, "cannot read %s: %s", path, strerror(errno));
    for (const struct dirent *entry; unused && (entry = readdir(directory));) {
        char *inner = xasprintf("%s/" MANIFEST, entry->d_name);

        unused =
            fnmatch("[0-9]*-*", entry->d_name, 0) || faccessat(dirfd(directory), inner, F_OK, 0);
        for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
            unused = unused && fnmatch(patterns[i], entry->d_name, 0);
        if (!unused)
            refuse_earlier_run(path, entry->d_name, error);
        free(inner);
    }
    closedir(directory);
    return unused;
}

char *rundir_create(const char *path, const char *name, bool must_be_unused, struct error *error)
{
    char stamp[32], *plain = slug(name), *made = NULL, *absolute = NULL;
    bool ok;

    strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S", localtime(&(time_t){time(NULL)}));
    for (int attempt = 1;; attempt++) {
        free(made);
        made = path           ? xstrdup(path)
               : attempt == 1 ? xasprintf("runs/%s-%s", stamp, plain)
                              : xasprintf("runs/%s-%s.%d", stamp, plain, attempt);
        ok = make_parents(made) && !mkdir(made, 0777);
        if (ok || errno != EEXIST || path)
            break;
    }
    if ((!ok && errno != EEXIST) || !(absolute = realpath(made, NULL)))
        error_format(error, "cannot create the log directory '%s': %s", made, strerror(errno));
    if (absolute && must_be_unused && !is_unused(made, error)) {
        free(absolute);
        absolute = NULL;
    }
    free(made);
    free(plain);
    return absolute;
}

bool rundir_claim(const char *directory, struct error *error)
{
    char *path = xasprintf("%s/" MANIFEST, directory);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

    if (fd >= 0)
        close(fd);
    else if (errno == EEXIST)
        refuse_earlier_run(directory, MANIFEST, error);
    else
        error_format(error, "cannot write %s: %s", path, strerror(errno));
    free(path);
    return fd >= 0;
}

void rundir_release(const char *directory)
{
    char *path = xasprintf("%s/" MANIFEST, directory);

    unlink(path);
    free(path);
}

static json_t *describe_host(const struct plan_host *host, const struct remote *remote)
{
    const char *version =
        host->ucx_versions[host->processes[ROLE_CLIENT] ? ROLE_CLIENT : ROLE_SERVER];
    json_t *interfaces = json_array();

    for (size_t i = 0; i < host->interface_count; i++) {
        const struct plan_interface *interface = &host->interfaces[i];

        json_array_append_new(interfaces,
                              json_pack("{ss ss ss*}", "name", interface->name, "address",
                                        interface->address, "rdma_port", interface->rdma_port));
    }
    return json_pack("{ss sf ss* so}", "name", host->spec->name, "clock_offset",
                     remote->clock_offset, "ucx_version", version, "interfaces", interfaces);
}

static json_t *time_if_known(double time)
{
    return time != 0 ? json_real(time) : NULL;
}

static json_t *describe_run(const struct run *run)
{
    const struct scenario *scenario = run->scenario;
    char *repeat = xasprintf("%s/" RUNDIR_SCENARIO, run->directory);
    json_t *hosts = json_array();

    for (size_t i = 0; i < scenario->hosts.count; i++) {
        if (plan_uses(&run->plan->hosts[i]))
            json_array_append_new(hosts, describe_host(&run->plan->hosts[i], &run->remotes[i]));
    }
    for (size_t i = 0; i < run->plan->process_count + scenario->hosts.count; i++) {
        const struct process *process = &run->processes[i];

        if (process->task.pid)
            json_object_set_new(process->entry, "pid", json_integer(process->task.pid));
    }

    json_t *json = json_pack(
        "{si ss ss sI so sO so* sf so* ss* so* so so sO}", "v", RECORDS_VERSION, "name",
        scenario->name, "version", IODEMO_VERSION, "seed", (json_int_t)scenario->seed, "command",
        texts_to_json((char *[]){program_invocation_name, repeat, NULL}), "scenario",
        scenario->json, "started", time_if_known(run->started), "duration", scenario->duration,
        "ended", time_if_known(run->ended), "stopped_early", run->stopped_early, "faults_planned",
        run->faults_planned < 0 ? NULL : json_integer(run->faults_planned), "problems",
        texts_to_json(run->problems.items), "hosts", hosts, "processes", run->history);

    free(repeat);
    return json;
}

/* A reader sees the old file or the new one, whenever io_run is killed. */
static void replace_file(struct run *run, const char *name, const json_t *json)
{
    char *path = xasprintf("%s/%s", run->directory, name);
    char *next = xasprintf("%s/.%s.new", run->directory, name);

    if (json_dump_file(json, next, JSON_INDENT(2) | JSON_REAL_PRECISION(15)) ||
        rename(next, path)) {
        run_problem(run, "cannot write %s: %s", path, strerror(errno));
        run_stop(run, "rig");
        unlink(next);
    }
    free(next);
    free(path);
}

void rundir_write(struct run *run)
{
    if (run->started == 0)
        replace_file(run, RUNDIR_SCENARIO, run->scenario->json);

    json_t *json = describe_run(run);

    replace_file(run, MANIFEST, json);
    json_decref(json);
}
