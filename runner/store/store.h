/* A file of a run that is written as it goes, plain or gzipped. Failures set errno. */
#pragma once

#include <zlib.h>

#include "common/base/base.h"

/* A zeroed one is closed, as is one that has failed. It then takes anything, and keeps nothing. */
struct store {
    bool open;
    int fd;
    gzFile gzip; /* or NULL */
    bool unflushed;
};

/* The file must be new. With `gzip`, its name gets .gz. */
bool store_open(struct store *store, const char *path, bool gzip);
bool store_write(struct store *store, const char *data, size_t length);

/* Afterwards a reader finds all that was written. */
bool store_flush(struct store *store);
bool store_close(struct store *store);
