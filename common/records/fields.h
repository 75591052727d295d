/*
 * Reading and writing the JSON that programs write, in which a field that is not known is absent.
 * The object may be NULL, and a field of the wrong type counts as absent. For JSON that people
 * write, common/options/config.h gives errors instead.
 */
#pragma once

#include <jansson.h>

#include "common/base/strlist.h"

static inline json_t *next_item(const json_t *array, void *index)
{
    return json_array_get(array, (*(size_t *)index)++);
}

/* As json_array_foreach, but it declares the item, and keeps the index to itself. */
#define FOR_EACH_ITEM(item, array)                                                                 \
    for (json_t *item##_index = (void *)&(size_t){0}, *(item);                                     \
         ((item) = next_item(array, item##_index));)

/* NAN if absent. */
double field_number(const json_t *object, const char *key);

/* A count or a size: 0 if absent or absurd. */
double field_amount(const json_t *object, const char *key);

/* A whole number, exactly; 0 if absent. */
json_int_t field_integer(const json_t *object, const char *key);

/* A time since the epoch, on a clock that is `offset` ahead; NAN if absent or absurd. */
double field_time(const json_t *object, const char *key, double offset);

bool field_flag(const json_t *object, const char *key);

/* "" if absent. */
const char *field_text(const json_t *object, const char *key);
bool field_is(const json_t *object, const char *key, const char *text);

/* Adds the strings of an array. */
void field_texts(const json_t *object, const char *key, struct strlist *list);

/* To the microsecond, and as an integer where it is whole. NAN, NULL and "" set nothing. */
void field_set_number(json_t *object, const char *key, double number);
void field_set_text(json_t *object, const char *key, const char *text);

/* The text of a string such as an array's item; "" for any other value. */
const char *text_of_json(const json_t *value);

/* A JSON string for text from outside, in which bytes that are not UTF-8 become '?'. */
json_t *text_to_json(const char *text);

/* A JSON array of such strings, from a NULL-terminated list. */
json_t *texts_to_json(char *const texts[]);
