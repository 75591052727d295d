#include "injector/undo/journal.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <libgen.h>
#include <sys/file.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "common/base/files.h"
#include "common/records/fields.h"

#define ADVICE "choose another folder with --journal-dir"

#ifndef SO_NETNS_COOKIE
#define SO_NETNS_COOKIE 71
#endif

struct journal_entry {
    int fd;
    char *name;
    LIST_ENTRY(journal_entry) others;
};

static struct {
    int fd;
    const char *folder;
    char interfaces[48], processes[48]; /* how the names of entries start */
    struct first_line boot, owner;
    LIST_HEAD(, journal_entry) held;
} journal = {.fd = -1};

static uint64_t inode_of(const char *path)
{
    struct stat status;

    return stat(path, &status) ? 0 : status.st_ino;
}

/* A new namespace may get the inode of a dead one. Its cookie, from Linux 5.14, is never reused. */
static uint64_t network_namespace(void)
{
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    uint64_t id = inode_of("/proc/self/ns/net");

    getsockopt(fd, SOL_SOCKET, SO_NETNS_COOKIE, &id, &(socklen_t){sizeof(id)});
    close(fd);
    return id;
}

/* The journal holds commands that root will run. */
static bool is_private(int fd)
{
    struct stat status;

    return !fstat(fd, &status) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

bool journal_open(const char *folder, bool create, struct error *error)
{
    if (journal.fd >= 0)
        return true;
    journal.folder = folder;
    journal.boot = files_line("/proc/sys/kernel/random/boot_id");
    journal.owner = files_line("/proc/sys/kernel/random/uuid");
    sprintf(journal.interfaces, "net%" PRIu64 "-", network_namespace());
    sprintf(journal.processes, "pid%" PRIu64 "-", inode_of("/proc/self/ns/pid"));

    if (create && mkdir(folder, 0700) && errno != EEXIST)
        return error_set(error, "cannot make the journal %s: %s; " ADVICE, folder, strerror(errno));
    journal.fd = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (journal.fd < 0 && errno == ENOENT && !eaccess(dirname(strdupa(folder)), W_OK | X_OK))
        return true;
    if (journal.fd < 0 || eaccess(folder, W_OK))
        error_format(error, "cannot use the journal %s: %s; " ADVICE, folder, strerror(errno));
    else if (!is_private(journal.fd))
        error_format(error, "the journal %s is writable by other users; " ADVICE, folder);
    else
        return true;
    close(journal.fd);
    journal.fd = -1;
    return false;
}

char *journal_interface_name(int index)
{
    return xasprintf("%s%d", journal.interfaces, index);
}

char *journal_process_name(pid_t pid)
{
    return xasprintf("%s%d", journal.processes, pid);
}

const char *journal_folder(void)
{
    return journal.folder;
}

static bool is_numbered(const char *name, const char *prefix)
{
    size_t length = strlen(prefix);

    return !strncmp(name, prefix, length) && !name[length + strspn(name + length, "0123456789")];
}

/* A namespace may have another number after a reboot, so such an entry is anybody's. */
static bool is_from_earlier_boot(const char *name)
{
    json_auto_t *fields = fnmatch("net[0-9]*-*[0-9]", name, 0) ? NULL : journal_peek(name);

    return json_object_get(fields, "boot") && !journal_is_from_this_boot(fields);
}

void journal_names(struct strlist *names)
{
    AUTO_STRLIST all = {0};

    files_list(&all, "/proc/self/fd/%d", journal.fd);
    for (size_t i = 0; i < all.count; i++) {
        if (is_numbered(all.items[i], journal.interfaces) ||
            is_numbered(all.items[i], journal.processes) || is_from_earlier_boot(all.items[i]))
            strlist_add(names, all.items[i]);
    }
}

static int open_entry(const char *name, int flags)
{
    int fd = openat(journal.fd, name, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);

    if (fd >= 0 && !is_private(fd)) {
        close(fd);
        errno = EPERM;
        return -1;
    }
    return fd;
}

static int lock_entry(const char *name)
{
    for (;;) {
        int fd = open_entry(name, O_RDWR | O_CREAT | O_APPEND);
        struct stat status;

        if (fd < 0)
            return -1;

        int why = flock(fd, LOCK_EX | LOCK_NB) || fstat(fd, &status) ? errno : 0;

        /* Its last holder may have removed it between the open and the lock. */
        if (!why && status.st_nlink) // NOLINT: set unless `why` is
            return fd;
        close(fd);
        errno = why;
        if (why)
            return -1;
    }
}

struct journal_entry *journal_hold(const char *name, struct error *error)
{
    int fd = lock_entry(name), why = errno;

    if (fd < 0) {
        const char *reason = strerror(why);

        if (why == EWOULDBLOCK)
            reason = "another io_injector holds it";
        else if (why == EPERM)
            reason = "it is writable by other users; look at it, and remove it";
        error_format(error, "cannot use %s/%s: %s", journal.folder, name, reason);
        errno = why;
        return NULL;
    }

    struct journal_entry *entry = xcalloc(1, sizeof(*entry));

    *entry = (struct journal_entry){.fd = fd, .name = xstrdup(name)};
    LIST_INSERT_HEAD(&journal.held, entry, others);
    return entry;
}

void journal_release(struct journal_entry *entry)
{
    if (!entry)
        return;
    if (!journal_has_undo(entry->name))
        unlinkat(journal.fd, entry->name, 0);
    LIST_REMOVE(entry, others);
    close(entry->fd);
    free(entry->name);
    free(entry);
}

void journal_disown(void)
{
    struct journal_entry *entry;

    LIST_FOREACH(entry, &journal.held, others) {
        /* A lock goes with a copied descriptor, but not with one that is opened anew. */
        AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", entry->fd);
        int unlocked = open(path, O_RDONLY | O_CLOEXEC);

        close(entry->fd);
        entry->fd = unlocked;
    }
}

static bool is_removed(const struct journal_entry *entry)
{
    struct stat status;

    return !fstat(entry->fd, &status) && !status.st_nlink;
}

bool journal_write(struct journal_entry *entry, json_t *fields, bool durable, struct error *error)
{
    json_object_update_new(fields, json_pack("{s:i,s:s,s:s}", "v", JOURNAL_VERSION, "boot",
                                             journal.boot.text, "owner", journal.owner.text));

    AUTO_FREE char *text = json_dumps(fields, JSON_COMPACT);
    bool removed = is_removed(entry);
    bool ok = !removed && dprintf(entry->fd, "%s\n", text) > 0 &&
              (!durable || (!fdatasync(entry->fd) && !fsync(journal.fd)));

    if (!ok)
        error_format(error, "cannot write %s/%s: %s", journal.folder, entry->name,
                     removed ? "it has been removed" : strerror(errno));
    json_decref(fields);
    return ok;
}

void journal_clear(struct journal_entry *entry)
{
    if (ftruncate(entry->fd, 0))
        complain("cannot empty %s/%s: %s", journal.folder, entry->name, strerror(errno));
}

/* Closes the descriptor. */
static json_t *read_fields(int fd)
{
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    json_t *fields, *more;

    if (!file)
        return NULL;
    /* A torn first line is no undo: its writer died before it applied the fault. */
    fields = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL);
    while (fields && (more = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL)))
        json_object_update_new(fields, more);
    fclose(file);
    return fields;
}

json_t *journal_peek(const char *name)
{
    return read_fields(open_entry(name, O_RDONLY));
}

bool journal_has_undo(const char *name)
{
    json_auto_t *fields = journal_peek(name);

    return fields;
}

json_t *journal_take_removed(void)
{
    json_t *all = json_object();
    struct journal_entry *entry;

    LIST_FOREACH(entry, &journal.held, others) {
        if (is_removed(entry)) {
            json_t *fields = read_fields(entry->fd);

            entry->fd = -1;
            if (fields)
                json_object_set_new(all, entry->name, fields);
        }
    }
    return all;
}

bool journal_is_own(const json_t *fields)
{
    return field_is(fields, "owner", journal.owner.text);
}

bool journal_is_from_this_boot(const json_t *fields)
{
    return field_is(fields, "boot", journal.boot.text);
}
