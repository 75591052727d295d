#include "common/base/bytes.h"

char *bytes_reserve(struct bytes *bytes, size_t room)
{
    if (bytes->length + room >= bytes->capacity) {
        bytes->capacity = 2 * (bytes->length + room) + 1;
        bytes->data = xreallocarray(bytes->data, bytes->capacity, 1);
    }
    return bytes->data + bytes->length;
}

void bytes_commit(struct bytes *bytes, size_t length)
{
    bytes->length += length;
    bytes->data[bytes->length] = '\0';
}

void bytes_add(struct bytes *bytes, const void *data, size_t length)
{
    memcpy(bytes_reserve(bytes, length), data, length);
    bytes_commit(bytes, length);
}

void bytes_drop(struct bytes *bytes, size_t length)
{
    if (!length)
        return;
    bytes->length -= length;
    memmove(bytes->data, bytes->data + length, bytes->length + 1);
}

void bytes_free(struct bytes *bytes)
{
    free(bytes->data);
    *bytes = (struct bytes){0};
}
