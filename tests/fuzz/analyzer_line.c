/* The parsers of one line, on a buffer that ends where the line does. */
#include <stdlib.h>

#include "analyzer/input/source.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct text text = {(const char *)data, (const char *)data + size};
    struct calendar calendar = {0};
    struct report_line report;
    struct log_line line;
    char *shape = xcalloc(size, 1);

    text_hash((struct text){shape, text_shape(text, shape)});
    calendar_anchor(&calendar, 1700000000);
    while (text_length(text)) {
        const char *before = text.at;

        line_parse(&text, &line);
        if (text.at <= before || line.message.at < line.body.at || line.message.end > text.at)
            abort();
        if (line.stamp)
            calendar_time(&calendar, &line);
        if (log_line_type(&line) == EVENT_MESSAGE)
            topic_of(&line);
        line_find_peer(line.body, &(struct text){0});
        report_line_parse(line.message, &report);
        cadence_parse(line.message);
    }
    free(shape);
    return 0;
}
