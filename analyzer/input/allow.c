#include "analyzer/input/allow.h"

#include <ctype.h>
#include <sys/stat.h>

#include "common/base/files.h"
#include "common/options/config.h"

#define ALLOW_VERSION 1
#define ENTRIES_MAX 10000
#define DEFAULT_LIST "default"
#define AUTO_ALLOW_LIST __attribute__((cleanup(allow_free))) struct allow_list

struct loader {
    /* With no links in them. `shipped` is NULL if those lists are not installed. */
    const char *folder, *shipped;
    const char *today;
    struct strlist *files;
    struct strlist chain; /* the files that are being loaded, outermost first */
    size_t loads;
    struct error *error;
};

static bool is_inside(const char *folder, const char *path)
{
    size_t length = strlen(folder);

    return !strncmp(path, folder, length) && path[length] == '/';
}

/* The path of a list that is a file inside the folder, whatever dots and links the name has. */
static char *find_file(const char *folder, const char *name)
{
    AUTO_FREE char *wanted = xasprintf("%s/%s.json", folder, name), *path = realpath(wanted, NULL);
    struct stat status;

    if (path && is_inside(folder, path) && !stat(path, &status) && S_ISREG(status.st_mode))
        return xstrdup(path);
    return NULL;
}

/* refs/heads/team/x is team/x.json or team_x.json, as typed or else in lower case. */
static char *resolve(const char *folder, const char *branch)
{
    struct text text = text_of(branch);
    char *path = NULL;

    text_skip_blanks(&text);
    text_trim_end(&text);
    if (!text_skip(&text, "refs/heads/"))
        text_skip(&text, "refs/tags/");
    if (text_ends(text, ".json"))
        text.end -= strlen(".json");
    for (int spelling = 0; spelling < 4 && !path; spelling++) {
        AUTO_FREE char *name = xstrndup(text.at, text_length(text));

        for (char *c = name; *c; c++) {
            if (spelling & 1 && *c == '/')
                *c = '_';
            if (spelling & 2)
                *c = (char)tolower((unsigned char)*c);
        }
        path = find_file(folder, name);
    }
    return path;
}

static struct allow_entry *find_entry(const struct allow_list *list, const char *id)
{
    for (size_t i = 0; i < list->count; i++) {
        if (!strcmp(list->entries[i].id, id))
            return &list->entries[i];
    }
    return NULL;
}

static void append(struct allow_list *list, const struct allow_entry *entry)
{
    list->entries = xreallocarray(list->entries, list->count + 1, sizeof(*entry));
    list->entries[list->count++] = *entry;
}

/* Empties `from`. An entry that comes by two ways counts once. */
static bool merge(struct allow_list *into, struct allow_list *from, bool ids_may_repeat,
                  struct error *error)
{
    bool ok = true;

    for (size_t i = 0; i < from->count; i++) {
        struct allow_entry *entry = &from->entries[i];
        const struct allow_entry *twin = find_entry(into, entry->id);
        bool clash = twin && strcmp(twin->file, entry->file) != 0;

        if (clash && !ids_may_repeat && ok)
            ok = error_set(error,
                           "%s: entry \"%s\": duplicate id, also in %s; to replace that entry, "
                           "name it in \"remove\"",
                           twin->file, twin->id, entry->file);
        if (twin && !clash)
            allow_entry_free(entry);
        else
            append(into, entry);
    }
    from->count = 0;
    return ok;
}

static bool load_file(struct loader *loader, const char *path, struct allow_list *into);

/*
 * A list extends another of the user's folder, or else a shipped one; so its own name means the
 * shipped list. Shipped lists extend only each other.
 */
static char *resolve_parent(const struct loader *loader, const char *path, const char *name)
{
    if (loader->shipped && is_inside(loader->shipped, path) && !is_inside(loader->folder, path))
        return resolve(loader->shipped, name);

    AUTO_FREE char *own = resolve(loader->folder, name);
    AUTO_FREE char *shipped = loader->shipped ? resolve(loader->shipped, name) : NULL;

    if (shipped && (!own || !strcmp(own, path)))
        return xstrdup(shipped);
    return own ? xstrdup(own) : NULL;
}

static bool inherit(struct loader *loader, const char *path, const char *name,
                    struct allow_list *inherited)
{
    AUTO_FREE char *parent = resolve_parent(loader, path, name);

    if (!parent)
        return error_set(loader->error,
                         "%s: \"extends\": there is no list \"%s\" in %s, and none is shipped",
                         path, name, loader->folder);
    return load_file(loader, parent, inherited);
}

static bool remove_entry(struct allow_list *list, const char *path, const char *id,
                         struct error *error)
{
    for (size_t i = 0; i < list->count; i++) {
        struct allow_entry *entry = &list->entries[i];

        if (!strcmp(entry->id, id)) {
            allow_entry_free(entry);
            memmove(entry, entry + 1, (--list->count - i) * sizeof(*entry));
            return true;
        }
    }
    return error_set(error, "%s: \"remove\": it inherits no entry \"%s\"", path, id);
}

static bool add_entries(struct loader *loader, const char *path, json_t *entries,
                        struct allow_list *list)
{
    if (json_array_size(entries) > ENTRIES_MAX)
        return error_set(loader->error, "%s: more than the limit of %d entries", path, ENTRIES_MAX);
    FOR_EACH_ITEM(object, entries) {
        struct allow_entry entry;
        bool ok =
            allow_entry_parse(object, path, list->count, loader->today, &entry, loader->error);

        if (ok && find_entry(list, entry.id))
            ok = error_set(loader->error, "%s: entry \"%s\": duplicate id", path, entry.id);
        append(list, &entry);
        if (!ok)
            return false;
    }
    return true;
}

/* A list that extends this one may remove a cause, so only this one's own entries are held to it.
 */
static bool check_causes(const struct allow_list *list, const char *path, struct error *error)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct allow_entry *entry = &list->entries[i];

        for (size_t k = 0; k < entry->after.count && !strcmp(entry->file, path); k++) {
            const struct allow_entry *cause = find_entry(list, entry->after.items[k]);

            if (!cause || cause == entry)
                return error_set(error,
                                 "%s: entry \"%s\": \"after\": there is no other entry \"%s\"",
                                 path, entry->id, entry->after.items[k]);
        }
    }
    return true;
}

static bool load_object(struct loader *loader, const char *path, json_t *root,
                        struct allow_list *list)
{
    static const char *const keys[] = {"version", "description", "extends",
                                       "remove",  "entries",     NULL};
    struct error *error = loader->error;
    AUTO_STRLIST parents = {0}, removals = {0};
    AUTO_ALLOW_LIST inherited = {0};
    json_t *entries = NULL;
    const char *description;
    bool ok = config_check_keys(root, path, keys, error) &&
              config_check_version(root, path, ALLOW_VERSION, error) &&
              config_get_string(root, path, "description", &description, error) &&
              config_get(root, path, "entries", JSON_ARRAY, &entries, error) &&
              allow_get_names(root, path, "extends", &parents, error) &&
              allow_get_names(root, path, "remove", &removals, error);

    for (size_t i = 0; ok && i < parents.count; i++)
        ok = inherit(loader, path, parents.items[i], &inherited);
    for (size_t i = 0; ok && i < removals.count; i++)
        ok = remove_entry(&inherited, path, removals.items[i], error);
    return ok && add_entries(loader, path, entries, list) &&
           merge(list, &inherited, false, error) && check_causes(list, path, error);
}

/* Lists that extend each other may not share an id, but those of different branches may. */
static bool load_file(struct loader *loader, const char *path, struct allow_list *into)
{
    if (strlist_contains(&loader->chain, path)) {
        AUTO_FREE char *chain = strlist_join(&loader->chain, " -> ");

        return error_set(loader->error, "%s: \"extends\" makes a cycle: %s -> %s", path, chain,
                         path);
    }
    if (++loader->loads > 256)
        return error_set(loader->error, "%s: more than the limit of 256 lists are extended", path);
    if (!strlist_contains(loader->files, path))
        strlist_add(loader->files, path);

    json_auto_t *root = config_load(path, loader->error);
    AUTO_ALLOW_LIST own = {0};

    strlist_add(&loader->chain, path);
    if (!root || !load_object(loader, path, root, &own))
        return false;
    strlist_remove(&loader->chain, loader->chain.count - 1);
    return merge(into, &own, !loader->chain.count, loader->error);
}

static bool load_branch(struct loader *loader, const char *branch, struct allow_list *list,
                        struct strlist *notes)
{
    AUTO_FREE char *path = resolve(loader->folder, branch);

    if (!path) {
        strlist_addf(notes, "There is no allow-list for \"%.200s\", so the default was used.",
                     branch);
        path = resolve(loader->folder, DEFAULT_LIST);
    }
    if (!path)
        return error_set(loader->error, "%s has no list for \"%s\", and no " DEFAULT_LIST ".json",
                         loader->folder, branch);
    return load_file(loader, path, list);
}

bool allow_load(struct allow_list *list, const char *folder, const char *branches,
                const char *today, struct strlist *notes, struct error *error)
{
    AUTO_FREE char *installed = files_in_prefix("share/iodemo/allowlists");
    AUTO_FREE char *shipped = realpath(installed, NULL);
    const char *given = folder ? folder : installed;
    AUTO_FREE char *real = realpath(given, NULL);
    struct loader loader = {
        .folder = real, .shipped = shipped, .today = today, .files = &list->files, .error = error};
    AUTO_STRLIST names = {0};
    bool ok = true;

    if (!loader.folder)
        return error_set(error, "--allow-list-dir: %s: %s", given, strerror(errno));
    strlist_split(&names, branches, ",");
    if (!names.count)
        strlist_add(&names, DEFAULT_LIST);
    for (size_t i = 0; ok && i < names.count; i++)
        ok = load_branch(&loader, names.items[i], list, notes);
    strlist_free(&loader.chain);
    return ok;
}

void allow_free(struct allow_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        allow_entry_free(&list->entries[i]);
    free(list->entries);
    strlist_free(&list->files);
    *list = (struct allow_list){0};
}
