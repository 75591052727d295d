#include "common/records/fields.h"

double field_number(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);

    return json_is_number(value) ? json_number_value(value) : NAN;
}

double field_amount(const json_t *object, const char *key)
{
    double amount = field_number(object, key);

    return amount > 0 && amount < 0x1p62 ? amount : 0;
}

json_int_t field_integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

double field_time(const json_t *object, const char *key, double offset)
{
    double time = field_number(object, key);

    return time >= 0 && time < 1e10 ? time - offset : NAN;
}

bool field_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

const char *text_of_json(const json_t *value)
{
    return json_is_string(value) ? json_string_value(value) : "";
}

const char *field_text(const json_t *object, const char *key)
{
    return text_of_json(json_object_get(object, key));
}

bool field_is(const json_t *object, const char *key, const char *text)
{
    return !strcmp(field_text(object, key), text);
}

void field_texts(const json_t *object, const char *key, struct strlist *list)
{
    FOR_EACH_ITEM(item, json_object_get(object, key)) {
        if (json_is_string(item))
            strlist_add(list, json_string_value(item));
    }
}

void field_set_number(json_t *object, const char *key, double number)
{
    if (number == trunc(number) && fabs(number) < 0x1p63)
        json_object_set_new(object, key, json_integer((json_int_t)number));
    else if (isfinite(number))
        json_object_set_new(object, key, json_real(round(number * 1e6) / 1e6));
}

void field_set_text(json_t *object, const char *key, const char *text)
{
    if (text && *text)
        json_object_set_new(object, key, text_to_json(text));
}

json_t *text_to_json(const char *text)
{
    json_t *string = json_string(text);

    if (string)
        return string;

    AUTO_FREE char *plain = xstrdup(text);

    for (char *c = plain; *c; c++) {
        if (*c & 0x80)
            *c = '?';
    }
    return json_string(plain);
}

json_t *texts_to_json(char *const texts[])
{
    json_t *array = json_array();

    for (; texts && *texts; texts++)
        json_array_append_new(array, text_to_json(*texts));
    return array;
}
