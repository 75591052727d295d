#include "analyzer/report/under_test.h"

static void add_once(struct strlist *list, const char *text)
{
    if (text && *text && !strlist_contains(list, text))
        strlist_add(list, text);
}

json_t *under_test_ucx(const struct run *run)
{
    AUTO_STRLIST versions = {0}, paths = {0}, transports = {0};

    for (const struct process *process = run->processes; process < run->processes + run->count;
         process++) {
        add_once(&versions, process->ucx_version);
        add_once(&paths, process->ucx_path);
        for (size_t i = 0; i < process->transports.count; i++)
            add_once(&transports, process->transports.items[i]);
    }
    return json_pack("{so so so}", "versions", texts_to_json(versions.items), "paths",
                     texts_to_json(paths.items), "transports", texts_to_json(transports.items));
}

static double greatest_age(const struct run *run, enum op_kind kind, unsigned band)
{
    double age = 0;

    for (size_t i = 0; i < run->count; i++) {
        if (run->processes[i].role == ROLE_CLIENT)
            age = fmax(age, run->processes[i].accounts.oldest[kind][band]);
    }
    return age;
}

json_t *under_test_ledger(const struct run *run)
{
    struct ledger asked, served;
    bool servers_counted = run_ledger(run, ROLE_SERVER, &served);

    run_ledger(run, ROLE_CLIENT, &asked);
    if (!ledger_sum(&asked).submitted)
        return NULL;

    json_t *lines = ledger_to_json(&asked);

    FOR_EACH_ITEM(line, lines) {
        enum op_kind kind = name_index(op_kind_names, field_text(line, "op"));
        unsigned band = size_class_of(field_integer(line, "min_size"));

        json_object_del(line, "in_flight");
        field_set_number(line, "oldest", greatest_age(run, kind, band));
        if (servers_counted)
            field_set_number(line, "served", (double)served.lines[kind][band].submitted);
    }
    return lines;
}
