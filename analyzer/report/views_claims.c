/* What was tested, and what a verdict claims of it. */
#include "analyzer/checks/figures.h"
#include "analyzer/report/views.h"

#define NAMES_SHOWN 6

static char *join_some(const json_t *object, const char *key, const char *otherwise)
{
    const json_t *names = json_object_get(object, key);
    AUTO_STRLIST shown = {0};

    for (size_t i = 0; i < json_array_size(names) && i < NAMES_SHOWN; i++)
        strlist_addf(&shown, "%.200s", text_of_json(json_array_get(names, i)));
    if (json_array_size(names) > NAMES_SHOWN)
        strlist_addf(&shown, "%zu more", json_array_size(names) - NAMES_SHOWN);
    return shown.count ? strlist_join(&shown, ", ") : xstrdup(otherwise);
}

char *view_ucx(const json_t *verdict)
{
    const json_t *ucx = json_object_get(verdict, "ucx");
    AUTO_FREE char *versions = join_some(ucx, "versions", "of an unknown version");
    AUTO_FREE char *paths = join_some(ucx, "paths", "");
    AUTO_FREE char *transports =
        join_some(ucx, "transports", "transports that the logs do not name");

    if (!ucx)
        return NULL;
    return xasprintf("UCX %s%s%s%s over %s", versions, *paths ? " (" : "", paths, *paths ? ")" : "",
                     transports);
}

struct table view_claims(const json_t *verdict)
{
    struct table table = {.align = "lll"};
    const char *name;
    json_t *claim;

    table_add(&table, "Claim", "State", "Evidence", NULL);
    json_object_foreach(json_object_get(verdict, "claims"), name, claim)
        table_add(&table, name, field_text(claim, "state"), field_text(claim, "summary"), NULL);
    return table;
}

struct table view_ledger(const json_t *verdict)
{
    struct table table = {.align = "lrrrr"};

    table_add(&table, "Operations", "Submitted", "Succeeded", "Reached a server", "Oldest seen",
              NULL);
    FOR_EACH_ITEM(line, json_object_get(verdict, "ledger")) {
        enum op_kind kind = name_index(op_kind_names, field_text(line, "op"));

        if (kind < OP_KINDS)
            table_add(&table,
                      figure_class(kind, size_class_of(field_integer(line, "min_size"))).text,
                      figure_count(field_number(line, "submitted")).text,
                      figure_count(field_number(line, "succeeded")).text,
                      figure_count(field_number(line, "served")).text,
                      figure_latency(field_number(line, "oldest")).text, NULL);
    }
    return table;
}
