/* The framing of messages. */
#include "runner/remote/message.h"
#include "tests/lib/runner_unit.h"

static void any_bytes_survive_a_message(void **state)
{
    struct bytes back = {0};
    char bytes[512];

    for (size_t i = 0; i < sizeof(bytes); i++)
        bytes[i] = (char)(i < 256 ? i : i % 2 ? '%' : '0');

    json_t *packed = message_pack_bytes(bytes, sizeof(bytes));

    message_unpack_bytes(json_string_value(packed), &back);
    assert_int_equal(back.length, sizeof(bytes));
    assert_memory_equal(back.data, bytes, sizeof(bytes));
    json_decref(packed);
    bytes_free(&back);
}

static void collect_op(void *ops, const char *line)
{
    json_t *message = message_parse(MESSAGE_REPORT, line);

    strlist_add(ops, message ? field_text(message, "op") : "-");
    json_decref(message);
}

static void messages_are_found_however_they_are_cut(void **state)
{
    static const char text[] = "Welcome\0!\nn1: " MESSAGE_REPORT "{\"op\":\"a\"}\r\n" MESSAGE_ORDER
                               "{\"op\":\"echo\"}\n" MESSAGE_REPORT "{\"op\":\"b\"}\ntorn";

    for (size_t cut = 0; cut < sizeof(text); cut++) {
        struct lines buffer = {0};
        struct strlist ops = {0};

        lines_feed(&buffer, text, cut, collect_op, &ops);
        lines_feed(&buffer, text + cut, sizeof(text) - 1 - cut, collect_op, &ops);
        assert_items(&ops, "-|a|-|b");
        assert_string_equal(buffer.queue.data, "torn");
        lines_free(&buffer);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_bytes_survive_a_message),
        cmocka_unit_test(messages_are_found_however_they_are_cut),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
