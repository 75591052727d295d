/* A queue of bytes. A zeroed one is empty. Once it has held anything, a NUL follows its data. */
#pragma once

#include "common/base/base.h"

struct bytes {
    char *data;
    size_t length, capacity;
};

void bytes_add(struct bytes *bytes, const void *data, size_t length);

/* To add in place, write at most `room` bytes at the result, then commit the number written. */
char *bytes_reserve(struct bytes *bytes, size_t room);
void bytes_commit(struct bytes *bytes, size_t length);

/* From the front. */
void bytes_drop(struct bytes *bytes, size_t length);

void bytes_free(struct bytes *bytes);

/* The type of a queue that is freed when it goes out of scope. */
#define AUTO_BYTES __attribute__((cleanup(bytes_free))) struct bytes
