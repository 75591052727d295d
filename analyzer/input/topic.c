#include "analyzer/input/topic.h"

#include <pthread.h>

#include "analyzer/input/regex.h"

/* A crash has further signs in a line with no envelope. */
#define BARE_CRASH TOPICS

static const char *const sign_patterns[TOPICS + 1] = {
    [TOPIC_CORRUPTION] = "(?i)data corruption",
    [TOPIC_CRASH] = "Assertion [`'\"]|Assertion failed|\\b(?:Fatal|FATAL|Bug): |Caught signal \\d|"
                    "Process frozen",
    /* From libc, the C++ runtime, sanitizers, shells and launchers. */
    [BARE_CRASH] =
        "==== backtrace|Segmentation fault|Bus error|Illegal instruction|Floating point exception|"
        "\\bAborted\\b|[Cc]ore dumped|dumped core|double free|stack smashing|"
        "buffer overflow detected|terminate called|pure virtual method called|"
        "\\b(?:free|malloc|realloc|munmap_chunk|malloc_consolidate)\\(\\): |"
        "corrupted (?:size|double-linked|top size)|(?:ERROR|WARNING): \\w+Sanitizer|"
        "runtime error: |\\bFatal\\b|"
        /* A frame of a backtrace whose heading was lost. */
        "^\\d+ +(?:0x[0-9a-f]+ \\S+\\(\\) |\\S+\\(\\S*\\+0x[0-9a-f]+\\) \\[0x)",
    [TOPIC_LOST] = "^ERROR: lost completion on ",
    [TOPIC_DEAD_DEVICE] = "device fatal|DEVICE_FATAL|DEVICE_REMOVAL",
    [TOPIC_STUCK_CLOSE] = "^ERROR: closing .* has not finished",
    [TOPIC_BAD_END] =
        "^ERROR: (?:no operation has completed|server .* (?:was never reached|is lost at the end))",
    [TOPIC_LEAK] = "was not returned to mpool|destroying inuse region|was not matched|"
                   "(?:was|were) not destroyed|has not returned \\d+ request|\\bleak",
    [TOPIC_TIMEOUT] = "^timeout waiting for|\"timeout for replies\"",
    [TOPIC_CONNECTION] =
        "^Connect to server .* failed|^All remote servers are down|"
        "^could not find connection with id|"
        "Connection reset by|Endpoint timeout|Endpoint is not connected|"
        "(?:Destination|Network) is unreachable|(?:Operation|Connection) timed out|"
        "Request canceled|Operation rejected by remote peer|Connection refused|"
        "No route to host|Broken pipe|"
        "[Tt]ransport retry count(?:er)? exceeded|Remote side aborted|"
        "Work Request Flushed Error|failed to disconnect from peer|"
        "RDMA_CM_EVENT_(?:UNREACHABLE|ADDR_ERROR|ROUTE_ERROR|CONNECT_ERROR|REJECTED)",
    [TOPIC_ERROR] = "(?i)\\b(?:errors?|fail(?:s|ed|ure)?|fatal|assert\\w*|cannot|could not|"
                    "unable to|invalid|mismatch|timeout|timed out|out of memory)\\b|"
                    "^disconnecting (?:connection )?\\[|^restarting listener",
    [TOPIC_RIG] = "cannot write the log \\(|^ERROR: \\d+ log lines were lost|"
                  "^ERROR: cannot write to the --events file|the log destination (?:is )?full",
    [TOPIC_WARNING] = "(?i)\\bwarn(?:ing)?\\b",
};

static pcre2_code *signs[ARRAY_SIZE(sign_patterns)];

static void compile_signs(void)
{
    struct error error;

    for (int i = TOPIC_NONE + 1; i <= BARE_CRASH; i++) {
        signs[i] = regex_compile(sign_patterns[i], &error);
        if (!signs[i])
            die(EXIT_USAGE, "built-in pattern %d: %s", i, error.text);
    }
}

static bool shows(struct text message, enum topic sign)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, compile_signs);

    /* Seldom called, since the answer is kept for each shape. These patterns need no limits. */
    struct matcher matcher = {.data = pcre2_match_data_create(1, NULL)};
    enum match match = regex_search(signs[sign], message, &matcher);

    matcher_free(&matcher);
    return match == MATCH_YES;
}

bool topic_complains(struct text message)
{
    return shows(message, TOPIC_ERROR) || shows(message, TOPIC_WARNING) ||
           shows(message, TOPIC_LEAK);
}

enum topic topic_of(const struct log_line *line)
{
    struct text message = line->message;
    bool library = line->source == SOURCE_LIBRARY;

    if (shows(message, TOPIC_CORRUPTION))
        return TOPIC_CORRUPTION;
    if (line->source == SOURCE_FATAL || line->level == LEVEL_FATAL || shows(message, TOPIC_CRASH) ||
        (line->source == SOURCE_BARE && shows(message, BARE_CRASH)))
        return TOPIC_CRASH;
    if (shows(message, TOPIC_LOST))
        return TOPIC_LOST;
    if (shows(message, TOPIC_DEAD_DEVICE))
        return TOPIC_DEAD_DEVICE;
    if (library && line->level < LEVEL_WARN)
        return TOPIC_NONE;
    if (shows(message, TOPIC_RIG))
        return TOPIC_RIG;
    if (text_starts(message, "WARN: UCX has not finished its clean-up after "))
        return TOPIC_NONE;
    if (shows(message, TOPIC_STUCK_CLOSE))
        return TOPIC_STUCK_CLOSE;
    if (shows(message, TOPIC_BAD_END))
        return TOPIC_BAD_END;
    if (shows(message, TOPIC_LEAK))
        return TOPIC_LEAK;
    /* io_demo's own complaints are never a lost peer, whatever status or errno they quote. */
    if (line->source == SOURCE_DEMO && text_starts(message, "ERROR: "))
        return TOPIC_ERROR;
    if (line->source == SOURCE_DEMO && text_starts(message, "WARN: "))
        return TOPIC_WARNING;
    if (shows(message, TOPIC_TIMEOUT))
        return TOPIC_TIMEOUT;
    if (shows(message, TOPIC_CONNECTION))
        return TOPIC_CONNECTION;
    if (library)
        return line->level == LEVEL_WARN ? TOPIC_WARNING : TOPIC_ERROR;
    if (shows(message, TOPIC_WARNING) && !text_starts(message, "ERROR"))
        return TOPIC_WARNING;
    return shows(message, TOPIC_ERROR) ? TOPIC_ERROR : TOPIC_NONE;
}
