#include "iodemo/memory/corruption.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/records/records.h"
#include "iodemo/process/log.h"
#include "iodemo/verify/mismatch.h"

struct corruption_site corruption_site_of(const struct conn *conn, const struct io *io)
{
    struct corruption_site site = {.number = conn->number, .op = "control message"};

    strcpy(site.conn, conn->name);      /* NOLINT: the sizes are the same */
    strcpy(site.peer, conn->peer.text); /* NOLINT */
    if (io) {
        site.op = io->is_read ? "read" : "write";
        site.sn = io->sn;
        site.size = io->size;
    }
    return site;
}

static json_t *announce(const struct corruption_site *site, const char *kind, const char *detail)
{
    char *message = site->size ? xasprintf("%s on %s, %s sn %u of %lu bytes: %s", kind, site->conn,
                                           site->op, site->sn, site->size, detail)
                               : xasprintf("%s on %s: %s", kind, site->conn, detail);
    json_t *fields = json_pack("{sI ss ss ss sI sI ss}", "conn", (json_int_t)site->number, "peer",
                               site->peer, "kind", kind, "op", site->op, "sn", (json_int_t)site->sn,
                               "size", (json_int_t)site->size, "message", message);

    log_error("data corruption: %s", message);
    free(message);
    return fields;
}

static _Noreturn void conclude(struct worker *worker, json_t *fields)
{
    log_record(RECORD_CORRUPTION, fields);
    worker_abort(worker, "data corruption", EXIT_CORRUPTION);
}

/* Never over an existing file, since the folder may be one that others can write to. */
static void save(const struct settings *settings, const char *which, const void *data, size_t size,
                 json_t *fields)
{
    char *events = xstrdup(settings->events ? settings->events : "."), host[HOST_NAME_MAX + 1] = "";
    const char *folder = settings->dump_dir ? settings->dump_dir : dirname(events);

    gethostname(host, sizeof(host));

    char *path = xasprintf("%s/mismatch.%s.%d.%s", folder, host, getpid(), which);
    char *key = xasprintf("%s_file", which);
    FILE *file = fopen(path, "wxe");
    bool written = file && fwrite(data, 1, size, file) == size;

    if (file && !fclose(file) && written) {
        log_demo("saved the %s bytes in %s", which, path);
        json_object_set_new(fields, key, text_to_json(path));
    } else {
        log_warn("cannot save %s: %s", path, strerror(errno));
    }
    free(key);
    free(path);
    free(events);
}

void corruption_in_memory(struct worker *worker, const struct corruption_site *site,
                          const char *kind, const struct memory_job *check,
                          const struct memory_backend *backend)
{
    uint8_t *expected = xcalloc(1, check->size), *actual = xcalloc(1, check->size);
    char why[MEMORY_WHY_SIZE];
    struct mismatch mismatch;

    if (!backend->read(actual, check->data, check->size, why))
        conclude(worker, announce(site, kind, why));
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
    save(worker->settings, "expected", expected, check->size, fields);
    save(worker->settings, "actual", actual, check->size, fields);
    conclude(worker, fields);
}

void corruption_in_payload(const struct io *io, const struct memory_job *check,
                           const struct memory_backend *backend)
{
    struct corruption_site site = corruption_site_of(io->conn, io);

    corruption_in_memory(io->conn->worker, &site, "wrong bytes", check, backend);
}

void corruption_in_padding(const struct conn *conn, const struct incoming *message,
                           size_t first_wrong)
{
    struct corruption_site site = corruption_site_of(conn, NULL);
    struct memory_job check = {
        MEMORY_CHECK,
        (char *)message->bytes + WIRE_HEADER_SIZE,
        message->length - WIRE_HEADER_SIZE,
        pattern_stock(message->header.id, message->header.sn, PATTERN_NO_CHUNKS),
        .first_wrong = first_wrong,
    };

    site.op = "control message padding";
    site.sn = message->header.sn;
    site.size = check.size;
    corruption_in_memory(conn->worker, &site, "wrong bytes", &check, &memory_host);
}

void corruption_of_protocol(struct conn *conn, const struct io *io, const char *kind,
                            const char *format, ...)
{
    struct corruption_site site = corruption_site_of(conn, io);
    char detail[512];
    va_list args;

    va_start(args, format);
    vsnprintf(detail, sizeof(detail), format, args);
    va_end(args);
    if (settings_is_client(conn->worker->settings) || (conn->extended && conn->validate))
        conclude(conn->worker, announce(&site, kind, detail));
    conn_refuse(conn, "%s: %s", kind, detail);
}

void corruption_or_flags(struct conn *conn, const char *format, ...)
{
    char detail[512];
    va_list args;

    va_start(args, format);
    vsnprintf(detail, sizeof(detail), format, args);
    va_end(args);
    conn_refuse(conn, "%s", detail);
    if (settings_is_client(conn->worker->settings))
        worker_abort(conn->worker, "flags differ from the server's", EXIT_USAGE);
}
