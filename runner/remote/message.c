#include "runner/remote/message.h"

static const char *const message_ops[MESSAGE_UNKNOWN + 1] = {
    [ORDER_PING] = "ping",        [ORDER_PROBE] = "probe",    [ORDER_START] = "start",
    [ORDER_INPUT] = "input",      [ORDER_SIGNAL] = "signal",  [ORDER_QUIT] = "quit",
    [REPORT_HELLO] = "hello",     [REPORT_PONG] = "pong",     [REPORT_FACTS] = "facts",
    [REPORT_STARTED] = "started", [REPORT_OUTPUT] = "output", [REPORT_ENDED] = "ended",
    [REPORT_FILE] = "file",       [REPORT_BYE] = "bye",       [REPORT_ABANDON] = "abandon",
};

enum message_op message_op_of(const json_t *message)
{
    return name_index(message_ops, field_text(message, "op"));
}

void message_send(struct pipe_writer *writer, enum message_op op, json_t *fields)
{
    json_auto_t *message = json_pack("{ss}", "op", message_ops[op]);

    json_object_update_new(message, fields);

    AUTO_FREE char *body = json_dumps(message, JSON_COMPACT | JSON_ENSURE_ASCII);
    AUTO_FREE char *line =
        xasprintf("%s%s\n", op < REPORT_HELLO ? MESSAGE_ORDER : MESSAGE_REPORT, body ? body : "{}");

    pipe_writer_add(writer, line, strlen(line));
}

json_t *message_parse(const char *mark, const char *line)
{
    const char *start = strstr(line, mark);

    return start ? json_loads(start + strlen(mark), 0, NULL) : NULL;
}

json_t *message_pack_bytes(const char *data, size_t length)
{
    AUTO_FREE char *text = xcalloc(3 * length + 1, 1);
    char *end = text;

    for (size_t i = 0; i < length; i++) {
        unsigned char byte = data[i];

        if (!byte || byte == '%' || byte >= 0x7f)
            end += sprintf(end, "%%%02x", byte);
        else
            *end++ = data[i];
    }
    return json_string(text);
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
