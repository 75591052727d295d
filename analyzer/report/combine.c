#include "analyzer/report/verdict.h"

json_t *verdict_load(const char *path, struct error *error)
{
    json_t *verdict = stored_json_load(path, error);

    if (verdict && (!*field_text(verdict, "verdict") || json_object_get(verdict, "tests"))) {
        error_format(error, "it is not the verdict.json of one test");
        json_decref(verdict);
        return NULL;
    }
    return verdict;
}

static json_t *missing_verdict(const char *directory, const char *why)
{
    AUTO_FREE char *reason = xasprintf("there is no verdict: %s/verdict.json: %s", directory, why);
    json_t *verdict = json_pack("{si}", "v", VERDICT_VERSION);

    field_set_text(verdict, "name", directory);
    verdict_set(verdict, EXIT_INCONCLUSIVE);
    field_set_text(verdict, "reason", reason);
    json_object_set_new(verdict, "findings",
                        json_pack("[{ss ss so si}]", "check", checks[CHECK_RIG].name, "outcome",
                                  "inconclusive", "message", text_to_json(reason), "count", 1));
    return verdict;
}

/* The way from one directory to another, or NULL if either is not there. */
static char *relative_path(const char *from_directory, const char *to_directory)
{
    AUTO_FREE char *from = realpath(from_directory, NULL), *to = realpath(to_directory, NULL);
    AUTO_STRLIST from_parts = {0}, to_parts = {0}, parts = {0};
    size_t shared = 0;

    if (!from || !to)
        return NULL;
    strlist_split(&from_parts, from, "/");
    strlist_split(&to_parts, to, "/");
    while (shared < from_parts.count && shared < to_parts.count &&
           !strcmp(from_parts.items[shared], to_parts.items[shared]))
        shared++;
    strlist_add(&parts, ".");
    for (size_t i = shared; i < from_parts.count; i++)
        strlist_add(&parts, "..");
    for (size_t i = shared; i < to_parts.count; i++)
        strlist_add(&parts, to_parts.items[i]);
    return strlist_join(&parts, "/");
}

static json_t *load_test(const char *directory, const char *out)
{
    AUTO_FREE char *path = xasprintf("%s/verdict.json", directory);
    AUTO_FREE char *way = out ? relative_path(out, directory) : NULL;
    struct error error;
    json_t *test = verdict_load(path, &error);

    if (test && way && !strcmp(way, "."))
        die(EXIT_USAGE, "--out: %s holds a test's own verdict; name another directory", out);
    if (!test)
        test = missing_verdict(directory, error.text);
    field_set_text(test, "directory", way ? way : directory);
    return test;
}

json_t *verdict_combine(const struct strlist *directories, const char *out)
{
    json_t *verdict = json_pack("{si ss}", "v", VERDICT_VERSION, "version", IODEMO_VERSION);
    json_t *tests = json_array();
    size_t counts[EXIT_INCONCLUSIVE + 1] = {0};

    for (size_t i = 0; i < directories->count; i++) {
        json_t *test = load_test(directories->items[i], out);

        counts[verdict_exit(test)]++;
        json_array_append_new(tests, test);
    }

    AUTO_FREE char *reason =
        xasprintf("%zu passed, %zu failed, %zu inconclusive", counts[EXIT_PASS], counts[EXIT_FAIL],
                  counts[EXIT_INCONCLUSIVE]);

    if (counts[EXIT_FAIL])
        verdict_set(verdict, EXIT_FAIL);
    else
        verdict_set(verdict, counts[EXIT_INCONCLUSIVE] ? EXIT_INCONCLUSIVE : EXIT_PASS);
    field_set_text(verdict, "reason", reason);
    json_object_set_new(verdict, "tests", tests);
    return verdict;
}
