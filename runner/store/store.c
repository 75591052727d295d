#include "runner/store/store.h"

#include <fcntl.h>

bool store_open(struct store *store, const char *path, bool gzip)
{
    AUTO_FREE char *name = xasprintf("%s%s", path, gzip ? ".gz" : "");
    int fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0644);

    *store = (struct store){.open = fd >= 0, .fd = fd};
    /* Each flush ends a block. With fixed codes, a reader need not build a table for each. */
    if (store->open && gzip && !(store->gzip = gzdopen(fd, "wF")))
        die(EXIT_USAGE, "out of memory");
    return store->open;
}

static bool fail(struct store *store)
{
    int why = errno;

    store_close(store);
    errno = why;
    return false;
}

bool store_write(struct store *store, const char *data, size_t length)
{
    while (length && store->open) {
        ssize_t written = store->gzip ? gzwrite(store->gzip, data, (unsigned)length)
                                      : TEMP_FAILURE_RETRY(write(store->fd, data, length));

        if (written <= 0)
            return fail(store);
        store->unflushed = store->gzip;
        data += written;
        length -= written;
    }
    return true;
}

bool store_flush(struct store *store)
{
    if (!store->unflushed)
        return true;
    store->unflushed = false;
    return gzflush(store->gzip, Z_SYNC_FLUSH) == Z_OK || fail(store);
}

bool store_close(struct store *store)
{
    bool ok = !store->open || (store->gzip ? gzclose(store->gzip) == Z_OK : !close(store->fd));

    *store = (struct store){0};
    return ok;
}
