/* A flood is capped, and every line of it is counted. */
#include "runner/store/flood.h"
#include "common/base/random.h"
#include "tests/lib/unit.h"

static struct flood flood;
static struct bytes out;

PRINTF(1) static void take(const char *format, ...)
{
    char line[256];

    FORMAT_INTO(line, format);
    flood_take(&flood, text_of(line), &out);
}

static int use_up_credit(void **state)
{
    for (int i = 0; i < FLOOD_CREDIT; i++)
        take("[%d.5] line\n", i);
    bytes_free(&out);
    return 0;
}

/* Of the lines with that word: those that are there, and those that notes tell of. */
static void count_lines(const char *word, size_t *kept, size_t *all)
{
    AUTO_FREE char *text = xstrdup(out.data);
    size_t left_out = 0;

    *kept = *all = 0;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        if (strstr(line, word)) {
            ++*kept;
            *all += 1 + left_out;
        }
        left_out =
            strstr(line, "left out") ? strtoul(line + strlen("io_run left out"), NULL, 10) : 0;
    }
}

static void each_kind_keeps_its_count_and_a_line_for_each_moment(void **state)
{
    static const char *const words[] = {"reset", "timeout", "refused"};
    size_t given[ARRAY_SIZE(words)] = {0}, kept, all;

    for (unsigned i = 1; i <= 30000; i++) {
        size_t kind = random_mix(i) % ARRAY_SIZE(words);

        take("[%u.5] ep 0x%x: %s\n", i, i * 4099, words[kind]);
        given[kind]++;
        if (i % 1000 == 0)
            flood_release(&flood, 0.5, &out);
    }
    for (size_t kind = 0; kind < ARRAY_SIZE(words); kind++) {
        count_lines(words[kind], &kept, &all);
        assert_int_equal(all, given[kind]);
        assert_int_equal(kept, FLOOD_FIRST + 30);
    }
    assert_int_equal(flood.lost, 0);
}

static void a_new_line_and_every_report_pass_at_once(void **state)
{
    size_t kept, all;

    for (int i = 0; i < 1000; i++) {
        take("[%d] reset\n", i);
        take("[%d] [DEMO] read 5 MBs\n", i);
    }
    take("Assertion failed\n");
    assert_contains(out.data, "Assertion failed\n");
    count_lines("MBs", &kept, &all);
    assert_int_equal(kept, 1000);
}

static void another_code_is_another_kind(void **state)
{
    for (int i = 0; i < 1000; i++)
        take("[%d] UCX  ERROR qp 0x%x: vendor_err 0x%x errno=%d\n", i, i, i == 500 ? 0x53 : 0,
             i == 700 ? 12 : 104);
    flood_release(&flood, 0.5, &out);
    assert_contains(out.data, "vendor_err 0x53");
    assert_contains(out.data, "errno=12");
    assert_int_equal(flood.shape_count, 3);
}

static void debug_lines_are_no_flood(void **state)
{
    for (int i = 0; i < 2 * FLOOD_SHAPES; i++)
        take("[1.5] [host:1:0] ucp_ep.c:1 UCX  DEBUG %c%c\n", 'a' + i / 26, 'a' + i % 26);
    assert_int_equal(flood.lost + flood.shape_count, 0);
}

static void lines_of_too_many_kinds_are_known_to_be_lost(void **state)
{
    for (int i = 0; i < FLOOD_SHAPES + 3; i++)
        take("%c%c\n", 'a' + i / 26, 'a' + i % 26);
    assert_int_equal(flood.lost, 3);
}

static void a_quiet_time_gives_credit_back(void **state)
{
    size_t kept, all;

    flood_release(&flood, 100, &out);
    for (int i = 0; i < 1000; i++)
        take("[%d] reset\n", i);
    count_lines("reset", &kept, &all);
    assert_int_equal(kept, 100 * FLOOD_REFILL + FLOOD_FIRST);
}

static int clear(void **state)
{
    flood_release(&flood, 1e9, &out);
    flood = (struct flood){0};
    bytes_free(&out);
    return 0;
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, use_up_credit, clear)
    const struct CMUnitTest tests[] = {
        TEST(each_kind_keeps_its_count_and_a_line_for_each_moment),
        TEST(a_new_line_and_every_report_pass_at_once),
        TEST(another_code_is_another_kind),
        TEST(debug_lines_are_no_flood),
        TEST(lines_of_too_many_kinds_are_known_to_be_lost),
        TEST(a_quiet_time_gives_credit_back),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
