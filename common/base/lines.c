#include "common/base/lines.h"

void lines_add(struct lines *lines, const void *data, size_t length)
{
    bytes_drop(&lines->queue, lines->taken);
    lines->searched -= lines->taken;
    lines->taken = 0;

    char *added = memcpy(bytes_reserve(&lines->queue, length), data, length);

    for (char *nul = added; (nul = memchr(nul, '\0', added + length - nul));)
        *nul = ' ';
    bytes_commit(&lines->queue, length);
}

bool lines_next(struct lines *lines, struct text *line)
{
    struct bytes *queue = &lines->queue;
    size_t limit = lines->limit ? lines->limit : LINES_DEFAULT_LIMIT;
    size_t unsearched = queue->length - lines->searched;
    char *end = unsearched ? memchr(queue->data + lines->searched, '\n', unsearched) : NULL;

    if (!end) {
        if (queue->length - lines->taken > limit)
            lines->skipping = true;
        bytes_drop(queue, lines->skipping ? queue->length : lines->taken);
        lines->taken = 0;
        lines->searched = queue->length;
        return false;
    }

    char *start = queue->data + lines->taken;

    lines->taken = lines->searched = end + 1 - queue->data;
    lines->too_long = lines->skipping || (size_t)(end - start) > limit;
    lines->skipping = false;
    if (lines->too_long)
        start = end;
    else if (end > start && end[-1] == '\r')
        end--;
    *end = '\0';
    *line = (struct text){start, end};
    text_skip_bom(line);
    return true;
}

void lines_feed(struct lines *lines, const void *data, size_t length,
                void (*on_line)(void *context, const char *line), void *context)
{
    lines_add(lines, data, length);
    for (struct text line; lines_next(lines, &line);)
        on_line(context, line.at);
}

void lines_free(struct lines *lines)
{
    bytes_free(&lines->queue);
    *lines = (struct lines){.limit = lines->limit};
}
