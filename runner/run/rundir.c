#include "runner/run/rundir.h"

#include <ctype.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <time.h>

#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/reserve.h"
#include "common/records/records.h"
#include "common/records/run_files.h"

#define LONGEST_SLUG 48
#define REPORTS_ROOM (4 << 20)

static int reserve = -1;

/* A name as part of a file's. */
struct slug {
    char text[LONGEST_SLUG + 1];
};

static struct slug slug_of(const char *name)
{
    struct slug slug = {0};
    size_t length = 0;

    for (; *name && length < LONGEST_SLUG; name++) {
        if (isalnum((unsigned char)*name))
            slug.text[length++] = *name;
        else if (length && slug.text[length - 1] != '-')
            slug.text[length++] = '-';
    }
    if (length && slug.text[length - 1] == '-')
        slug.text[--length] = 0;
    return length ? slug : (struct slug){"test"};
}

char *rundir_of_test(const char *top, size_t index, const char *name)
{
    return xasprintf("%s/%02zu-%s", top, index + 1, slug_of(name).text);
}

static bool refuse_earlier_run(const char *directory, const char *evidence, struct error *error)
{
    return error_set(error, "%s holds an earlier run (%s); give another --log-dir", directory,
                     evidence);
}

/* Other files may be there: an injector that was started by hand has its log beside ours. */
static bool is_unused(const char *path, struct error *error)
{
    AUTO_STRLIST names = {0};

    if (!files_list(&names, "%s", path))
        return error_set(error, "cannot read %s: %s", path, strerror(errno));
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        AUTO_FREE char *inner = xasprintf("%s/%s/" RUNDIR_MANIFEST, path, name);

        if (!fnmatch("@(" RUNDIR_MANIFEST "|verdict.json|iodemo_*_*.log*|iodemo_*_*.jsonl*)", name,
                     FNM_EXTMATCH) ||
            (!fnmatch("[0-9]*-*", name, 0) && !access(inner, F_OK)))
            return refuse_earlier_run(path, name, error);
    }
    return true;
}

char *rundir_create(const char *path, const char *name, bool must_be_unused, struct error *error)
{
    AUTO_FREE char *absolute = NULL;
    char stamp[32], fresh[128];
    const char *made = path ? path : fresh;
    bool ok;

    strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S", localtime(&(time_t){time(NULL)}));

    int length = sprintf(fresh, "runs/%s-%s", stamp, slug_of(name).text);

    for (int attempt = 2;
         !(ok = files_make_parents(made) && !mkdir(made, 0777)) && errno == EEXIST && !path;
         attempt++)
        sprintf(fresh + length, ".%d", attempt);
    if ((!ok && errno != EEXIST) || !(absolute = realpath(made, NULL)))
        error_format(error, "cannot create the log directory '%s': %s", made, strerror(errno));
    else if (!must_be_unused || is_unused(made, error))
        return xstrdup(absolute);
    return NULL;
}

bool rundir_claim(const char *directory, struct error *error)
{
    AUTO_FREE char *path = xasprintf("%s/" RUNDIR_MANIFEST, directory);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

    if (fd < 0 && errno == EEXIST)
        return refuse_earlier_run(directory, RUNDIR_MANIFEST, error);
    if (fd < 0)
        return error_set(error, "cannot write %s: %s", path, strerror(errno));
    close(fd);
    reserve = reserve_take(directory, REPORTS_ROOM);
    return true;
}

bool rundir_publish(const char *directory, const struct scenario *scenario, json_t *fields)
{
    AUTO_FREE char *path = xasprintf("%s/" RUN_PROGRESS, directory);
    json_auto_t *progress = json_pack("{si ss sf sf}", "v", RECORDS_VERSION, "name", scenario->name,
                                      "t", clock_wall(), "duration", scenario->duration);

    json_object_update_new(progress, fields);

    AUTO_FREE char *text = json_dumps(progress, JSON_INDENT(2) | JSON_REAL_PRECISION(15));

    return text && files_replace(path, text);
}

void rundir_make_room(size_t bytes)
{
    reserve_give(reserve, (off_t)bytes);
}

bool rundir_release(const char *directory)
{
    AUTO_FREE char *path = xasprintf("%s/" RUNDIR_MANIFEST, directory);
    struct stat status;

    /* A child that has outlived the supervisor may hold the file open too. */
    reserve_give(reserve, REPORTS_ROOM);
    close(reserve);
    reserve = -1;
    if (stat(path, &status) || status.st_size)
        return false;
    unlink(path);
    return true;
}
