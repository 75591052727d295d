#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/options/config.h"
#include "tests/lib/unit.h"

static const char *const keys[] = {"version", "duration", "cycles", NULL};
static struct error error;

static json_t *load(const char *text)
{
    int fd = memfd_create("config", 0);
    char path[32];

    assert_int_equal(write(fd, text, strlen(text)), strlen(text));
    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);

    json_t *root = config_load(path, &error);

    close(fd);
    return root;
}

static void a_file_from_windows_reads_like_a_clean_one(void **state)
{
    json_t *root = load("\xef\xbb\xbf{\r\n\"Duration \": \" 2M\",\r\n\"CYCLES\": 3}\r\n");
    double seconds = 0;
    uint64_t cycles = 0;

    assert_true(config_check_keys(root, "f", keys, &error));
    assert_true(config_get_time(root, "f", "duration", &seconds, &error) && seconds == 120);
    assert_true(config_get_count(root, "f", "cycles", &cycles, &error) && cycles == 3);
    json_decref(root);
}

static void errors_name_the_key(void **state)
{
    static const char *const cases[][2] = {
        {"{\"duraton\": 1}", "f: unknown key \"duraton\"; the nearest valid one is \"duration\""},
        {"{\"cycles\": 1, \"Cycles\": 2}", "are the same key"},
        {"{\"cycles\": 1.5}", "f: \"cycles\": '1.5' is not a whole number"},
        {"{\"cycles\": [1]}", "f: \"cycles\": '[1]' is not"},
        {"{\"version\": 2}", "format versions 1 to 1"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        json_t *root = load(cases[i][0]);
        uint64_t cycles;

        assert_false(config_check_keys(root, "f", keys, &error) &&
                     config_check_version(root, "f", 1, &error) &&
                     config_get_count(root, "f", "cycles", &cycles, &error));
        assert_contains(error.text, cases[i][1]);
        json_decref(root);
    }
}

static void broken_and_endless_files_are_refused(void **state)
{
    assert_null(load("{\n\"a\": 1,\n\"a\": 2}"));
    assert_contains(error.text, ":3:");
    assert_null(config_load("/dev/zero", &error));
    assert_contains(error.text, "limit of 4 MiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_from_windows_reads_like_a_clean_one),
        cmocka_unit_test(errors_name_the_key),
        cmocka_unit_test(broken_and_endless_files_are_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
