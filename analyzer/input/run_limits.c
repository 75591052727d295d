#include "analyzer/input/run_limits.h"

#include "analyzer/input/manifest.h"
#include "common/records/limits.h"

/* Where a path lies if it was moved along with the run, whose scenario was at `old`. */
static char *moved_along(const char *path, const char *old, const char *folder)
{
    AUTO_STRLIST parts = {0};
    size_t shared = 0;

    for (size_t i = 0; path[i] && path[i] == old[i]; i++) {
        if (path[i] == '/')
            shared = i + 1;
    }
    strlist_add(&parts, folder);
    for (const char *at = old + shared; (at = strchr(at, '/')); at++)
        strlist_add(&parts, "..");
    strlist_add(&parts, path + shared);
    return strlist_join(&parts, "/");
}

/* Corrects the path under a key. If it is nowhere, returns it and removes the key. */
static char *find_path(json_t *object, const char *key, const struct manifest *manifest,
                       const char *folder)
{
    const char *path = field_text(object, key);

    if (!*path || !access(path, F_OK))
        return NULL;

    AUTO_FREE char *moved =
        moved_along(path, text_of_json(json_array_get(manifest->command, 1)), folder);

    if (!access(moved, F_OK)) {
        json_object_set_new(object, key, json_string_nocheck(moved));
        return NULL;
    }

    char *lost = xstrdup(path);

    json_object_del(object, key);
    return lost;
}

static bool read_limits(struct run_limits *limits, const struct manifest *manifest,
                        const char *folder, struct given_flags given, struct error *error)
{
    AUTO_FREE char *where = xasprintf("%s/run.json: scenario: analyzer", folder);
    json_t *scenario = json_object_get(manifest->json, "scenario");
    json_t *object = json_object_get(scenario, "analyzer");

    if (!json_is_object(scenario))
        return true;
    if (given.branches)
        json_object_del(object, "allow_list");
    if (!given.lists && !json_is_false(json_object_get(object, "allow_list")))
        limits->lost_lists = find_path(object, "allow_list_dir", manifest, folder);
    if (!given.baseline)
        limits->lost_baseline = find_path(object, "baseline", manifest, folder);
    return limits_to_flags(object, where, manifest->duration, &limits->flags, error);
}

bool run_limits_load(struct run_limits *limits, const char *folder, struct given_flags given,
                     struct error *error)
{
    struct manifest manifest;

    *limits = (struct run_limits){0};
    manifest_load(&manifest, folder);

    bool ok = read_limits(limits, &manifest, folder, given, error);

    manifest_free(&manifest);
    return ok;
}

void run_limits_free(struct run_limits *limits)
{
    strlist_free(&limits->flags);
    free(limits->lost_lists);
    free(limits->lost_baseline);
}
