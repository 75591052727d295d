#include "common/records/limits.h"

#include "common/options/units.h"

const char *const limits_keys[] = {"no_traffic",     "grace",      "max_detect",     "max_recovery",
                                   "min_throughput", "max_growth", "max_regression", "allow_list",
                                   "allow_list_dir", "baseline",   "max_pause",      NULL};

struct limits_reader {
    json_t *object;
    const char *where;
    struct strlist *flags;
    struct error *error;
};

double limits_default_no_traffic(double duration)
{
    return fmin(fmax(duration / 3, 10), 180);
}

static bool pass_time(const struct limits_reader *in, const char *key, const char *flag)
{
    double seconds = NAN;
    bool ok = config_get_time(in->object, in->where, key, &seconds, in->error);

    if (isfinite(seconds))
        strlist_addf(in->flags, "%s=%.15gs", flag, seconds);
    return ok;
}

static bool pass_number(const struct limits_reader *in, const char *key, const char *flag)
{
    double number = NAN;
    bool ok = config_get_number(in->object, in->where, key, &number, in->error);

    if (isfinite(number))
        strlist_addf(in->flags, "%s=%.15g", flag, number);
    return ok;
}

static bool pass_text(const struct limits_reader *in, const char *key, const char *flag)
{
    const char *text = NULL;
    bool ok = config_get_string(in->object, in->where, key, &text, in->error);

    if (text)
        strlist_addf(in->flags, "%s=%s", flag, text);
    return ok;
}

static bool pass_size(const struct limits_reader *in, const char *key, const char *flag)
{
    const json_t *value = json_object_get(in->object, key);

    if (json_is_integer(value)) {
        strlist_addf(in->flags, "%s=%lld", flag, json_integer_value(value));
        return true;
    }
    if (json_is_string(value) &&
        !units_parse_size(json_string_value(value), &(uint64_t){0}, in->error))
        return config_refuse(in->error, in->where, key, "%s", in->error->text);
    return pass_text(in, key, flag);
}

static bool pass_allow_list(const struct limits_reader *in)
{
    if (json_is_false(json_object_get(in->object, "allow_list"))) {
        strlist_add(in->flags, "--no-allow-list");
        return true;
    }
    return pass_text(in, "allow_list", "--allow_list") ||
           error_set(in->error, "%s, or false", in->error->text);
}

bool limits_to_flags(json_t *object, const char *where, double duration, struct strlist *flags,
                     struct error *error)
{
    const struct limits_reader in = {
        .object = object, .where = where, .flags = flags, .error = error};
    double no_traffic = limits_default_no_traffic(duration);

    if (!config_get_time(object, where, "no_traffic", &no_traffic, error))
        return false;
    strlist_addf(flags, "--no-traffic=%.6gs", no_traffic);
    return pass_allow_list(&in) && pass_size(&in, "max_growth", "--max-growth") &&
           pass_time(&in, "grace", "--grace") && pass_time(&in, "max_pause", "--max-pause") &&
           pass_time(&in, "max_detect", "--max-detect") &&
           pass_time(&in, "max_recovery", "--max-recovery") &&
           pass_number(&in, "min_throughput", "--min-throughput") &&
           pass_number(&in, "max_regression", "--max-regression") &&
           pass_text(&in, "allow_list_dir", "--allow-list-dir") &&
           pass_text(&in, "baseline", "--baseline");
}
