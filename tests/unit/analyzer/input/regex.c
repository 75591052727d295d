/* The filter that spares most allow-list patterns must never hide a match. */
#include "tests/lib/unit.h"

#include "analyzer/input/regex.h"
#include "common/base/random.h"

static void shape_of(const char *text, char *shape)
{
    *text_shape(text_of(text), shape) = '\0';
}

static void shapes_hide_numbers(void **state)
{
    char shape[100];

    shape_of("ep 0x7fab on mlx5_0:1 failed, 0xg 1234567890123 times \xb1 (-16)", shape);
    assert_string_equal(shape, "ep 0 on mlx0_0:0 failed, 0xg 0 times \xb1 (-0)");
}

static void missing_words_rule_a_pattern_out(void **state)
{
    assert_false(regex_may_match("peer \\d+ is gone", "peer 0 is here"));
    assert_false(regex_may_match("(?i)(?:ring|queue) full|lost", "pool full"));
    assert_true(regex_may_match("(?i)(?:ring|queue) full|lost", "QUEUE FULL"));
}

static void compose(char *text, const char *const pieces[], size_t count, int most, uint64_t *seed)
{
    *text = '\0';
    for (uint64_t left = 1 + random_below(seed, most); left; left--)
        text = stpcpy(text, pieces[random_below(seed, count)]);
}

static void no_match_is_ruled_out(void **state)
{
    static const char *const words[] = {"k",  "z", "kz", "a", "f", "x",
                                        "0x", "1", " ",  "(", ".", "K"};
    static const char *const syntax[] = {
        "k",   "z",    "kz",    "a",   "f",     "x",     "0x",  "1",     " ",     "\\(",
        "\\.", ".",    "(",     ")",   "(?:",   "(?!",   "(?=", "(?<!",  "(?i)",  "(?x)",
        "|",   "?",    "*",     "+",   "{0,2}", "{",     "}",   "[k|)]", "[^]z]", "[[:alpha:]]",
        "\\d", "\\b",  "\\x6b", "\\Q", "\\E",   "^",     "$",   "(?#",   "(?ix)", "(*ACCEPT)",
        "\\1", "(?i:", "\\K",   "{0}", "(?<n>", "[\\]]", "(?|", "#"};
    struct matcher matcher;
    struct error error;
    uint64_t seed = 1;
    int matched = 0, ruled_out = 0;

    matcher_init(&matcher);
    for (int round = 0; round < 20000; round++) {
        char pattern[128], text[64], shape[64];

        compose(pattern, syntax, ARRAY_SIZE(syntax), 6, &seed);

        pcre2_code *code = regex_compile(pattern, &error);

        for (int i = 0; code && i < 20; i++) {
            compose(text, words, ARRAY_SIZE(words), 8, &seed);
            shape_of(text, shape);

            bool matches = regex_search(code, text_of(text), &matcher) == MATCH_YES;
            bool possible = regex_may_match(pattern, shape);

            if (matches && !possible)
                fail_msg("'%s' matches '%s'", pattern, text);
            matched += matches;
            ruled_out += !possible;
        }
        pcre2_code_free(code);
    }
    matcher_free(&matcher);
    assert_true(matched > 1000 && ruled_out > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_hide_numbers),
        cmocka_unit_test(missing_words_rule_a_pattern_out),
        cmocka_unit_test(no_match_is_ruled_out),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
