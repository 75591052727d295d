#include "common/base/lines.h"

#include "common/base/strlist.h"
#include "tests/lib/unit.h"

#include <stdlib.h>

static void collect(void *list, const char *line)
{
    strlist_add(list, line);
}

static void lines_are_the_same_in_pieces_of_any_size(void **state)
{
    static const char text[] = "\xef\xbb\xbf"
                               "one\r\n\nt\0o\n0123456789\n01234567890\nlast\ntorn";

    for (size_t piece = 1; piece < sizeof(text); piece++) {
        struct lines lines = {.limit = 10};
        struct strlist got = {0};

        for (size_t at = 0, left = sizeof(text) - 1; left;) {
            size_t length = piece < left ? piece : left;

            lines_feed(&lines, text + at, length, collect, &got);
            at += length;
            left -= length;
        }

        char *joined = strlist_join(&got, "|");

        assert_string_equal(joined, "one||t o|0123456789||last");
        assert_true(lines_unfinished(&lines));
        free(joined);
        strlist_free(&got);
        lines_free(&lines);
    }
}

static void an_endless_line_takes_no_memory_and_is_told_of(void **state)
{
    struct lines lines = {.limit = 100};
    struct text line;

    for (int i = 0; i < 100000; i++) {
        lines_add(&lines, "0123456789", 10);
        assert_false(lines_next(&lines, &line));
        assert_true(lines_unfinished(&lines));
    }
    assert_in_range(lines.queue.capacity, 0, 1000);
    lines_add(&lines, "\nnext\n", 6);
    assert_true(lines_next(&lines, &line) && lines.too_long && !text_length(line));
    assert_true(lines_next(&lines, &line) && !lines.too_long);
    assert_string_equal(line.at, "next");
    assert_false(lines_next(&lines, &line) || lines_unfinished(&lines));
    lines_free(&lines);
}

static void a_reader_that_stays_behind_keeps_only_what_waits(void **state)
{
    struct lines lines = {0};
    struct text line;

    lines_add(&lines, "ab\nc", 4);
    for (int i = 0; i < 1000; i++) {
        assert_true(lines_next(&lines, &line));
        assert_string_equal(line.at, i ? "cd" : "ab");
        lines_add(&lines, "d\nc", 3);
        assert_string_equal(lines.queue.data, "cd\nc");
    }
    lines_free(&lines);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_are_the_same_in_pieces_of_any_size),
        cmocka_unit_test(an_endless_line_takes_no_memory_and_is_told_of),
        cmocka_unit_test(a_reader_that_stays_behind_keeps_only_what_waits),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
