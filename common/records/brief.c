#include "common/records/brief.h"

static const struct {
    const char *key; /* of an interval record that has it as it is */
    double unit;     /* of which a brief record has a whole number */
} rows[BRIEF_FIGURES] = {
    [BRIEF_SECONDS] = {.key = "seconds", .unit = 1e-3},
    [BRIEF_OPS] = {.unit = 1},
    [BRIEF_BYTES] = {.unit = 1},
    [BRIEF_P50] = {.unit = 1e-7},
    [BRIEF_P99] = {.unit = 1e-7},
    [BRIEF_RSS] = {.key = "rss", .unit = 1024},
    [BRIEF_BUFFERS] = {.key = "rss_buffers", .unit = 1024},
    [BRIEF_FDS] = {.key = "fds", .unit = 1},
    [BRIEF_CONNECTIONS] = {.key = "connections", .unit = 1},
    [BRIEF_IN_FLIGHT] = {.key = "in_flight", .unit = 1},
    [BRIEF_CPU] = {.key = "cpu", .unit = 1e-3},
    [BRIEF_CPU_WAIT] = {.key = "cpu_wait", .unit = 1e-3},
    [BRIEF_CPU_STEAL] = {.key = "cpu_steal", .unit = 1e-3},
    [BRIEF_STALLED] = {.unit = 1},
};

struct brief brief_of_interval(const json_t *interval)
{
    struct brief brief = {0};
    double *figures = brief.figures;

    for (int i = 0; i < BRIEF_FIGURES; i++) {
        const char *key = rows[i].key;

        if (key)
            figures[i] = isnan(field_number(interval, key)) ? NAN : field_amount(interval, key);
    }
    for (int kind = 0; kind < OP_KINDS; kind++) {
        const json_t *counters = json_object_get(interval, op_kind_names[kind]);
        const json_t *latency = json_object_get(counters, "latency");

        figures[BRIEF_P50] = fmax(figures[BRIEF_P50], field_amount(latency, "p50_ns") / 1e9);
        figures[BRIEF_P99] = fmax(figures[BRIEF_P99], field_amount(latency, "p99_ns") / 1e9);
    }
    figures[BRIEF_OPS] = record_total(interval, "ops");
    figures[BRIEF_BYTES] = record_total(interval, "bytes");
    figures[BRIEF_STALLED] = (double)json_array_size(json_object_get(interval, "stalled"));
    return brief;
}

void brief_add_number(struct bytes *numbers, double number)
{
    AUTO_FREE char *word = isnan(number) ? xstrdup("-") : xasprintf("%.0f", number);

    if (numbers->length)
        bytes_add(numbers, " ", 1);
    bytes_add(numbers, word, strlen(word));
}

double brief_take_number(struct text *numbers)
{
    uint64_t number;

    text_skip_blanks(numbers);
    return !text_skip(numbers, "-") && text_count(numbers, &number) ? (double)number : NAN;
}

struct brief brief_of_record(const json_t *record)
{
    struct text numbers = text_of(field_text(record, "n"));
    struct brief brief;

    for (int i = 0; i < BRIEF_FIGURES; i++)
        brief.figures[i] = brief_take_number(&numbers) * rows[i].unit;
    return brief;
}

json_t *brief_to_json(const struct brief *brief)
{
    AUTO_BYTES numbers = {0};

    for (int i = 0; i < BRIEF_FIGURES; i++)
        brief_add_number(&numbers, brief->figures[i] / rows[i].unit);
    return json_string(numbers.data);
}
