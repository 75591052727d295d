#include "common/records/ledger.h"

void ledger_append(struct ledger *ledger, const struct ledger *later)
{
    for (int kind = 0; kind < OP_KINDS; kind++) {
        for (int band = 0; band < SIZE_CLASSES; band++) {
            struct ledger_line *line = &ledger->lines[kind][band], next = later->lines[kind][band];

            next.submitted += line->submitted;
            next.succeeded += line->succeeded;
            *line = next;
        }
    }
}

struct ledger_line ledger_sum(const struct ledger *ledger)
{
    struct ledger_line sum = {0};

    for (int kind = 0; kind < OP_KINDS; kind++) {
        for (int band = 0; band < SIZE_CLASSES; band++) {
            sum.submitted += ledger->lines[kind][band].submitted;
            sum.succeeded += ledger->lines[kind][band].succeeded;
            sum.in_flight += ledger->lines[kind][band].in_flight;
        }
    }
    return sum;
}

static json_t *line_to_json(const struct ledger_line *line, enum op_kind kind, unsigned band)
{
    json_t *item = json_pack("{ss sI sI sI}", "op", op_kind_names[kind], "min_size",
                             (json_int_t)size_class_start(band), "submitted",
                             (json_int_t)line->submitted, "succeeded", (json_int_t)line->succeeded);

    if (line->in_flight)
        field_set_number(item, "in_flight", (double)line->in_flight);
    if (line->in_flight || line->oldest > 0)
        field_set_number(item, "oldest", line->oldest);
    return item;
}

json_t *ledger_to_json(const struct ledger *ledger)
{
    json_t *lines = json_array();

    for (int kind = 0; kind < OP_KINDS; kind++) {
        for (int band = 0; band < SIZE_CLASSES; band++) {
            const struct ledger_line *line = &ledger->lines[kind][band];

            if (line->submitted || line->succeeded || line->in_flight)
                json_array_append_new(lines, line_to_json(line, kind, band));
        }
    }
    return lines;
}

struct ledger ledger_of_json(const json_t *lines)
{
    struct ledger ledger = {0};

    FOR_EACH_ITEM(item, lines) {
        enum op_kind kind = name_index(op_kind_names, field_text(item, "op"));

        if (kind == OP_KINDS)
            continue;
        *ledger_line(&ledger, kind, (uint64_t)field_amount(item, "min_size")) =
            (struct ledger_line){
                .submitted = (uint64_t)field_amount(item, "submitted"),
                .succeeded = (uint64_t)field_amount(item, "succeeded"),
                .in_flight = (uint64_t)field_amount(item, "in_flight"),
                .oldest = field_amount(item, "oldest"),
            };
    }
    return ledger;
}
