#include "analyzer/checks/checks.h"

const struct check_row checks[CHECK_NONE + 1] = {
    [CHECK_CORRUPTION] = {.name = "corruption",
                          .topic = TOPIC_CORRUPTION,
                          .whole_run = check_recorded_corruption},
    [CHECK_CRASH] = {.name = "crash", .topic = TOPIC_CRASH, .on_event = check_restart},
    [CHECK_LOG] = {.name = "bad-log",
                   .on_event = check_file_event,
                   .whole_run = check_logs_present},
    [CHECK_NO_TRAFFIC] = {.name = "no-traffic", .each_process = check_some_traffic},
    [CHECK_DEVICE] = {.name = "dead-device", .topic = TOPIC_DEAD_DEVICE, .excusable = true},
    [CHECK_STUCK_CLOSE] = {.name = "stuck-close", .topic = TOPIC_STUCK_CLOSE, .excusable = true},
    [CHECK_LOST] = {.name = "lost-completion", .topic = TOPIC_LOST},
    [CHECK_LEDGER] = {.name = "ledger"},
    [CHECK_EARLY_END] = {.name = "early-end", .each_process = check_early_end},
    [CHECK_STALL] = {.name = "stall", .on_outage = check_stall},
    [CHECK_LOG_STOPS] = {.name = "log-stops", .each_process = check_log_lasts},
    [CHECK_RECOVERY] = {.name = "recovery", .on_hit = check_recovery},
    [CHECK_ERROR] = {.name = "error", .topic = TOPIC_ERROR, .excusable = true},
    [CHECK_GROWTH] = {.name = "growth",
                      .on_event = check_growth_at_restart,
                      .each_process = check_growth},
    [CHECK_ISOLATION] = {.name = "isolation"},
    [CHECK_EXPECTATION] = {.name = "expectation"},
    [CHECK_RELAPSE] = {.name = "relapse"},
    [CHECK_PAUSE] = {.name = "pause"},
    [CHECK_THROUGHPUT] = {.name = "throughput", .on_pace = check_throughput},
    [CHECK_COLLAPSE] = {.name = "collapse", .each_process = check_collapse},
    [CHECK_DETECTION] = {.name = "detection", .on_hit = check_detection},
    [CHECK_TIMEOUT] = {.name = "timeout", .topic = TOPIC_TIMEOUT, .excusable = true},
    [CHECK_LEAK] = {.name = "leak", .topic = TOPIC_LEAK, .excusable = true},
    [CHECK_WARNING] = {.name = "warning", .topic = TOPIC_WARNING, .excusable = true},
    [CHECK_CONNECTION] = {.name = "connection", .topic = TOPIC_CONNECTION, .excusable = true},
    [CHECK_DROPPED] = {.name = "dropped"},
    [CHECK_MAX_COUNT] = {.name = "max-count", .whole_run = check_max_counts},
    [CHECK_EXIT] = {.name = "exit",
                    .topic = TOPIC_BAD_END,
                    .excusable = true,
                    .each_process = check_exits},
    [CHECK_BASELINE] = {.name = "baseline", .whole_run = check_baseline},
    [CHECK_RIG] = {.name = "rig", .topic = TOPIC_RIG, .inconclusive = true, .whole_run = check_rig},
    [CHECK_INJECTOR] = {.name = "injector",
                        .inconclusive = true,
                        .on_event = check_injector_event,
                        .whole_run = check_injectors},
    [CHECK_CUT_SHORT] = {.name = "cut-short", .inconclusive = true, .whole_run = check_cut_short},
    [CHECK_MISSED] = {.name = "missed", .inconclusive = true, .whole_run = check_faults_hit},
    [CHECK_UNMEASURED] = {.name = "unmeasured",
                          .inconclusive = true,
                          .whole_run = check_unmeasured},
    [CHECK_UNPROVEN] = {.name = "unproven", .inconclusive = true},
    [CHECK_NONE] = {.name = "none"},
};

enum check check_of_topic(enum topic topic)
{
    for (enum check check = 0; check < CHECK_NONE && topic != TOPIC_NONE; check++) {
        if (checks[check].topic == topic)
            return check;
    }
    return CHECK_NONE;
}
