#include "analyzer/input/topic.h"

#include <pthread.h>

#include "analyzer/input/regex.h"

static enum line_kind classify_connection(struct text message)
{
    if (text_starts(message, "canceling ") || text_starts(message, "completing ") ||
        text_starts(message, "created ") || text_starts(message, "Connecting to ") ||
        text_starts(message, "disconnect, ep ") || text_starts(message, "closing ep ") ||
        text_starts(message, "disconnection completed") || text_starts(message, "released") ||
        (text_starts(message, "read ") && text_has(message, "MBs iops: ")))
        return LINE_ROUTINE;
    return text_starts(message, "Remote id is ") ? LINE_ADDRESSES : LINE_OTHER;
}

static enum line_kind classify_ucx(struct text message)
{
    if (text_starts(message, "added [") || text_starts(message, "removed [") ||
        text_starts(message, "got new connection request ") || text_starts(message, "created ") ||
        text_starts(message, "started listener "))
        return LINE_ROUTINE;
    return text_starts(message, "destroy connections") ? LINE_EXIT : LINE_OTHER;
}

static bool ends_with(struct text text, const char *suffix)
{
    size_t length = strlen(suffix);

    return text_length(text) >= length && !memcmp(text.end - length, suffix, length);
}

static enum line_kind classify_demo(struct text message)
{
    if (text_starts(message, "total min:") || text_starts(message, "active:") ||
        ((text_starts(message, "read ") || text_starts(message, "write ")) &&
         text_has(message, " MBs")))
        return LINE_REPORT;
    if (text_starts(message, "disconnecting ")) {
        if (ends_with(message, "due to \"churn\""))
            return LINE_CHURN;
        if (ends_with(message, "due to \"End of the Client run\"") ||
            ends_with(message, "due to \"end of run\"") || ends_with(message, "due to \"goodbye\""))
            return LINE_ROUTINE;
        return LINE_OTHER;
    }
    if (text_starts(message, "Connected to server ") || text_starts(message, "summary: ") ||
        text_starts(message, "UCX library path: ") || text_starts(message, "hint: ") ||
        text_starts(message, "saved the "))
        return LINE_ROUTINE;
    if (text_starts(message, "iodemo "))
        return LINE_VERSION;
    if (text_starts(message, "Starting io_demo"))
        return LINE_START;
    if (text_starts(message, "Command line: "))
        return LINE_COMMAND;
    if (text_starts(message, "Client exit with status ") ||
        text_starts(message, "Server exit with status "))
        return LINE_EXIT;
    return LINE_OTHER;
}

enum line_kind classify_line(const struct log_line *line)
{
    switch (line->source) {
    case SOURCE_CONNECTION:
        return classify_connection(line->message);
    case SOURCE_UCX:
        return classify_ucx(line->message);
    case SOURCE_DEMO:
        return classify_demo(line->message);
    case SOURCE_LIBRARY:
        if (line->level == LEVEL_INFO)
            return text_starts(line->message, "Version ") ? LINE_VERSION : LINE_ROUTINE;
        if (line->level == LEVEL_DIAG && !text_has(line->message, "device fatal") &&
            !text_has(line->message, "DEVICE_"))
            return LINE_ROUTINE;
        return LINE_OTHER;
    case SOURCE_BARE:
        return text_length(line->message) ? LINE_OTHER : LINE_ROUTINE;
    default:
        return LINE_OTHER;
    }
}

enum sign {
    SIGN_CORRUPTION,
    SIGN_CRASH,
    SIGN_BARE_CRASH,
    SIGN_DEAD_DEVICE,
    SIGN_STUCK_CLOSE,
    SIGN_BAD_END,
    SIGN_LEAK,
    SIGN_TIMEOUT,
    SIGN_RETRY,
    SIGN_LOST_PEER,
    SIGN_ERROR,
    SIGN_WARNING,
    SIGN_COUNT,
};

static const char *const sign_patterns[SIGN_COUNT] = {
    [SIGN_CORRUPTION] = "(?i)data corruption",
    [SIGN_CRASH] = "Assertion [`'\"]|Assertion failed|\\b(?:Fatal|FATAL|Bug): |Caught signal \\d|"
                   "Process frozen",
    /* From libc, the C++ runtime, sanitizers, shells and launchers. */
    [SIGN_BARE_CRASH] =
        "==== backtrace|Segmentation fault|Bus error|Illegal instruction|Floating point exception|"
        "\\bAborted\\b|[Cc]ore dumped|dumped core|double free|stack smashing|"
        "buffer overflow detected|terminate called|pure virtual method called|"
        "\\b(?:free|malloc|realloc|munmap_chunk|malloc_consolidate)\\(\\): |"
        "corrupted (?:size|double-linked|top size)|(?:ERROR|WARNING): \\w+Sanitizer|"
        "runtime error: |\\bFatal\\b|"
        /* A frame of a backtrace whose heading was lost. */
        "^\\d+ +(?:0x[0-9a-f]+ \\S+\\(\\) |\\S+\\(\\S*\\+0x[0-9a-f]+\\) \\[0x)",
    [SIGN_DEAD_DEVICE] = "device fatal|DEVICE_FATAL|DEVICE_REMOVAL",
    [SIGN_STUCK_CLOSE] = "^ERROR: closing .* has not finished",
    [SIGN_BAD_END] =
        "^ERROR: (?:no operation has completed|server .* (?:was never reached|is lost at the end))",
    [SIGN_LEAK] = "was not returned to mpool|destroying inuse region|was not matched|"
                  "(?:was|were) not destroyed|has not returned \\d+ request|\\bleak",
    [SIGN_TIMEOUT] = "^timeout waiting for|\"timeout for replies\"",
    [SIGN_RETRY] = "^Connect to server .* failed|^All remote servers are down|"
                   "^could not find connection with id",
    [SIGN_LOST_PEER] =
        "Connection reset by|Endpoint timeout|Endpoint is not connected|"
        "(?:Destination|Network) is unreachable|(?:Operation|Connection) timed out|"
        "Request canceled|Operation rejected by remote peer|Connection refused|"
        "No route to host|Broken pipe|"
        "[Tt]ransport retry count(?:er)? exceeded|Remote side aborted|"
        "Work Request Flushed Error|failed to disconnect from peer|"
        "RDMA_CM_EVENT_(?:UNREACHABLE|ADDR_ERROR|ROUTE_ERROR|CONNECT_ERROR|REJECTED)",
    [SIGN_ERROR] = "(?i)\\b(?:errors?|fail(?:s|ed|ure)?|fatal|assert\\w*|cannot|could not|"
                   "unable to|invalid|mismatch|timeout|timed out|out of memory)\\b|"
                   "^disconnecting (?:connection )?\\[|^restarting listener",
    [SIGN_WARNING] = "(?i)\\bwarn(?:ing)?\\b",
};

static pcre2_code *signs[SIGN_COUNT];
static pthread_key_t thread_matcher;

static void free_matcher(void *matcher)
{
    matcher_free(matcher);
    free(matcher);
}

static void compile_signs(void)
{
    struct error error;

    for (int i = 0; i < SIGN_COUNT; i++) {
        signs[i] = regex_compile(sign_patterns[i], &error);
        if (!signs[i])
            die(EXIT_USAGE, "built-in pattern %d: %s", i, error.text);
    }
    pthread_key_create(&thread_matcher, free_matcher);
}

static bool shows(struct text message, enum sign sign)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, compile_signs);

    struct matcher *matcher = pthread_getspecific(thread_matcher);

    if (!matcher) {
        matcher = xcalloc(1, sizeof(*matcher));
        matcher_init(matcher);
        pthread_setspecific(thread_matcher, matcher);
    }
    return regex_search(signs[sign], message, matcher) == MATCH_YES;
}

bool classify_complains(struct text message)
{
    return shows(message, SIGN_ERROR) || shows(message, SIGN_WARNING) || shows(message, SIGN_LEAK);
}

enum check classify_trouble(const struct log_line *line)
{
    struct text message = line->message;
    bool library = line->source == SOURCE_LIBRARY;

    if (shows(message, SIGN_CORRUPTION))
        return CHECK_CORRUPTION;
    if (line->source == SOURCE_FATAL || line->level == LEVEL_FATAL || shows(message, SIGN_CRASH) ||
        (line->source == SOURCE_BARE && shows(message, SIGN_BARE_CRASH)))
        return CHECK_CRASH;
    if (shows(message, SIGN_DEAD_DEVICE))
        return CHECK_DEVICE;
    if (library && line->level < LEVEL_WARN)
        return CHECK_NONE;
    if (shows(message, SIGN_STUCK_CLOSE))
        return CHECK_STUCK_CLOSE;
    if (shows(message, SIGN_BAD_END))
        return CHECK_EXIT;
    if (shows(message, SIGN_LEAK))
        return CHECK_LEAK;
    /* io_demo's own complaints are never a lost peer, whatever status or errno they quote. */
    if (line->source == SOURCE_DEMO && text_starts(message, "ERROR: "))
        return CHECK_ERROR;
    if (line->source == SOURCE_DEMO && text_starts(message, "WARN: "))
        return CHECK_WARNING;
    if (shows(message, SIGN_TIMEOUT))
        return CHECK_TIMEOUT;
    if (shows(message, SIGN_RETRY) || shows(message, SIGN_LOST_PEER))
        return CHECK_CONNECTION;
    if (library)
        return line->level == LEVEL_WARN ? CHECK_WARNING : CHECK_ERROR;
    if (shows(message, SIGN_WARNING) && !text_starts(message, "ERROR"))
        return CHECK_WARNING;
    return shows(message, SIGN_ERROR) ? CHECK_ERROR : CHECK_NONE;
}
