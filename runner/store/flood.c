#include "runner/store/flood.h"

#include "common/base/text_scan.h"
#include "common/records/run_files.h"

#define SHAPE_LENGTH 1024
#define FORGET_AFTER 60.0

/* NULL if there are too many. */
static struct flood_shape *shape_of(struct flood *flood, struct text line)
{
    char shape[SHAPE_LENGTH];

    if (text_length(line) > SHAPE_LENGTH)
        line.end = line.at + SHAPE_LENGTH;

    uint64_t hash = text_hash((struct text){shape, text_shape(line, shape)});

    for (size_t i = 0; i < flood->shape_count; i++) {
        if (flood->shapes[i].hash == hash)
            return &flood->shapes[i];
    }
    if (flood->shape_count == FLOOD_SHAPES)
        return NULL;
    flood->shapes[flood->shape_count] = (struct flood_shape){.hash = hash};
    return &flood->shapes[flood->shape_count++];
}

static bool passes(struct flood *flood, struct text line)
{
    /* A report line, which is all that tells of a stock client's traffic. */
    if (text_has(line, "MBs"))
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
