/* Prints the analyzer's built-in rules in the form of an allow-list, for message_sources.py. */
#include "analyzer/input/rules.h"
#include "common/records/fields.h"

static json_t *rule_to_json(const struct rule *rule)
{
    json_t *examples = json_array();

    for (size_t i = 0; i < RULE_EXAMPLES_MAX && rule->examples[i].line; i++)
        json_array_append_new(examples,
                              json_pack("{ss ss}", "printed_by", rule->examples[i].printed_by,
                                        "example", rule->examples[i].line));
    return json_pack("{ss so}", "pattern", rule->pattern, "more_examples", examples);
}

int main(void)
{
    const struct rule *const tables[] = {library_rules, io_demo_rules, bare_rules, grave_rules};
    json_t *entries = json_array();
    json_auto_t *list = json_pack("{so}", "entries", entries);

    for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
        for (const struct rule *rule = tables[i]; rule->pattern; rule++)
            json_array_append_new(entries, rule_to_json(rule));
    }
    return json_dumpf(list, stdout, JSON_INDENT(2)) ? EXIT_FAIL : 0;
}
