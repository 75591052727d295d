#include "analyzer/report/attachments.h"

#include "common/base/files.h"
#include "common/records/run_files.h"

#define LONGEST_SHOWN (256 << 10)

json_t *attachments_list(const struct run *run)
{
    AUTO_STRLIST names = {0}, paths = {0};

    if (run->settings->dir)
        files_list(&names, "%s/" RUN_EVIDENCE, run->settings->dir);
    for (size_t i = 0; i < names.count; i++)
        strlist_addf(&paths, RUN_EVIDENCE "/%s", names.items[i]);
    return paths.count ? texts_to_json(paths.items) : NULL;
}

json_t *attachments_text(const struct run *run, const char *path)
{
    AUTO_FREE char *whole = xasprintf("%s/%s", run->settings->dir, path);
    AUTO_BYTES text = {0};

    return files_read(whole, LONGEST_SHOWN, &text) && text.length ? text_to_json(text.data) : NULL;
}

json_t *attachments_backtrace(const struct run *run, const char *log)
{
    AUTO_STRLIST lines = {0};

    for (size_t i = 0; i < run->count && run->settings->dir; i++) {
        if (run->processes[i].name != log)
            continue;

        AUTO_FREE char *path =
            xasprintf(RUN_EVIDENCE "/%s" RUN_CRASH_SUFFIX, run->processes[i].files->stem);
        json_auto_t *text = attachments_text(run, path);

        strlist_split(&lines, text_of_json(text), "\n");
    }
    return lines.count ? texts_to_json(lines.items) : NULL;
}
