/* Quoting, ranges and launcher templates. */
#include "common/base/random.h"
#include "common/base/shell.h"
#include "runner/scenario/ranges.h"
#include "tests/lib/runner_unit.h"

static void words_split_as_in_a_shell(void **state)
{
    struct strlist words = {0};
    struct error error;

    assert_true(shell_split(&words, " -d\t'a b'c \"x \\\" \\n $(y)\" '' p\\ q\r\n", &error));
    assert_items(&words, "-d|a bc|x \" \\n $(y)||p q");
    assert_false(shell_split(&words, "a 'b", &error));
    assert_contains(error.text, "not closed");
    strlist_free(&words);
}

static void quoted_words_split_back(void **state)
{
    static const char alphabet[] = "ab '\"\\$`()*\n\t;#~=";
    uint64_t random = 1;
    struct error error;

    for (int round = 0; round < 2000; round++) {
        struct strlist words = {0}, back = {0};

        for (int i = 0; i < 3; i++) {
            char word[8] = "";

            for (size_t length = random_below(&random, sizeof(word)); length--;)
                word[length] = alphabet[random_below(&random, sizeof(alphabet) - 1)];
            strlist_add(&words, word);
        }

        char *line = shell_join(&words), *expected = strlist_join(&words, "|");

        assert_true(shell_split(&back, line, &error));
        assert_items(&back, expected);
        free(line);
        free(expected);
        strlist_free(&words);
    }
}

static void ranges_expand_as_in_slurm(void **state)
{
    static const char *const bad[] = {"n[3-1]",
                                      "n[1",
                                      "n[]",
                                      "n[a]",
                                      "n[1-]",
                                      "n[1-99999999]",
                                      "a[1-99]b[1-99]",
                                      "n[1-99999999999999999999999]"};
    struct strlist names = {0};
    struct error error;

    assert_true(ranges_names(&names, " head, n[08-10,7] r[1-2]c[0-1]-ib\r\n", &error));
    assert_items(&names, "head|n08|n09|n10|n7|r1c0-ib|r1c1-ib|r2c0-ib|r2c1-ib");
    for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
        assert_false(ranges_names(&names, bad[i], &error));
        strlist_free(&names);
    }
}

static void expect_launch(const char *template, const char *expected, bool passes_stdin)
{
    struct strlist words = {0}, command = {0}, argv = {0};
    struct launcher launcher = {0};
    struct error error;

    strlist_split(&words, template, " ");
    strlist_split(&command, "/my {host}/io_run,--agent", ",");
    assert_true(launcher_parse(&launcher, &words, &error));
    launcher_expand(&launcher, "n1", &command, &argv);
    assert_items(&argv, expected);
    assert_int_equal(launcher.passes_stdin, passes_stdin);
    strlist_free(&words);
    strlist_free(&command);
    strlist_free(&launcher.words);
}

static void templates_are_filled_once(void **state)
{
    expect_launch("go --on={host} {argv}", "go|--on=n1|/my {host}/io_run|--agent", true);
    expect_launch("PDSH", "pdsh|-R|ssh|-S|-N|-w|n1|'/my {host}/io_run' --agent", false);
    expect_launch("/bin/pdsh x;{command}", "/bin/pdsh|x;'/my {host}/io_run' --agent", false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_split_as_in_a_shell),
        cmocka_unit_test(quoted_words_split_back),
        cmocka_unit_test(ranges_expand_as_in_slurm),
        cmocka_unit_test(templates_are_filled_once),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
