/* Reading and writing JSON in which a field that is not known is absent. NAN stands for absent. */
#pragma once

#include <jansson.h>
#include <math.h>
#include <string.h>

#include "common/records/records.h"

static inline double field_number(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);

    return json_is_number(value) ? json_number_value(value) : NAN;
}

/* A count or a size: 0 if absent or absurd. */
static inline double field_amount(const json_t *object, const char *key)
{
    double amount = field_number(object, key);

    return amount > 0 && amount < 0x1p62 ? amount : 0;
}

/* A time since the epoch, on a clock that is `offset` ahead of the run's. */
static inline double field_time(const json_t *object, const char *key, double offset)
{
    double time = field_number(object, key);

    return time >= 0 && time < 1e10 ? time - offset : NAN;
}

/* "" if absent. */
static inline const char *field_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));

    return text ? text : "";
}

static inline bool field_is(const json_t *object, const char *key, const char *text)
{
    return !strcmp(field_text(object, key), text);
}

/* To the microsecond, and as an integer where it is whole. */
static inline void field_set_number(json_t *object, const char *key, double number)
{
    if (number == trunc(number) && fabs(number) < 0x1p63)
        json_object_set_new(object, key, json_integer((json_int_t)number));
    else if (isfinite(number))
        json_object_set_new(object, key, json_real(round(number * 1e6) / 1e6));
}

static inline void field_set_text(json_t *object, const char *key, const char *text)
{
    if (text && *text)
        json_object_set_new(object, key, records_text(text));
}
