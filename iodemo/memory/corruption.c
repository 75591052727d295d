#include "iodemo/memory/corruption.h"

#include <libgen.h>
#include <limits.h>

#include "iodemo/verify/mismatch.h"

static json_t *announce(const struct corruption_site *site, const char *kind, const char *detail)
{
    AUTO_FREE char *message = site->size
                                  ? xasprintf("%s on %s, %s sn %u of %lu bytes: %s", kind,
                                              site->conn, site->op, site->sn, site->size, detail)
                                  : xasprintf("%s on %s: %s", kind, site->conn, detail);
    json_t *fields = json_pack("{sI ss ss ss sI sI ss}", "conn", (json_int_t)site->number, "peer",
                               site->peer, "kind", kind, "op", site->op, "sn", (json_int_t)site->sn,
                               "size", (json_int_t)site->size, "message", message);

    log_error("data corruption: %s", message);
    return fields;
}

static _Noreturn void conclude(const struct corruption_site *site, json_t *fields)
{
    log_record(RECORD_CORRUPTION, fields);
    process_abort(site->process, STATUS_CORRUPTION, EXIT_CORRUPTION);
}

void corruption_report(const struct corruption_site *site, const char *kind, const char *detail)
{
    conclude(site, announce(site, kind, detail));
}

/* Never over an existing file, since the folder may be one that others can write to. */
static void save(const struct settings *settings, const char *which, const void *data, size_t size,
                 json_t *fields)
{
    AUTO_FREE char *events = xstrdup(settings->events ? settings->events : ".");
    const char *folder = settings->dump_dir ? settings->dump_dir : dirname(events);
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, sizeof(host));

    AUTO_FREE char *path = xasprintf("%s/mismatch.%s.%d.%s", folder, host, getpid(), which);
    AUTO_FREE char *key = xasprintf("%s_file", which);
    FILE *file = fopen(path, "wxe");
    bool written = file && fwrite(data, 1, size, file) == size;

    if (file && !fclose(file) && written) {
        log_demo("saved the %s bytes in %s", which, path);
        json_object_set_new(fields, key, text_to_json(path));
    } else {
        log_warn("cannot save %s: %s", path, strerror(errno));
    }
}

void corruption_explain(const struct corruption_site *site, const char *kind,
                        const struct memory_job *check, const struct memory_backend *backend)
{
    uint8_t *expected = xcalloc(1, check->size), *actual = xcalloc(1, check->size);
    char why[MEMORY_WHY_SIZE];
    struct mismatch mismatch;

    if (!backend->read(actual, check->data, check->size, why))
        corruption_report(site, kind, why);
    pattern_fill(&check->pattern, expected, check->size);
    mismatch_explain(&check->pattern, expected, actual, check->size, check->first_wrong, &mismatch);

    json_t *fields =
        announce(site, kind,
                 xasprintf("%s; offset %zu, extent %zu, %zu wrong bytes; expected %s, actual %s",
                           mismatch.origin, mismatch.offset, mismatch.extent, mismatch.wrong_bytes,
                           mismatch.expected, mismatch.actual));

    json_object_update_new(fields,
                           json_pack("{sI sI ss}", "offset", (json_int_t)mismatch.offset, "extent",
                                     (json_int_t)mismatch.extent, "origin", mismatch.origin));
    save(site->process->settings, "expected", expected, check->size, fields);
    save(site->process->settings, "actual", actual, check->size, fields);
    conclude(site, fields);
}
