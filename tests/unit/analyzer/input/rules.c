/* Each built-in rule is the one that classes its examples. sources.bats checks that they are real.
 */
#include "tests/lib/unit.h"

#include "analyzer/input/rules.h"
#include "analyzer/input/source.h"

static struct log_line parse(const char *string)
{
    struct text text = text_of(string);
    struct log_line line;

    line_parse(&text, &line);
    return line;
}

static void check_example(const struct rule *rule, const char *example)
{
    struct log_line line = parse(example);
    bool is_noise = line.level == LEVEL_DIAG && !rule->at_diag;
    enum topic topic = log_line_type(&line) == EVENT_MESSAGE ? topic_of(&line) : TOPIC_NONE;

    if (rule_of(&line) != rule)
        fail_msg("'%s' is not the rule for: %s", rule->pattern, example);
    if (topic != (is_noise ? TOPIC_NONE : rule->topic))
        fail_msg("topic %d: %s", topic, example);
}

/* The answer for a line is kept for all lines of its shape. */
static void check_shape(const struct rule *rule, const char *example)
{
    AUTO_FREE char *changed = xstrdup(example);

    for (char *c = changed; *c; c++) {
        if (*c >= '1' && *c <= '8')
            ++*c;
    }

    struct log_line line = parse(changed);

    if (rule_of(&line) != rule)
        fail_msg("'%s' depends on a number: %s", rule->pattern, changed);
}

static void examples_are_classed_as_their_rules_say(void **state)
{
    const struct rule *const tables[] = {library_rules, io_demo_rules, bare_rules, grave_rules};

    for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
        for (const struct rule *rule = tables[i]; rule->pattern; rule++) {
            assert_non_null(rule->examples[0].line);
            for (size_t k = 0; k < RULE_EXAMPLES_MAX && rule->examples[k].line; k++) {
                check_example(rule, rule->examples[k].line);
                check_shape(rule, rule->examples[k].line);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(examples_are_classed_as_their_rules_say),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
