#include <ctype.h>

#include "analyzer/report/render.h"
#include "common/base/escape.h"

#define PATTERN_SOURCE_MAX 300
#define ID_WORDS 5

/* The message, with numbers left open. Line numbers of the source move, so they are left out. */
static char *draft_pattern(struct text message)
{
    if (text_length(message) > PATTERN_SOURCE_MAX)
        message.end = message.at + PATTERN_SOURCE_MAX;

    char *pattern = xcalloc(text_length(message) + 1, sizeof("[0-9a-f]+")), *end = pattern;

    while (message.at < message.end) {
        char c = *message.at;

        if (text_length(message) > 2 && isxdigit((unsigned char)message.at[2]) &&
            text_skip(&message, "0x")) {
            end = stpcpy(end, "0x[0-9a-f]+");
            while (message.at < message.end && strchr("0123456789abcdef", *message.at))
                message.at++;
        } else if (is_digit(c)) {
            end = stpcpy(end, "\\d+");
            while (message.at < message.end && is_digit(*message.at))
                message.at++;
        } else {
            /* In a quoted line, '?' may stand for a byte that is not printable. */
            if (strchr(".^$|()[]{}*+\\", c))
                *end++ = '\\';
            *end++ = (char)(c == '?' ? '.' : c);
            message.at++;
        }
    }
    return pattern;
}

static char *draft_id(struct text message, uint64_t shape)
{
    char id[80], *end = id;
    int words = 0;

    for (; message.at < message.end && words < ID_WORDS && end - id < 60; message.at++) {
        if (isalpha((unsigned char)*message.at)) {
            *end++ = (char)tolower((unsigned char)*message.at);
        } else if (end > id && end[-1] != '-') {
            *end++ = '-';
            words++;
        }
    }
    return xasprintf("%.*s%s%06x", (int)(end - id), id, end > id && end[-1] != '-' ? "-" : "",
                     (unsigned)(shape & 0xffffff));
}

/* The narrowest time that would have excused the first occurrence. */
static enum allow_when draft_when(const struct run *run, const struct finding *finding)
{
    double time = finding->place.time;

    for (size_t i = 0; i < run->count; i++) {
        const struct process *process = &run->processes[i];

        if (process->name != finding->place.file)
            continue;
        if (phases_startup(run, process, time, time))
            return WHEN_STARTUP;
        if (phases_teardown(run, process, time, time))
            return WHEN_SHUTDOWN;
        if (history_covers(&run->history, process_path(process), time, run->history.grace))
            return WHEN_FAULT;
    }
    return WHEN_ALWAYS;
}

static json_t *draft_entry(const struct run *run, const struct finding *finding)
{
    struct text message = text_of(finding->message);
    AUTO_FREE char *id = draft_id(message, finding->shape), *pattern = draft_pattern(message);
    AUTO_FREE char *reason =
        xasprintf("DRAFT: say why this is harmless. Lines like it in the run: %llu.",
                  (unsigned long long)finding->count);
    json_t *entry = json_object();

    field_set_text(entry, "id", id);
    field_set_text(entry, "pattern", pattern);
    field_set_text(entry, "reason", reason);
    field_set_text(entry, "example", finding->example);
    field_set_text(entry, "when", when_names[draft_when(run, finding)]);
    return entry;
}

void render_suggestions(FILE *out, const struct run *run, const struct findings *findings)
{
    json_t *entries = json_array();
    json_auto_t *list = json_pack("{si so}", "version", 1, "entries", entries);

    for (size_t i = 0; i < findings->count; i++) {
        if (findings->items[i].example)
            json_array_append_new(entries, draft_entry(run, &findings->items[i]));
    }

    AUTO_FREE char *text = json_dumps(list, JSON_INDENT(2) | JSON_ENSURE_ASCII);

    escape_put(out, AS_JSON, text ? text : "");
    putc('\n', out);
}
