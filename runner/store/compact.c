#include "runner/store/compact.h"

#include <sys/param.h>

#include "common/records/brief.h"
#include "common/records/records.h"

/* Consumes the fields. Milliseconds are enough for a report, and digits are what takes room. */
static void put_record(const struct compactor *compactor, enum record_type type, json_t *fields,
                       struct bytes *out)
{
    AUTO_FREE char *body = json_dumps(fields, JSON_COMPACT | JSON_EMBED | JSON_REAL_PRECISION(15));
    AUTO_FREE char *line =
        xasprintf("{\"v\":%d,\"type\":\"%s\",\"t\":%.3f,\"mono\":%.3f,%s}\n", RECORDS_VERSION,
                  record_type_names[type], compactor->wall, compactor->mono, body);

    bytes_add(out, line, strlen(line));
    json_decref(fields);
}

void compact_flush(struct compactor *compactor, struct bytes *out)
{
    if (!compactor->intervals)
        return;

    json_t *fields =
        json_pack("{sI so so}", "intervals", (json_int_t)compactor->intervals, "ledger",
                  ledger_to_json(&compactor->ledger), "failures", compactor->failures);

    field_set_number(fields, "parked", compactor->parked);
    for (int kind = 0; kind < OP_KINDS; kind++) {
        const struct histogram *latency = &compactor->latency[kind];

        json_object_set_new(fields, op_kind_names[kind],
                            json_pack("{sI sI so*}", "ops", (json_int_t)compactor->ops[kind],
                                      "bytes", (json_int_t)compactor->bytes[kind], "latency",
                                      latency->count ? histogram_to_json(latency) : NULL));
    }
    put_record(compactor, RECORD_TALLY, fields, out);
    *compactor = (struct compactor){.earlier = compactor->earlier + compactor->intervals};
}

/* A tally's `oldest` is the greatest of its intervals'. */
static void add_ledger(struct ledger *sum, struct ledger later)
{
    for (int kind = 0; kind < OP_KINDS; kind++) {
        for (int band = 0; band < SIZE_CLASSES; band++)
            later.lines[kind][band].oldest =
                fmax(later.lines[kind][band].oldest, sum->lines[kind][band].oldest);
    }
    ledger_append(sum, &later);
}

static void add_interval(struct compactor *compactor, const json_t *record)
{
    const char *status;
    json_t *count;

    if (!compactor->intervals++)
        compactor->failures = json_object();
    compactor->wall = field_amount(record, "t");
    compactor->mono = field_amount(record, "mono");
    compactor->parked = field_number(record, "parked");
    for (int kind = 0; kind < OP_KINDS; kind++) {
        const json_t *counters = json_object_get(record, op_kind_names[kind]);

        compactor->ops[kind] += field_amount(counters, "ops");
        compactor->bytes[kind] += field_amount(counters, "bytes");
        histogram_merge_json(&compactor->latency[kind], json_object_get(counters, "latency"));
    }
    add_ledger(&compactor->ledger, ledger_of_json(json_object_get(record, "ledger")));
    json_object_foreach(json_object_get(record, "failures"), status, count)
        field_set_number(compactor->failures, status,
                         field_amount(compactor->failures, status) + json_number_value(count));
}

static json_t *brief_fields(const json_t *record)
{
    struct brief brief = brief_of_interval(record);
    AUTO_BYTES peers = {0};

    FOR_EACH_ITEM(peer, json_object_get(record, "peers")) {
        brief_add_number(&peers, field_amount(peer, "ops"));
        brief_add_number(&peers, field_amount(peer, "bytes"));
    }
    return json_pack("{sI so ss*}", "seq", field_integer(record, "seq"), "n", brief_to_json(&brief),
                     "peers", peers.data);
}

/* A failed connection's ledger is most of its record. The line of its oldest operation stays. */
static void put_failure(const json_t *record, struct bytes *out)
{
    const json_t *ledger = json_object_get(record, "ledger");
    json_auto_t *copy = json_copy((json_t *)record);
    json_t *oldest = json_array_get(ledger, 0);

    FOR_EACH_ITEM(line, ledger) {
        if (field_amount(line, "oldest") > field_amount(oldest, "oldest"))
            oldest = line;
    }
    json_object_set_new(copy, "ledger", json_pack("[O]", oldest));

    /* Enough digits for a time's microseconds. */
    AUTO_FREE char *text = json_dumps(copy, JSON_COMPACT | JSON_REAL_PRECISION(16));

    bytes_add(out, text, strlen(text));
}

void compact_take(struct compactor *compactor, const char *line, const json_t *record,
                  struct bytes *out)
{
    enum record_type type = record_type_of(record);

    /* Operations that a close cut off are judged by their own interval's ledger. */
    if (type == RECORD_INTERVAL && json_object_get(record, "seq") &&
        !field_amount(record, "abandoned")) {
        add_interval(compactor, record);
        put_record(compactor, RECORD_BRIEF, brief_fields(record), out);
        if (compactor->intervals >=
            MIN(COMPACT_TALLY_FIRST + compactor->earlier, COMPACT_TALLY_MOST))
            compact_flush(compactor, out);
        return;
    }
    if (type != RECORD_CONN)
        compact_flush(compactor, out);
    if (conn_event_of(record) == CONN_EVENT_FAILED &&
        json_array_size(json_object_get(record, "ledger")))
        put_failure(record, out);
    else
        bytes_add(out, line, strlen(line));
    bytes_add(out, "\n", 1);
}
