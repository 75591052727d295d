#include "iodemo/process/workload.h"

#include <sys/param.h>

#include "common/base/random.h"
#include "common/options/units.h"
#include "common/options/words.h"

#define OPEN_RANGE_END 4096 /* where stock ends "MIN:" */

/* [log:]N, MIN:MAX, :MAX or MIN:, and then [@WEIGHT]. Cuts the text up. */
static bool parse_range(char *text, struct size_range *range, double *weight, struct error *error)
{
    char *at = strchr(text, '@');

    *range = (struct size_range){.min = 1, .max = OPEN_RANGE_END};
    *weight = 1;
    if (at) {
        *at = '\0';
        if (!units_parse_number(at + 1, weight, error))
            return false;
        if (*weight == 0)
            return error_set(error, "a weight must be above 0");
    }
    text += strspn(text, " ");
    range->logarithmic = !strncasecmp(text, "log:", 4);
    if (range->logarithmic)
        text += 4;

    char *colon = strchr(text, ':');

    if (colon)
        *colon = '\0';
    if ((*text || !colon) && !units_parse_size(text, &range->min, error))
        return false;
    if (!colon)
        range->max = range->min;
    else if (colon[1] && !units_parse_size(colon + 1, &range->max, error))
        return false;
    /* Stock takes a range from 0. */
    range->min = MAX(range->min, 1);
    if (!range->max || range->max > WORKLOAD_MAX_SIZE)
        return error_set(error, "a payload size must be from 1 byte to 1T");
    if (range->min > range->max)
        return error_set(error, "the range starts at %lu, after its end at %lu", range->min,
                         range->max);
    return true;
}

bool workload_parse_sizes(const char *text, void *field, struct error *error)
{
    AUTO_STRLIST items = {0};
    struct size_mix mix = {0};
    double total = 0, weight;

    strlist_split(&items, text, ",");
    if (!items.count || items.count > WORKLOAD_MAX_RANGES)
        return error_set(error, "give from 1 to %d sizes or ranges", WORKLOAD_MAX_RANGES);
    for (; mix.count < items.count; mix.count++) {
        struct size_range *range = &mix.ranges[mix.count];

        if (!parse_range(items.items[mix.count], range, &weight, error))
            return false;
        range->weight_so_far = total += weight;
        mix.max = MAX(mix.max, range->max);
    }
    *(struct size_mix *)field = mix;
    return true;
}

bool workload_parse_operations(const char *text, void *field, struct error *error)
{
    AUTO_STRLIST items = {0};
    double *shares = field;
    size_t counts[OP_KINDS] = {0};
    int kind;

    strlist_split(&items, text, ", ");
    if (!items.count)
        return error_set(error, "give read, write or both");
    for (size_t i = 0; i < items.count; i++) {
        if (!words_choose(op_kind_names, items.items[i], &kind, error))
            return false;
        counts[kind]++;
    }
    for (kind = 0; kind < OP_KINDS; kind++)
        shares[kind] = (double)counts[kind] / (double)items.count;
    return true;
}

struct workload workload_start(const struct workload_spec *spec, uint64_t seed)
{
    return (struct workload){
        .spec = spec, .random = random_mix(seed), .arrival_random = random_mix(~seed)};
}

static uint64_t pick_size(const struct size_mix *mix, uint64_t *random)
{
    const struct size_range *range = mix->ranges;

    if (mix->count > 1) {
        const struct size_range *last = range + mix->count - 1;
        double point = random_fraction(random) * last->weight_so_far;

        while (range < last && point >= range->weight_so_far)
            range++;
    }
    if (!range->logarithmic)
        return range->min + random_below(random, range->max - range->min + 1);

    double ratio = (double)(range->max + 1) / (double)range->min;
    uint64_t size = (uint64_t)((double)range->min * pow(ratio, random_fraction(random)));

    return MIN(size, range->max);
}

struct operation workload_next(struct workload *workload)
{
    const struct workload_spec *spec = workload->spec;
    double point = random_fraction(&workload->random);
    int kind = 0;

    for (; kind < OP_KINDS - 1 && point >= spec->shares[kind]; kind++)
        point -= spec->shares[kind];
    return (struct operation){.size = pick_size(&spec->sizes, &workload->random), .kind = kind};
}

double workload_gap(struct workload *workload)
{
    double mean = 1e9 / workload->spec->rate;

    if (workload->spec->arrival == ARRIVAL_FIXED)
        return mean;
    return -mean * log1p(-random_fraction(&workload->arrival_random));
}
