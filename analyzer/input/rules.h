/*
 * What the messages of each program mean. The first rule whose pattern is found in a message gives
 * its topic. docs/messages.md says how to add one.
 *
 * Nothing here is guessed. Each alternative of a pattern has an example, each example names what
 * prints it, and tests/lib/message_sources.py looks for its words in that library or program.
 *
 * No pattern may tell one number from another: all lines of one shape share the answer.
 */
#pragma once

#include "analyzer/input/line.h"
#include "analyzer/input/topic.h"

#define RULE_EXAMPLES_MAX 12

struct rule_example {
    const char *printed_by; /* "libucs", "libuct_ib since 1.16", "libucp until 1.13" */
    const char *line;
};

struct rule {
    enum topic topic;
    bool at_diag; /* it holds for a DIAG line too; other rules leave that TOPIC_NONE */
    const char *pattern;
    struct rule_example examples[RULE_EXAMPLES_MAX];
};

/* Each table ends with a rule that has no pattern. */
extern const struct rule library_rules[]; /* lines in UCX's envelope */
extern const struct rule io_demo_rules[]; /* lines of our io_demo, and of stock's */
extern const struct rule bare_rules[];    /* lines with no envelope */
extern const struct rule grave_rules[];   /* any line, if its own table has no rule for it */

/* The rule for a line, or NULL. */
const struct rule *rule_of(const struct log_line *line);

/* What its rule says, or else its level, or else its words. */
enum topic topic_of(const struct log_line *line);

/* Whether a message of UCX says by itself that something went wrong, whatever its level. */
bool topic_complains(struct text message);

/*
 * How UCX and the kernel say that a peer is gone. Only a call that deals with a peer means that by
 * them: a firmware command can time out too.
 */
#define PEER_STATUS                                                                                \
    "(?:Connection reset by remote peer|Endpoint timeout|Endpoint is not connected|"               \
    "Destination is unreachable|Operation timed out|Operation rejected by remote peer|"            \
    "Request canceled)"
#define PEER_ERRNO                                                                                 \
    "(?:Network is unreachable|Network is down|No route to host|Connection timed out|"             \
    "Connection refused|Connection reset by peer)"
