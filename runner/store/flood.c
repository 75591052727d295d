#include "runner/store/flood.h"

#include <ctype.h>

#include "common/base/random.h"
#include "common/base/text_scan.h"
#include "common/records/run_files.h"

#define SHAPE_LENGTH 1024
#define CODE_LENGTH 4 /* as "0x53"; what is longer is an address or a count */
#define FORGET_AFTER 60.0

/* Lines differ in kind by the codes in them too: an allow-list may excuse one and not another. */
static uint64_t hash_codes(struct text line)
{
    static const char *const words[] = {"err", "synd", "vend", "code", "status", "event"};
    uint64_t hash = 0;

    for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
        for (struct text rest = line; text_skip_past(&rest, words[i]);) {
            struct text code = rest;

            while (code.at < code.end && (islower((unsigned char)*code.at) || *code.at == '_'))
                code.at++;
            while (code.at < code.end && strchr(" :=(-", *code.at))
                code.at++;
            for (code.end = code.at; code.end < line.end && isalnum((unsigned char)*code.end);)
                code.end++;
            if (text_length(code) <= CODE_LENGTH)
                hash = random_mix(hash ^ text_hash(code));
        }
    }
    return hash;
}

/* NULL if there are too many. */
static struct flood_shape *shape_of(struct flood *flood, struct text line)
{
    char shape[SHAPE_LENGTH];

    if (text_length(line) > SHAPE_LENGTH)
        line.end = line.at + SHAPE_LENGTH;

    uint64_t hash = text_hash((struct text){shape, text_shape(line, shape)}) ^ hash_codes(line);

    for (size_t i = 0; i < flood->shape_count; i++) {
        if (flood->shapes[i].hash == hash)
            return &flood->shapes[i];
    }
    if (flood->shape_count == FLOOD_SHAPES)
        return NULL;
    flood->shapes[flood->shape_count] = (struct flood_shape){.hash = hash};
    return &flood->shapes[flood->shape_count++];
}

/* Report lines, which alone tell of a stock client's traffic, and those of -v and of debug levels.
 */
static bool was_asked_for(struct text line)
{
    static const char *const levels[] = {"DEBUG", "TRACE", "REQ", "DATA", "ASYNC", "FUNC", "POLL"};
    struct text level = line;

    if (!text_skip_past(&level, " UCX  "))
        return text_has(line, "MBs") || (text_has(line, " sn ") && text_has(line, " size "));
    for (size_t i = 0; i < ARRAY_SIZE(levels); i++) {
        if (text_starts(level, levels[i]))
            return true;
    }
    return false;
}

static bool passes(struct flood *flood, struct text line)
{
    if (was_asked_for(line))
        return true;
    if (flood->spent + 1 <= FLOOD_CREDIT) {
        flood->spent++;
        return true;
    }

    struct flood_shape *shape = shape_of(flood, line);

    if (!shape) {
        flood->lost++;
        return false;
    }
    shape->idle = 0;
    if (shape->seen++ < FLOOD_FIRST)
        return true;
    shape->held++;
    bytes_drop(&shape->line, shape->line.length);
    bytes_add(&shape->line, line.at, text_length(line));
    return false;
}

void flood_take(struct flood *flood, struct text line, struct bytes *out)
{
    if (passes(flood, line))
        bytes_add(out, line.at, text_length(line));
}

static void release(struct flood_shape *shape, struct bytes *out)
{
    AUTO_FREE char *note =
        xasprintf(RUN_LEFT_OUT "%llu" RUN_LIKE_THE_NEXT "\n", (unsigned long long)shape->held - 1);

    if (shape->held > 1)
        bytes_add(out, note, strlen(note));
    bytes_add(out, shape->line.data, shape->line.length);
    shape->held = 0;
}

void flood_release(struct flood *flood, double seconds, struct bytes *out)
{
    bool flooding = false;
    size_t kept = 0;

    for (struct flood_shape *shape = flood->shapes; shape < flood->shapes + flood->shape_count;
         shape++) {
        flooding = flooding || shape->held;
        if (shape->held)
            release(shape, out);
        shape->idle += seconds;
        if (shape->idle > FORGET_AFTER)
            bytes_free(&shape->line);
        else
            flood->shapes[kept++] = *shape;
    }
    flood->shape_count = kept;
    if (!flooding)
        flood->spent = fmax(0, flood->spent - FLOOD_REFILL * seconds);
}
