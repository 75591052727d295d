#include "runner/remote/message.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void message_send(struct writer *writer, const char *mark, json_t *message)
{
    char *body = json_dumps(message, JSON_COMPACT | JSON_ENSURE_ASCII);
    char *line = xasprintf("%s%s\n", mark, body ? body : "{}");

    writer_add(writer, line, strlen(line));
    free(line);
    free(body);
    json_decref(message);
}

json_t *message_parse(const char *mark, const char *line)
{
    const char *start = strstr(line, mark);

    return start ? json_loads(start + strlen(mark), 0, NULL) : NULL;
}

json_t *message_pack_bytes(const char *data, size_t length)
{
    char *text = xcalloc(3 * length + 1, 1), *end = text;

    for (size_t i = 0; i < length; i++) {
        unsigned char byte = data[i];

        if (!byte || byte == '%' || byte >= 0x7f)
            end += sprintf(end, "%%%02x", byte);
        else
            *end++ = data[i];
    }

    json_t *string = json_string(text);

    free(text);
    return string;
}

void message_unpack_bytes(const char *text, struct bytes *bytes)
{
    for (;;) {
        size_t plain = strcspn(text, "%");

        bytes_add(bytes, text, plain);
        text += plain;
        if (strnlen(text, 3) < 3)
            return;

        unsigned char byte = strtoul((char[]){text[1], text[2], 0}, NULL, 16);

        bytes_add(bytes, &byte, 1);
        text += 3;
    }
}
