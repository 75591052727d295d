/* Taking log lines apart, and what they mean. The RDMA lines are made from UCX's format strings. */
#include "tests/lib/unit.h"

#include "analyzer/checks/checks.h"
#include "analyzer/input/source.h"
#include "common/base/random.h"

#define STAMP "[1700000000.250000] "
#define LIBRARY(level) STAMP "[node1:1234 :0]     some.c:12   UCX  " level " "
#define CONNECTION STAMP "[UCX-connection 0x55aa: #1 [fe80::1]:20000] "

#define assert_text(actual, expected) assert_true(text_equal(actual, text_of(expected)))
#define assert_near(actual, expected) assert_true(fabs((actual) - (expected)) < 1e-5)

static struct log_line parse(const char *string)
{
    struct text text = text_of(string);
    struct log_line line;

    line_parse(&text, &line);
    return line;
}

/* Stamps of the usual widths have their own path, which must read what the general one does. */
static void a_leading_zero_changes_no_time(void **state)
{
    uint64_t seed = 1;

    for (int i = 0; i < 1000; i++) {
        long seconds = (long)random_below(&seed, 10000000000);
        long micros = (long)random_below(&seed, 1000000);
        AUTO_FREE char *usual = xasprintf("[%010ld.%06ld] [DEMO] x", seconds, micros);
        AUTO_FREE char *wider = xasprintf("[0%s", usual + 1);

        assert_int_equal(parse(usual).stamp, STAMP_EPOCH);
        assert_true(parse(usual).time == parse(wider).time);
        assert_string_equal(parse(usual).message.at, "x");
    }
}

static void one_wrong_byte_is_no_stamp(void **state)
{
    static const char stamp[] = "[1798218173.949012]";

    for (size_t at = 0; at < strlen(stamp); at++) {
        for (const char *wrong = "/:\xb0"; *wrong; wrong++) {
            AUTO_FREE char *damaged = xstrdup(stamp), *cut = xstrndup(stamp, at);

            damaged[at] = *wrong;
            assert_int_equal(parse(damaged).stamp, STAMP_NONE);
            assert_int_equal(parse(cut).stamp, STAMP_NONE);
        }
    }
}

static void envelopes_are_taken_off(void **state)
{
    static const struct {
        const char *text;
        enum line_source source;
    } cases[] = {
        {STAMP "[DEMO] it", SOURCE_DEMO},
        {STAMP "[UCX] it", SOURCE_UCX},
        {CONNECTION "it", SOURCE_CONNECTION},
        {LIBRARY("WARN") "  it", SOURCE_LIBRARY},
        {STAMP "[node1:async] a.c:1 UCX  ERROR it", SOURCE_LIBRARY},
        {STAMP "[node1:12:0] it", SOURCE_LIBRARY},
        {"[node1:12   :a:13] it", SOURCE_FATAL},
        {"node-1.lab: [Fri Dec  5 17:02:56] [DEMO] it", SOURCE_DEMO},
        {"2026-12-25T17:08:25.7543890Z 3: [node1:12:0:12] it", SOURCE_FATAL},
        {"2026-12-25T17:08:25+02:00 it", SOURCE_BARE},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        assert_int_equal(parse(cases[i].text).source, cases[i].source);
        assert_text(parse(cases[i].text).message, "it");
    }
    assert_near(parse(STAMP "[DEMO] it").time, 1700000000.25);
}

static void glued_lines_come_apart(void **state)
{
    struct text text = text_of(STAMP "[UCX-connection 0x5" STAMP "[DEMO] a [1.5] b[n:1:0:1] c");
    struct log_line line;

    line_parse(&text, &line);
    assert_text(line.message, "[UCX-connection 0x5");
    line_parse(&text, &line);
    assert_text(line.message, "a [1.5] b");
    line_parse(&text, &line);
    assert_int_equal(line.source, SOURCE_FATAL);
    assert_int_equal(text_length(text), 0);
}

static void lines_fall_under_their_checks(void **state)
{
    static const struct {
        const char *text;
        enum check check;
    } cases[] = {
        {STAMP "[DEMO] ERROR: io msg data corruption (0x1: expected", CHECK_CORRUPTION},
        {"[n:1:0:1] tcp_ep.c:939  Assertion `ep->flags' failed", CHECK_CRASH},
        {"io_demo: x.cc:1: int f(): Assertion `p' failed.", CHECK_CRASH},
        {"Fatal: endpoint reconfiguration not supported yet", CHECK_CRASH},
        {LIBRARY("FATAL") "anything", CHECK_CRASH},
        {"==== backtrace (tid:  13324) ====", CHECK_CRASH},
        {"==12==ERROR: AddressSanitizer: heap-use-after-free", CHECK_CRASH},
        {"terminate called after throwing an instance of 'std::bad_alloc'", CHECK_CRASH},
        {LIBRARY("WARN") "==== backtrace (tid: 1) ====", CHECK_WARNING},
        {LIBRARY("DIAG") "IB Async event on mlx5_0: local catastrophic error on port 0",
         CHECK_DEVICE},
        {LIBRARY("DIAG") "IB Async event on mlx5_0: unknown on port 1", CHECK_ERROR},
        {LIBRARY("DIAG") "aborting rendezvous request 0x1 with status Endpoint timeout. This may "
                         "lead to data corruption",
         CHECK_NONE},
        /* An errno or a status tells of a lost peer only if the call deals with one. */
        {LIBRARY("ERROR") "mlx5dv_devx_obj_create(DCT) failed, syndrome 0: Connection timed out",
         CHECK_ERROR},
        {LIBRARY("ERROR") "ibv_reg_mr(address=0x1, length=1) failed: Connection timed out",
         CHECK_ERROR},
        {LIBRARY("ERROR") "failed to register 0x1 on md[4]=mlx5_0: Operation timed out",
         CHECK_ERROR},
        {LIBRARY("ERROR") "writing to wakeup pipe failed: Broken pipe", CHECK_ERROR},
        {LIBRARY("WARN") "ibv_destroy_qp() failed: Connection timed out", CHECK_WARNING},
        {LIBRARY("ERROR") "connect(fd=9, dest_addr=a:1) failed: Cannot assign requested address",
         CHECK_ERROR},
        {STAMP "[UCX] ucp_worker_create() failed: Operation timed out", CHECK_ERROR},
        {"libibverbs: Warning: getrlimit(RLIMIT_MEMLOCK) failed.Bus error", CHECK_CRASH},
        {"mount.nfs: Connection refused", CHECK_ERROR},
        {"[an odd stamp] [DEMO] ERROR: lost completion on it", CHECK_LOST},
        {STAMP "[DEMO] overtaken on [UCX-connection 0x1: #1 192.0.2.1:20000]: read sn 5 of 4096 "
               "bytes has waited 2.0 s for ucp_tag_recv_nbx, while later ones have completed",
         CHECK_NONE},
        {"node1: libibverbs: Warning: no userspace device-specific driver found for x", CHECK_NONE},
        {"srun: Job step aborted: Waiting up to 32 seconds for job step to finish.", CHECK_NONE},
        {LIBRARY("ERROR") "[cep 0x1] got error event RDMA_CM_EVENT_DEVICE_REMOVAL, event",
         CHECK_DEVICE},
        {LIBRARY("WARN") "rcache: destroying inuse region 0x1", CHECK_LEAK},
        {LIBRARY("ERROR") "Local length error on mlx5_0:1/RoCE", CHECK_ERROR},
        {CONNECTION "ucp_tag_recv_nbx failed with status: Message truncated", CHECK_ERROR},
        {CONNECTION "detected error: Endpoint timeout", CHECK_CONNECTION},
        {STAMP "[DEMO] disconnecting [UCX-connection 0x1] due to \"surprise\"", CHECK_ERROR},
        {STAMP "[DEMO] timeout waiting for 1 replies on 1 connections", CHECK_TIMEOUT},
        {STAMP "[DEMO] WARN: cannot save it", CHECK_WARNING},
        {"io_demo: error while loading shared libraries: libucp.so.0", CHECK_ERROR},
        {LIBRARY("DIAG") "rdma_create_event_channel failed: No such device", CHECK_NONE},
        {LIBRARY("INFO") "UCX_* env variables: UCX_HANDLE_ERRORS=bt", CHECK_NONE},
        {STAMP "[DEMO] Command line: io_demo --events error.jsonl --timeout 3", CHECK_NONE},
        {STAMP "[DEMO] disconnecting [UCX-connection 0x1] due to \"goodbye\"", CHECK_NONE},
        {"Run-time signal handling: 2", CHECK_NONE},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct log_line line = parse(cases[i].text);
        enum check check =
            log_line_type(&line) == EVENT_MESSAGE ? check_of_topic(topic_of(&line)) : CHECK_NONE;

        if (check != cases[i].check)
            fail_msg("%s: %s", checks[check].name, cases[i].text);
    }
}

static void the_table_of_checks_is_whole_and_in_rank(void **state)
{
    for (enum check check = 0; check < CHECK_NONE; check++) {
        assert_non_null(checks[check].name);
        /* The first finding gives the verdict, so no failure may rank below an inconclusive one. */
        assert_true(!check || checks[check].inconclusive || !checks[check - 1].inconclusive);
        assert_true(!checks[check].topic || check_of_topic(checks[check].topic) == check);
        assert_false(topic_is_fatal(checks[check].topic) && checks[check].excusable);
    }
    for (enum topic topic = TOPIC_NONE + 1; topic < TOPICS; topic++)
        assert_int_not_equal(check_of_topic(topic), CHECK_NONE);
}

static double time_of(struct calendar *calendar, const char *text)
{
    struct log_line line = parse(text);

    return calendar_time(calendar, &line);
}

static void human_stamps_cross_the_year_and_daylight_saving(void **state)
{
    const double new_year = 1704067200; /* 2024 in UTC */
    struct calendar calendar = {0};

    calendar_anchor(&calendar, new_year + 8 * 3600 - 1.5);
    assert_near(time_of(&calendar, "[Sun Dec 31 23:59:58] [DEMO]"), new_year + 8 * 3600 - 2);
    assert_near(time_of(&calendar, "[Mon Jan  1 00:00:01] [DEMO]"), new_year + 8 * 3600 + 1);
    assert_near(time_of(&calendar, "[Sun Dec 31 23:00:03] [DEMO]"), new_year + 8 * 3600 + 3);
    /* With no epoch stamp to say otherwise, an hour forward is an hour of silence. */
    assert_near(time_of(&calendar, "[Mon Jan  1 00:00:05] [DEMO]"), new_year + 9 * 3600 + 5);
}

static void reports_are_read_whole_or_not_at_all(void **state)
{
    const char *text = "total min:0 max:9 total:9 | read 0 MBs min:0(a:1) max:0 total:0 | write "
                       "1.5e+03 MBs min:0([::1]:2) max:9 total:9 | active:1/2 buffers:3 | "
                       "p50:2.5us p99:40.0us";
    struct report_line report;

    assert_true(report_line_parse(text_of(text), &report));
    assert_int_equal(report.ops, 9);
    assert_text(report.slowest, "[::1]:2");
    assert_near(report.rate, 1500.0 * 1048576);
    assert_near(report.p99 * 1e6, 40);
    for (const char *end = text; end < strstr(text, "1/2"); end++)
        assert_false(report_line_parse((struct text){text, end}, &report));
}

static void the_command_line_gives_the_cadence(void **state)
{
    assert_near(cadence_parse(text_of("io_demo -P 2 -t 1m host")).interval, 2);
    assert_near(cadence_parse(text_of("io_demo -P2 -t 1m host")).patience, 60);
    assert_near(cadence_parse(text_of("io_demo -P 9 --report-interval=.5 -t 5 -P")).patience, 20);
    assert_near(cadence_parse(text_of("io_demo")).interval, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_leading_zero_changes_no_time),
        cmocka_unit_test(one_wrong_byte_is_no_stamp),
        cmocka_unit_test(envelopes_are_taken_off),
        cmocka_unit_test(glued_lines_come_apart),
        cmocka_unit_test(lines_fall_under_their_checks),
        cmocka_unit_test(the_table_of_checks_is_whole_and_in_rank),
        cmocka_unit_test(human_stamps_cross_the_year_and_daylight_saving),
        cmocka_unit_test(reports_are_read_whole_or_not_at_all),
        cmocka_unit_test(the_command_line_gives_the_cadence),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
