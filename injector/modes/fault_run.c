#include "injector/modes/fault_run.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/records/records.h"
#include "injector/base/loop.h"
#include "injector/base/report.h"
#include "injector/faults/kinds.h"
#include "injector/faults/replay.h"
#include "injector/host/netlink.h"
#include "injector/undo/guardian.h"

struct round {
    uint64_t number;
    double uptime;
    char *what;
};

static void announce(const struct settings *settings)
{
    char host[HOST_NAME_MAX + 1] = {0};

    gethostname(host, HOST_NAME_MAX);
    report_record(RECORD_START,
                  json_pack("{s:o,s:i,s:s,s:I,s:o}", "host", text_to_json(host), "pid", getpid(),
                            "version", IODEMO_VERSION, "seed", (json_int_t)settings->seed, "argv",
                            texts_to_json(settings->argv)));
    report_line("Running io_injector %s, pid %d, seed %" PRIu64, IODEMO_VERSION, getpid(),
                settings->seed);
}

bool session_open(struct session *session, const struct settings *settings)
{
    struct rig *rig = &session->rig;
    struct error error;

    *session = (struct session){0};
    if (!rig_find(rig, settings))
        return false;
    if (replay_all())
        complain("not all that the journal held has come back");
    if (!rig_hold(rig) || !rig_check(rig))
        return false;
    if (settings->events && !report_open_records(settings->events, &error)) {
        complain("--events: %s", error.text);
        return false;
    }
    if (!guardian_start(&error)) {
        complain("%s", error.text);
        return false;
    }
    netlink_watch_links();
    for (size_t i = 0; i < rig->target_count; i++) {
        target_watch(rig->targets[i]);
        evidence_mark_quiet(rig->targets[i]);
    }
    announce(settings);
    session->started = true;
    return true;
}

/* The two lines of a round start as the stock corrupter's do, for the parsers built on those. */
static void on_undo(void *data)
{
    const struct round *round = data;

    if (isnan(round->uptime))
        report_line("#%" PRIu64 " Put it up! (%s)", round->number, round->what);
    else
        report_line("#%" PRIu64 " Put it up! And sleep %.9g (%s)", round->number, round->uptime,
                    round->what);
}

void session_run(struct session *session, struct fault *faults, size_t count, double start,
                 double downtime, double uptime)
{
    struct strlist words = {0};

    strlist_add(&words, fault_text(faults, "kind"));
    for (size_t i = 0; i < count; i++) {
        json_t *record = json_pack("{s:I}", "id", (json_int_t)session->faults++);

        json_object_update_new(record, faults[i].record);
        faults[i].record = record;
        faults[i].recorded = true;
        strlist_add(&words, fault_text(&faults[i], "target"));
    }

    struct round round = {++session->rounds, uptime, strlist_join(&words, " ")};

    report_line("#%" PRIu64 " Put it down! And sleep %.9g (%s)", round.number, downtime,
                round.what);
    session->failed += engine_run(faults, count, start, downtime, on_undo, &round);
    for (size_t i = 0; i < count; i++)
        fault_free(&faults[i]);
    free(round.what);
    strlist_free(&words);
}

enum exit_code session_close(struct session *session, enum exit_code code)
{
    guardian_dismiss();
    rig_free(&session->rig);
    if (code == EXIT_PASS && session->failed)
        code = EXIT_INCONCLUSIVE;
    if (session->started) {
        report_record(RECORD_SUMMARY,
                      json_pack("{s:I,s:I,s:i}", "faults", (json_int_t)session->faults, "failed",
                                (json_int_t)session->failed, "exit", code));
        report_line("%s: %" PRIu64 " faults, %" PRIu64 " failed",
                    loop_stopping() ? loop_stopping() : "Done", session->faults, session->failed);
    }
    return report_flush() || code != EXIT_PASS ? code : EXIT_INCONCLUSIVE;
}
