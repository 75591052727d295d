#include "runner/run/keeper.h"

#define LONGEST_HELD (1 << 20)

static bool is_compact(const struct keeper *keeper)
{
    return keeper->state->plan->scenario->compact;
}

static bool check(const struct keeper *keeper, enum task_stream stream, bool ok)
{
    if (!ok)
        state_problem(keeper->state, STOP_RIG, "cannot write %s/%s%s: %s", keeper->state->directory,
                      keeper->files[stream], is_compact(keeper) ? ".gz" : "", strerror(errno));
    return ok;
}

bool keeper_open(struct keeper *keeper, enum task_stream stream)
{
    AUTO_FREE char *path = xasprintf("%s/%s", keeper->state->directory, keeper->files[stream]);

    return check(keeper, stream, store_open(&keeper->stores[stream], path, is_compact(keeper)));
}

static void save(struct keeper *keeper, enum task_stream stream, const char *data, size_t length)
{
    struct store *store = &keeper->stores[stream];
    size_t count = 0;

    if (!length || !store->open || !check(keeper, stream, store_write(store, data, length)))
        return;
    for (const char *end = data + length; (data = memchr(data, '\n', end - data)); data++)
        count++;
    state_count_lines(keeper->state, keeper->files[stream], count);
}

static void save_unfinished(struct keeper *keeper)
{
    save(keeper, STREAM_LOG, keeper->unfinished.data, keeper->unfinished.length);
    bytes_free(&keeper->unfinished);
}

static void take_log(struct keeper *keeper, const char *data, size_t length)
{
    struct bytes *queue = &keeper->unfinished;
    AUTO_BYTES out = {0};

    bytes_add(queue, data, length);

    const char *at = queue->data, *end = at + queue->length;

    for (const char *newline; (newline = memchr(at, '\n', end - at)); at = newline + 1)
        flood_take(&keeper->flood, (struct text){at, newline + 1}, &out);
    bytes_drop(queue, at - queue->data);
    save(keeper, STREAM_LOG, out.data, out.length);
    if (queue->length > LONGEST_HELD)
        save_unfinished(keeper);
}

void keeper_take(struct keeper *keeper, enum task_stream stream, const char *data, size_t length)
{
    if (stream == STREAM_LOG)
        take_log(keeper, data, length);
    else if (!is_compact(keeper))
        save(keeper, stream, data, length);
}

void keeper_take_record(struct keeper *keeper, const char *line, const json_t *record)
{
    AUTO_BYTES out = {0};

    if (is_compact(keeper))
        compact_take(&keeper->compactor, line, record, &out);
    save(keeper, STREAM_RECORDS, out.data, out.length);
}

void keeper_flush(struct keeper *keeper, double seconds)
{
    AUTO_BYTES out = {0};

    flood_release(&keeper->flood, seconds, &out);
    save(keeper, STREAM_LOG, out.data, out.length);
    if (keeper->flood.lost)
        state_problem(keeper->state, STOP_RIG,
                      "%s is flooded with over %d kinds of line, and some were lost",
                      keeper->files[STREAM_LOG], FLOOD_SHAPES);
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        check(keeper, stream, store_flush(&keeper->stores[stream]));
}

void keeper_end_life(struct keeper *keeper)
{
    AUTO_BYTES out = {0};

    compact_flush(&keeper->compactor, &out);
    save(keeper, STREAM_RECORDS, out.data, out.length);
    keeper_flush(keeper, 0);
    save_unfinished(keeper);
}

void keeper_close(struct keeper *keeper)
{
    keeper_end_life(keeper);
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        check(keeper, stream, store_close(&keeper->stores[stream]));
}
