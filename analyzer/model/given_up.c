#include "analyzer/model/given_up.h"

#include "analyzer/model/moments.h"

void given_up_connect(struct given_up *list, const struct event *connected)
{
    AUTO_FREE char *number = xasprintf("%.0f", connected->conn.number);

    if (!list->locals)
        list->locals = json_object();
    field_set_text(list->locals, number, connected->conn.local.at);
}

void given_up_add(struct given_up *list, const struct event *lost)
{
    AUTO_FREE char *number = xasprintf("%.0f", lost->conn.number);

    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 16;
        list->items = xreallocarray(list->items, list->capacity, sizeof(*list->items));
    }
    list->items[list->count++] = (struct lost_address){
        .time = lost->place.time, .hash = text_hash(text_of(field_text(list->locals, number)))};
}

bool given_up_between(const struct given_up *list, struct text address, double from, double to)
{
    uint64_t hash = text_hash(address);

    for (size_t i = times_until(list->items, sizeof(*list->items), list->count, to);
         i-- > 0 && list->items[i].time >= from;) {
        if (list->items[i].hash == hash)
            return true;
    }
    return false;
}

void given_up_free(struct given_up *list)
{
    free(list->items);
    json_decref(list->locals);
}
