/*
 * Finds what an error line is, and which allow-list entries match it. Lines of one shape share the
 * answer to the first, and a short list of candidates for the second, so that a line costs about
 * one pattern however long the allow-list is. A lookup belongs to one thread.
 */
#pragma once

#include "analyzer/input/allow.h"
#include "analyzer/input/rules.h"

/* How far a line can be from its cause. A -H stamp is up to a second early. */
#define SEQUEL_SECONDS 2.0

struct shape {
    enum topic topic;
    uint64_t group; /* the same for all lines whose messages have one shape */

    char *text;
    size_t length;
    uint64_t hash;
    bool narrowed;
    uint32_t *candidates;
    size_t candidate_count;
};

struct lookup *lookup_new(const struct allow_list *allow);

/* Takes the log's next line, of that time. The result holds until the next call. */
struct shape *lookup_shape(struct lookup *lookup, const struct log_line *line, double time);

/*
 * The next entry that matches the line, or NULL. Start with *cursor at 0. A torn line also matches
 * an entry with an example that starts like it. An entry with "after" matches only if one of its
 * causes has just been returned for another line. With a zeroed shape, all entries are tried.
 */
const struct allow_entry *lookup_next(struct lookup *lookup, const struct shape *shape,
                                      const struct log_line *line, bool torn, size_t *cursor);

/* Whether an entry would have matched the latest line, had one of its causes come. */
bool lookup_lacks_cause(const struct lookup *lookup);

/* For a line that needs no excuse itself: the entries that match it count as causes all the same.
 */
void lookup_note_cause(struct lookup *lookup, const struct shape *shape,
                       const struct log_line *line);

/* The entry whose pattern turned out too slow to use, or NULL. Nothing matches after that. */
const struct allow_entry *lookup_culprit(const struct lookup *lookup);

/* Takes NULL too. */
void lookup_free(struct lookup *lookup);
