#include "common/options/units.h"

#include <ctype.h>

#include "common/options/words.h"

/* These two return what follows the number, or NULL if there is no number. */
static const char *scan_integer(const char *text, uint64_t *value)
{
    char *end;

    text += strspn(text, BLANKS);
    if (!isdigit((unsigned char)*text))
        return NULL;
    errno = 0;
    *value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
    return errno ? NULL : end;
}

static const char *scan_real(const char *text, double *value)
{
    char *end;

    text += strspn(text, BLANKS);
    if (!isdigit((unsigned char)*text) && *text != '.')
        return NULL;
    *value = strtod(text, &end);
    return end == text || !isfinite(*value) ? NULL : end;
}

bool units_parse_count(const char *text, uint64_t *count, struct error *error)
{
    uint64_t value = UNITS_ENDLESS;
    const char *rest = words_equal(text, "inf") ? "" : scan_integer(text, &value);

    if (!rest || !words_equal(rest, ""))
        return error_set(error, "'%s' is not a whole number of 0 or more", text);
    *count = value;
    return true;
}

bool units_parse_size(const char *text, uint64_t *bytes, struct error *error)
{
    static const char *const names[][3] = {
        {"", "b", "bytes"}, {"k", "kb", "kib"}, {"m", "mb", "mib"},
        {"g", "gb", "gib"}, {"t", "tb", "tib"},
    };
    uint64_t value;
    const char *rest = scan_integer(text, &value);

    for (size_t power = 0; rest && power < ARRAY_SIZE(names); power++) {
        for (size_t i = 0; i < ARRAY_SIZE(names[0]); i++) {
            if (words_equal(rest, names[power][i]) && value <= UINT64_MAX >> (10 * power)) {
                *bytes = value << (10 * power);
                return true;
            }
        }
    }
    return error_set(error, "'%s' is not a size such as 4096, 64K or 2M", text);
}

bool units_parse_time(const char *text, double bare_unit, double *seconds, struct error *error)
{
    const struct {
        const char *name;
        double seconds;
    } units[] = {{"", bare_unit}, {"d", 86400}, {"h", 3600},  {"m", 60},
                 {"s", 1},        {"ms", 1e-3}, {"us", 1e-6}, {"ns", 1e-9}};
    double value = INFINITY;
    const char *rest = words_equal(text, "inf") ? "" : scan_real(text, &value);

    for (size_t i = 0; rest && i < ARRAY_SIZE(units); i++) {
        if (words_equal(rest, units[i].name)) {
            *seconds = value * units[i].seconds;
            return true;
        }
    }
    return error_set(error, "'%s' is not a time such as 500ms, 12s, 3m, 1h or 7d", text);
}

bool units_parse_number(const char *text, double *number, struct error *error)
{
    double value;
    const char *rest = scan_real(text, &value);

    if (!rest || !words_equal(rest, ""))
        return error_set(error, "'%s' is not a number of 0 or more", text);
    *number = value;
    return true;
}
