#include "common/base/escape.h"

#include "tests/lib/unit.h"

#include <stdlib.h>

static void assert_escaped(enum escape form, const char *text, const char *expected)
{
    char *got;
    size_t length;
    FILE *out = open_memstream(&got, &length);

    escape_put(out, form, text);
    fclose(out);
    assert_string_equal(got, expected);
    free(got);
}

static void no_form_lets_a_command_or_a_control_character_through(void **state)
{
    const char *text = "###vso[a]\n\xc2\x9b<\xc3\xa9%";

    assert_escaped(AS_PLAIN, text,
                   "# # #vso[a]?"
                   "?<\xc3\xa9%");
    assert_escaped(AS_AZURE, text,
                   "# # #vso[a%5D?"
                   "?<\xc3\xa9%AZP25");
    assert_escaped(AS_XML, text, "&#35;&#35;&#35;vso[a]??&#60;\xc3\xa9%");
    assert_escaped(AS_MARKDOWN, text, "\\#\\#\\#vso\\[a\\]??&#60;\xc3\xa9%");
    assert_escaped(AS_URL, text, "%23%23%23vso%5Ba%5D%0A%C2%9B%3C%C3%A9%25");
    assert_escaped(AS_JSON, "[\n\"###\"]", "[\n\"\\u0023\\u0023#\"]");
}

static void a_line_is_cut_to_its_buffer(void **state)
{
    const char *whole = "a?# #b";

    for (size_t size = 1; size < 10; size++) {
        char *line = malloc(size);
        size_t length = escape_line(line, size, "a\t##b");

        assert_int_equal(length, strlen(line));
        assert_memory_equal(line, whole, length);
        assert_true(size > strlen(whole) ? length == strlen(whole) : length + 2 >= size);
        free(line);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_form_lets_a_command_or_a_control_character_through),
        cmocka_unit_test(a_line_is_cut_to_its_buffer),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
