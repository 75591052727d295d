#include "analyzer/input/rules.h"

#include <pthread.h>

#include "analyzer/input/regex.h"

/* A line that has no rule and no level fails if it sounds like trouble. */
#define ERROR_WORDS                                                                                \
    "(?i)\\b(?:errors?|fail(?:s|ed|ure)?|fatal|assert\\w*|cannot|could not|unable to|invalid|"     \
    "mismatch|timeout|timed out|out of memory|unreachable|refused|reset by|no route to|"           \
    "broken pipe|leak\\w*)\\b"
#define WARNING_WORDS "(?i)\\bwarn(?:ing)?\\b"

struct rule_table {
    const struct rule *rules;
    pcre2_code **codes; /* one for each rule */
};

static struct rule_table library_table = {library_rules}, io_demo_table = {io_demo_rules},
                         bare_table = {bare_rules}, grave_table = {grave_rules};
static pcre2_code *error_words, *warning_words;

static pcre2_code *compile(const char *pattern)
{
    struct error error;
    pcre2_code *code = regex_compile(pattern, &error);

    if (!code)
        die(EXIT_USAGE, "built-in pattern '%s': %s", pattern, error.text);
    return code;
}

static void compile_table(struct rule_table *table)
{
    for (size_t i = 0; table->rules[i].pattern; i++) {
        table->codes = xreallocarray(table->codes, i + 1, sizeof(pcre2_code *));
        table->codes[i] = compile(table->rules[i].pattern);
    }
}

static void compile_all(void)
{
    compile_table(&library_table);
    compile_table(&io_demo_table);
    compile_table(&bare_table);
    compile_table(&grave_table);
    error_words = compile(ERROR_WORDS);
    warning_words = compile(WARNING_WORDS);
}

/* Seldom called, since the answer is kept for each shape. These patterns need no limits. */
static struct matcher new_matcher(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, compile_all);
    return (struct matcher){.data = pcre2_match_data_create(1, NULL)};
}

static const struct rule *find_rule(const struct rule_table *table, struct text message)
{
    struct matcher matcher = new_matcher();
    size_t i = 0;

    while (table->rules[i].pattern && regex_search(table->codes[i], message, &matcher) != MATCH_YES)
        i++;
    matcher_free(&matcher);
    return table->rules[i].pattern ? &table->rules[i] : NULL;
}

static enum topic topic_of_words(struct text message)
{
    struct matcher matcher = new_matcher();
    enum topic topic = TOPIC_NONE;

    if (regex_search(warning_words, message, &matcher) == MATCH_YES)
        topic = TOPIC_WARNING;
    else if (regex_search(error_words, message, &matcher) == MATCH_YES)
        topic = TOPIC_ERROR;
    matcher_free(&matcher);
    return topic;
}

const struct rule *rule_of(const struct log_line *line)
{
    const struct rule *rule = NULL;

    if (line->source == SOURCE_LIBRARY)
        rule = find_rule(&library_table, line->message);
    else if (line->source == SOURCE_BARE)
        rule = find_rule(&bare_table, line->message);
    else if (line->source != SOURCE_FATAL)
        rule = find_rule(&io_demo_table, line->message);
    return rule ? rule : find_rule(&grave_table, line->message);
}

bool topic_complains(struct text message)
{
    return find_rule(&library_table, message) || topic_of_words(message) != TOPIC_NONE;
}

enum topic topic_of(const struct log_line *line)
{
    if (line->source == SOURCE_FATAL || line->level == LEVEL_FATAL)
        return TOPIC_CRASH;

    const struct rule *rule = rule_of(line);

    if (line->source == SOURCE_LIBRARY && line->level < LEVEL_WARN)
        return rule && rule->at_diag ? rule->topic : TOPIC_NONE;
    if (rule)
        return rule->topic;
    if (line->level == LEVEL_WARN)
        return TOPIC_WARNING;
    if (line->level == LEVEL_ERROR || text_starts(line->message, "ERROR"))
        return TOPIC_ERROR;
    return topic_of_words(line->message);
}
