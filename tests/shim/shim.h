/*
 * A library for LD_PRELOAD that plants one bug in UCP. It knows nothing of io_demo's protocol: like
 * UCX, it sees only endpoints, buffers and lengths. It serves one worker on one thread.
 *
 * SHIM_BUG     the bug's name; unset or "none", the shim only passes calls on
 * SHIM_HOST    the bug is planted only on the host of this name (any)
 * SHIM_SEED    picks the victim and the damage (1)
 * SHIM_AFTER   the onset: it has no chances until this many seconds after the origin, which is the
 *              start of the process that sends first (0)
 * SHIM_RARITY  the bug strikes once, at about this many chances (1)
 * SHIM_EVERY   it strikes again, this many seconds after each strike (never)
 * SHIM_SIZES   MIN:MAX, the lengths of the messages that it may strike (all)
 * SHIM_AMOUNT  how bad it is, in a unit that the bug's file gives
 * SHIM_PROOF   a file that gets a JSON line whenever the bug acts. If it changes a message,
 *              FILE.good and FILE.bad get the bytes as they should have been, and as they were.
 *              Processes with the same FILE share the origin, and are each other's witness
 */
#pragma once

#include <dlfcn.h>
#include <sys/queue.h>
#include <ucp/api/ucp.h>

#include "common/base/base.h"

#define EXPORTED __attribute__((visibility("default")))

/* UCX's own function of that name. */
#define REAL(name)                                                                                 \
    ({                                                                                             \
        static __typeof__(name) *real;                                                             \
        real ? real : (real = (__typeof__(name) *)dlsym(RTLD_NEXT, #name));                        \
    })

struct endpoint {
    ucp_ep_h ep;
    bool replacement; /* made after another was closed */
    bool wired_up;    /* a send has completed on it */
    bool afflicted;   /* for the bug to set */
    uint8_t *last;    /* likewise: an earlier message, which is freed with the endpoint */
    size_t last_length;
    double busy_since, last_send; /* on the monotonic clock */
    uint64_t sends;
    ucp_err_handler_t on_error;
    TAILQ_HEAD(, parcel) backlog;
    LIST_ENTRY(endpoint) link;
};

LIST_HEAD(endpoints, endpoint);
extern struct endpoints shim_endpoints; /* those not yet closed */

/* Any other that is wired up, or NULL. */
struct endpoint *shim_other_endpoint(const struct endpoint *endpoint);

/* It has been sending without a break for a while, so it has recovered from any fault. */
bool shim_is_flowing(const struct endpoint *endpoint);

struct send {
    struct endpoint *endpoint;
    bool is_am;
    ucp_tag_t tag;
    unsigned am_id, am_flags;
    const void *header, *data;
    size_t header_length, length;
};

/* A send or receive of which the application is about to be told. */
struct completion {
    const char *path; /* "tag", "am-eager" or "am-rendezvous"; of a send, "tag" or "am" */
    bool is_send;
    ucs_status_t status;
    uint8_t *data;
    size_t length;         /* after an error, that of the buffer */
    const uint8_t *before; /* what the receive buffer held, if the bug has wants_before */
};

/* Every hook is optional. */
struct bug {
    const char *name;
    bool (*send)(const struct send *send); /* true: taken over, and reported as complete */
    bool (*completion)(const struct completion *completion); /* true: never reported */
    void (*created)(struct endpoint *endpoint);
    bool (*closing)(struct endpoint *endpoint);      /* true: the close is never reported */
    bool (*progress)(void);                          /* true: the worker must not sleep */
    bool (*deaf)(void);                              /* true: this progress call does nothing */
    ucs_status_t (*refuse)(const struct send *send); /* an error: the send fails with it */
    void (*starting)(void), (*ending)(void);         /* the worker is made, and destroyed */
    bool wants_before;
    bool gives_back; /* what was never reported is cancelled by a cancel or close */
};

/* One list for each family, ended by a bug with no name. */
extern const struct bug data_bugs[], lifetime_bugs[], delivery_bugs[], crash_bugs[],
    recovery_bugs[], freeze_bugs[], leak_bugs[], speed_bugs[], quirks[];

extern const struct bug *shim_bug;

double shim_amount(double fallback);

/* In [0, bound). */
uint64_t shim_random(uint64_t bound);

bool shim_size_fits(size_t length);

/* To be called for each send. */
void shim_note_traffic(void);

/* The onset has come. */
bool shim_has_begun(void);

/* Counts a chance, and tells whether it is the one. */
bool shim_strikes(void);
bool shim_has_struck(void);

/* A part of a message as a transport would cut it: at most half, and aligned to nothing. */
struct fragment {
    size_t offset, length;
};

struct fragment shim_fragment(size_t length);

/* Zeroed memory that is the same in all processes with this SHIM_PROOF. Each name is made once. */
void *shim_shared(const char *name, size_t size);

void shim_prove(const char *path, size_t length);

/* Proves nothing if the bytes are the same. */
void shim_prove_damage(const char *path, const void *good, const void *bad, size_t length);

void *shim_copy(const void *data, size_t length);

static inline const char *send_path(const struct send *send)
{
    return send->is_am ? "am" : "tag";
}
