#include "iodemo/process/address.h"
#include "tests/lib/unit.h"

static void forms_that_users_write(void **state)
{
    static const struct {
        const char *text, *means;
        unsigned count;
    } cases[] = {
        {"127.0.0.1", "127.0.0.1:1337", 1}, {" 127.0.0.2:80:64512\r", "127.0.0.2:80", 64512},
        {"localhost:9", "127.0.0.1:9", 1},  {"::1", "[::1]:1337", 1},
        {"[::1]", "[::1]:1337", 1},         {"[::1]:20000:3", "[::1]:20000", 3},
    };
    struct address address;
    struct error error;
    unsigned count;

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        assert_true(address_parse(cases[i].text, 1337, &address, &count, &error));
        assert_string_equal(address.text, cases[i].means);
        assert_int_equal(count, cases[i].count);
    }
}

static void mistakes_are_named(void **state)
{
    static const char *const cases[][2] = {
        {"127.0.0.1:65536", "the port '65536'"},
        {"127.0.0.1:", "the port ''"},
        {"127.0.0.1:1:64513", "the count"},
        {"127.0.0.1:1:0", "the count"},
        {"127.0.0.1:1:2:3", "too many colons"},
        {"[::1", "IPv6"},
        {"[::1]1337", "IPv6"},
        {"", "unknown host"},
    };
    struct address address;
    struct error error;
    unsigned count;

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        assert_false(address_parse(cases[i][0], 1337, &address, &count, &error));
        assert_contains(error.text, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(forms_that_users_write),
        cmocka_unit_test(mistakes_are_named),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
