#include "runner/archive.h"

#include <fnmatch.h>
#include <signal.h>
#include <sys/stat.h>

#include "common/base/child.h"
#include "common/base/files.h"
#include "common/records/run_files.h"
#include "runner/waiting.h"

#define ROOM 20e6      /* GitHub takes 25 MB */
#define TEXT_SHARE 0.3 /* that gzip leaves of logs and records, at most */
#define TAR_WAIT 60

/*
 * In the order in which they get room: the reports, the files of the processes that the findings
 * name, and the rest. The directory may also hold files that are not ours.
 */
static void list_patterns(const char *directory, struct strlist *patterns)
{
    AUTO_FREE char *path = xasprintf("%s/" RUN_BUG_TEXT, directory);
    AUTO_STRLIST words = {0};
    AUTO_BYTES text = {0};

    strlist_split(patterns,
                  RUN_BUG_TEXT " run-scenario.json report.html " RUN_EVIDENCE
                               "/* verdict.json run.json faults*.jsonl*",
                  " ");
    if (files_read(path, 1 << 20, &text) && text.length)
        strlist_split(&words, text.data, " :,\n");
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i], *suffix = strstr(word, ".jsonl");

        if (!strncmp(word, "iodemo_", 7) && (suffix || (suffix = strstr(word, ".log"))))
            strlist_addf(patterns, "%.*s.[lj]*", (int)(suffix - word), word);
    }
    strlist_split(patterns,
                  "iodemo_*.log* iodemo_*.jsonl* injector_*.log* mismatch.* iodemo_*.core.gz", " ");
}

static void list_files(const char *directory, struct strlist *names)
{
    AUTO_STRLIST evidence = {0};

    files_list(names, "%s", directory);
    files_list(&evidence, "%s/" RUN_EVIDENCE, directory);
    for (size_t i = 0; i < evidence.count; i++)
        strlist_addf(names, RUN_EVIDENCE "/%s", evidence.items[i]);
}

/* NAN for what is no plain file. */
static double packed_size(const char *directory, const char *name)
{
    AUTO_FREE char *path = xasprintf("%s/%s", directory, name);
    struct stat status;

    if (lstat(path, &status) || !S_ISREG(status.st_mode))
        return NAN;
    return (double)status.st_size *
           (fnmatch("@(*.gz|mismatch.*)", name, FNM_EXTMATCH) ? TEXT_SHARE : 1);
}

static void choose(const char *directory, struct strlist *chosen, struct strlist *left_out)
{
    AUTO_STRLIST names = {0}, patterns = {0};
    double room = ROOM;

    list_files(directory, &names);
    list_patterns(directory, &patterns);
    for (size_t i = 0; i < patterns.count; i++) {
        for (char **name = names.items; name && *name; name++) {
            double size =
                fnmatch(patterns.items[i], *name, 0) ? NAN : packed_size(directory, *name);

            if (isnan(size))
                continue;
            strlist_add(size <= room ? chosen : left_out, *name);
            if (size <= room)
                room -= size;
            **name = '\0'; /* so that no later pattern takes it again */
        }
    }
}

static void note_left_out(const char *directory, const struct strlist *left_out)
{
    AUTO_FREE char *path = xasprintf("%s/" RUN_BUG_TEXT, directory);
    AUTO_FREE char *names = strlist_join(left_out, "\n  ");
    FILE *file = left_out->count ? fopen(path, "ae") : NULL;

    if (!file)
        return;
    fprintf(file, "\nToo large for the archive\n  %s\n", names);
    fclose(file);
}

bool archive_write(const char *directory, struct error *error)
{
    AUTO_FREE char *path = xasprintf("%s/" RUN_ARCHIVE, directory);
    AUTO_STRLIST argv = {0}, left_out = {0};

    strlist_split(&argv, "tar --create --gzip --transform=s,^,bug-report/,", " ");
    strlist_addf(&argv, "--file=%s", path);
    strlist_addf(&argv, "--directory=%s", directory);
    choose(directory, &argv, &left_out);
    note_left_out(directory, &left_out);

    struct child_spec spec = {
        .argv = argv.items, .err = STDERR_FILENO, .new_session = true, .orphan_signal = SIGKILL};
    pid_t pid = child_start(&spec, error);

    if (pid > 0 &&
        !waiting_for((struct awaited){.pid = pid, .name = "tar", .patience = TAR_WAIT}, error))
        return true;
    unlink(path);
    return false;
}
