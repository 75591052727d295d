/*
 * tile FROM SECONDS COUNT OUT <FILE
 *
 * Makes a long run's file from a short one's. The lines of SECONDS from the epoch time FROM come
 * COUNT times, each time later, and numbered on. OUT.gz is written as io_run would have written it
 * in a compact run, but that each round ends in a tally. Prints its number of lines.
 */
#include "common/base/bytes.h"
#include "common/base/text.h"
#include "runner/store/compact.h"
#include "runner/store/store.h"

#define FLUSH_SECONDS 1.5
#define NEAR 10000 /* a number this close to FROM is a time */
#define FAULTS_MOST 1000

enum blank_kind {
    BLANK_TIME,
    BLANK_SEQ,
    BLANK_FAULT,
};

struct template_line {
    char *text;
    double time;
    bool starts;
    struct blank {
        enum blank_kind kind;
        size_t at, end;
        uint64_t value;
    } * blanks;
    size_t count;
};

static struct {
    uint64_t from, seconds, seq, lines;
    double flushed;
    struct store store;
} tiling;

static bool follows(const char *line, const char *at, const char *key)
{
    return text_ends((struct text){line, at}, key);
}

static struct template_line parse(struct text source, double last_time)
{
    char *text = xasprintf("%.*s\n", (int)text_length(source), source.at);
    struct template_line line = {
        .text = text, .time = NAN, .starts = strstr(text, "\"type\":\"start\"")};

    for (const char *at = text; *(at += strcspn(at, "0123456789"));) {
        char *end;
        struct blank blank = {.at = at - text, .value = strtoull(at, &end, 10)};
        bool is_time = fabs((double)blank.value - (double)tiling.from) < NEAR;

        if (is_time && isnan(line.time))
            line.time = strtod(at, NULL);
        blank.end = end - text;
        if (follows(text, at, "\"seq\":"))
            blank.kind = BLANK_SEQ;
        else if (follows(text, at, "\"id\":") && strstr(text, "\"type\":\"fault\""))
            blank.kind = BLANK_FAULT;
        if (is_time || blank.kind != BLANK_TIME || follows(text, at, "\"mono\":")) {
            line.blanks = xreallocarray(line.blanks, line.count + 1, sizeof(blank));
            line.blanks[line.count++] = blank;
        }
        at = end;
    }
    if (isnan(line.time))
        line.time = last_time;
    return line;
}

static void put(const struct template_line *line, uint64_t round)
{
    static struct bytes out;
    double time = line->time + (double)(round * tiling.seconds);
    size_t done = 0;

    if (line->starts)
        tiling.seq = 0;
    for (const struct blank *blank = line->blanks; blank < line->blanks + line->count; blank++) {
        uint64_t step = blank->kind == BLANK_FAULT ? FAULTS_MOST : tiling.seconds;
        uint64_t value = blank->kind == BLANK_SEQ ? tiling.seq++ : blank->value + round * step;

        bytes_add(&out, line->text + done, blank->at - done);
        bytes_commit(&out, sprintf(bytes_reserve(&out, 24), "%lu", value));
        done = blank->end;
    }
    bytes_add(&out, line->text + done, strlen(line->text + done));
    if (floor(time / FLUSH_SECONDS) > tiling.flushed) {
        store_flush(&tiling.store);
        tiling.flushed = floor(time / FLUSH_SECONDS);
    }
    if (!store_write(&tiling.store, out.data, out.length))
        die(EXIT_USAGE, "cannot write: %s", strerror(errno));
    bytes_drop(&out, out.length);
    tiling.lines++;
}

/* No tally sums up intervals from both sides of the stretch's start or end. */
static struct bytes read_compacted(void)
{
    static struct compactor compactor = {.earlier = COMPACT_TALLY_MOST};
    struct bytes out = {0};
    AUTO_FREE char *text = NULL;
    double edge = (double)tiling.from;

    for (size_t size = 0; getline(&text, &size, stdin) > 0;) {
        json_auto_t *record = json_loads(text, 0, NULL);

        if (field_number(record, "t") >= edge) {
            compact_flush(&compactor, &out);
            edge += (double)tiling.seconds;
        }
        text[strcspn(text, "\n")] = '\0';
        compact_take(&compactor, text, record, &out);
    }
    compact_flush(&compactor, &out);
    return out;
}

int main(int argc, char **argv)
{
    static struct template_line *lines;
    static struct bytes compacted;
    size_t count = 0, first = 0, end = 0;

    if (argc != 5 || !store_open(&tiling.store, argv[4], true))
        die(EXIT_USAGE, "usage: tile FROM SECONDS COUNT OUT <FILE");
    tiling.from = strtoull(argv[1], NULL, 10);
    tiling.seconds = strtoull(argv[2], NULL, 10);

    uint64_t rounds = strtoull(argv[3], NULL, 10);

    compacted = read_compacted();
    for (struct text rest = {compacted.data, compacted.data + compacted.length}, line;
         text_until(&rest, '\n', &line); count++) {
        lines = xreallocarray(lines, count + 1, sizeof(*lines));
        lines[count] = parse(line, count ? lines[count - 1].time : 0);
        if (lines[count].time < (double)tiling.from)
            first = count + 1;
        if (lines[count].time < (double)(tiling.from + tiling.seconds))
            end = count + 1;
    }
    for (size_t i = 0; i < first; i++)
        put(&lines[i], 0);
    for (uint64_t round = 0; round < rounds; round++) {
        for (size_t i = first; i < end; i++)
            put(&lines[i], round);
    }
    for (size_t i = end; i < count; i++)
        put(&lines[i], rounds - 1);
    printf("%lu\n", tiling.lines);
    return store_close(&tiling.store) ? EXIT_PASS : EXIT_USAGE;
}
