/* That each file which the run should have left is there, and can be read. */
#include "analyzer/checks/checks.h"
#include "analyzer/input/source.h"

void check_file_event(const struct run *run, const struct process *process,
                      const struct event *event, struct findings *out)
{
    /* In a run that was cut short, a process may not have got as far as its first line. */
    bool too_early = event->type == EVENT_NO_LOG && manifest_cut_short(run->manifest);

    if (event->type == EVENT_NO_LOG || event->type == EVENT_DAMAGE)
        findings_add_shaped(out, too_early ? CHECK_CUT_SHORT : CHECK_LOG, event->place, "%s",
                            event->text.at);
}

static bool some_server_has(const struct run *run, const char *address)
{
    for (size_t i = 0; i < run->count; i++) {
        const struct process *server = &run->processes[i];

        /* With active messages a log does not name its addresses. */
        if (server->role == ROLE_SERVER &&
            (!server->servers.count || strlist_contains(&server->servers, address)))
            return true;
    }
    return false;
}

/* With no run.json to list the processes, the logs that are there must account for each other. */
static void check_all_present(const struct run *run, struct findings *out)
{
    size_t servers = run->count - run->clients;

    if (!run->clients)
        findings_add(out, CHECK_LOG, NOWHERE,
                     "a log is missing: there is no client's, and only a client proves traffic");
    else if (!servers && !run->manifest->json)
        findings_add(out, CHECK_LOG, NOWHERE,
                     "a log is missing: there is no server's (to judge clients alone, use -f)");
    for (size_t i = 0; i < run->count && servers && !run->manifest->json; i++) {
        const struct process *client = &run->processes[i];

        for (size_t k = 0; client->role == ROLE_CLIENT && k < client->servers.count; k++) {
            if (client->servers.count > servers && !some_server_has(run, client->servers.items[k]))
                findings_add(out, CHECK_LOG, client->first,
                             "a log is missing: there is none of the server at %s",
                             client->servers.items[k]);
        }
    }
}

/* Whether a command line has --events with the name that goes with the process's log. */
static bool asks_for_records(const struct process *process)
{
    AUTO_FREE char *name = xasprintf("%s.jsonl", process->files->stem);
    struct text command = text_of(process->command_line ? process->command_line : "");

    return text_skip_past(&command, "--events") && text_has(command, name);
}

/* What run.json says of the lives of a process that has records. */
struct lives_owed {
    uint64_t all, concluded;
    bool last_concluded;
};

static struct lives_owed lives_owed(const struct run *run, const struct process *process)
{
    const struct life *last = process->files->life;
    struct lives_owed owed = {0};

    for (const struct life *life = run->manifest->lives; last && life <= last; life++) {
        if (strcmp(life->log, last->log) != 0 || !*life->events)
            continue;
        owed.all++;
        owed.last_concluded = life->exit == EXIT_PASS;
        owed.concluded += owed.last_concluded;
    }
    return owed;
}

/* Each witness, and run.json, shows what the other witness must hold. Returns what it lacks. */
static const char *lack_in_records(const struct run *run, const struct process *process)
{
    const struct survey *records = &process->files->records;
    struct lives_owed owed = lives_owed(run, process);
    bool logged_end = process->endings[WITNESS_LOG].place.line;
    bool same_life = records->starts >= process->starts[WITNESS_LOG];

    if (records->hole || records->lines < records->lines_written)
        return "some of their lines";
    if (run->manifest->live)
        return NULL;
    if (!records->starts && process->starts[WITNESS_LOG])
        return "the start";
    /* A kill may fall between a life's first line and its first record, but hardly ever does. */
    if (!same_life && !records->lines_written && (owed.all || records->numbered))
        return "one of the lives";
    if (!records->concluded && (owed.last_concluded || (logged_end && same_life && !owed.all)))
        return "the end";
    return records->earlier + records->concluded < owed.concluded ? "one of the lives" : NULL;
}

static const char *lack_in_log(const struct run *run, const struct process *process)
{
    const struct survey *records = &process->files->records;

    /* Where io_run has counted its lines, the log's source has said all. */
    if (process->files->log.lines_written || !process->first.line || run->manifest->live)
        return NULL;
    if (!records->starts)
        return NULL;

    const struct clock_map *clock = &records->clock;
    bool ours = records->numbered || lives_owed(run, process).all;

    /* Another program may word its lines otherwise, but has to have one for each moment. */
    if (!process->starts[WITNESS_LOG] &&
        (ours || process->first.time > clock->spans->from + STAMP_DISORDER))
        return "its start";
    if (ours && process->starts[WITNESS_LOG] < records->starts)
        return "one of the lives";
    if (records->concluded && !process->endings[WITNESS_LOG].place.line &&
        (ours || process->last.time < clock->spans[clock->count - 1].until - STAMP_DISORDER))
        return "its end";
    return NULL;
}

/* With no run.json, nothing but a summary says that a client's files are whole. */
static bool ends_unaccounted(const struct run *run, const struct process *process)
{
    const struct survey *records = &process->files->records;

    if (process->files->life || run->manifest->live || records->concluded || !records->numbered)
        return false;
    /* A server has no end of its own, so it may still be running. */
    return process->role == ROLE_CLIENT ||
           records->clock.spans[records->clock.count - 1].until <
               process->last.time - cadence_overdue(process->traffic.interval);
}

/* Where io_run has kept all that it wrote, an end that is missing was never written. */
static bool left_silently(const struct process *process)
{
    const struct life *life = process->files->life;
    const struct survey *records = &process->files->records;

    return life && life->ended_by == ENDED_BY_SELF && life->exit == EXIT_PASS &&
           !records->concluded && !records->hole && records->lines_written &&
           records->lines == records->lines_written;
}

static void check_whole(const struct run *run, const struct process *process, struct findings *out)
{
    const struct process_files *files = process->files;

    if (!files->records_path) {
        if (run->settings->dir && (files->life ? *files->life->events : asks_for_records(process)))
            findings_add(out, CHECK_LOG, place_in(files->name),
                         "the records of this %s are missing: there is no %s.jsonl",
                         role_names[process->role], files->stem);
        return;
    }
    if (left_silently(process)) {
        findings_add(out, CHECK_EARLY_END,
                     (struct place){.file = files->name,
                                    .line = process->last.line,
                                    .time = files->life->ended},
                     "the %s exited with status 0 in the middle of its work, and wrote no summary",
                     role_names[process->role]);
        return;
    }

    const char *in_records = lack_in_records(run, process), *in_log = lack_in_log(run, process);
    struct place records = {
        .file = basename(files->records_path), .line = files->records.hole, .time = NAN};

    if (in_records)
        findings_add(out, CHECK_LOG, records, "the records are cut: they lack %s", in_records);
    if (in_log)
        findings_add(out, CHECK_LOG, place_in(files->name), "the log is cut: it lacks %s", in_log);
    if (!in_records && !process->death_logged && ends_unaccounted(run, process))
        findings_add(out, CHECK_CUT_SHORT, records,
                     "the records have no summary: they are cut, or the %s was killed, or it is "
                     "still running (use -s)",
                     role_names[process->role]);
}

void check_logs_present(const struct run *run, struct findings *out)
{
    /* If io_run gave up before the clients ran, the rig's own finding says why. */
    if (!run->clients && manifest_cut_short(run->manifest))
        return;
    for (size_t i = 0; i < run->count; i++)
        check_whole(run, &run->processes[i], out);
    if (!run->count)
        findings_add(out, CHECK_LOG, NOWHERE,
                     "no logs at all: no file has _client_ or _server_ in its name");
    else if (run->settings->dir)
        check_all_present(run, out);
    else if (!run->clients)
        strlist_add(&out->notes,
                    "Only errors were checked: it takes a client's log to prove traffic.");
}
