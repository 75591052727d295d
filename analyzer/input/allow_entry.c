#include "analyzer/input/allow_entry.h"

#include <time.h>

#include "analyzer/input/line.h"
#include "common/options/config.h"
#include "common/options/words.h"

#define VERSION_PART_MAX 0xffff

const char *const when_names[] = {
    [WHEN_ALWAYS] = "always",     [WHEN_FAULT] = "fault", [WHEN_STARTUP] = "startup",
    [WHEN_SHUTDOWN] = "shutdown", [WHEN_CHURN] = "churn", NULL};

uint64_t version_parse(struct text text, unsigned fill)
{
    uint64_t version = 1, part;
    bool more = true;

    text_skip_blanks(&text);
    text_skip(&text, "v");
    for (int i = 0; i < 3; i++) {
        if (!more || (i && text_skip(&text, "x")))
            part = fill;
        else if (!text_count(&text, &part) || part > VERSION_PART_MAX)
            return 0;
        version = version << 16 | part;
        more = more && text_skip(&text, ".");
    }
    return version;
}

static bool require_text(json_t *object, const char *where, const char *key, const char **text,
                         struct error *error)
{
    if (!config_require(object, where, key, error) ||
        !config_get_string(object, where, key, text, error))
        return false;
    return (*text)[strspn(*text, BLANKS)] || error_set(error, "%s: \"%s\" is empty", where, key);
}

bool allow_get_names(json_t *object, const char *where, const char *key, struct strlist *names,
                     struct error *error)
{
    json_auto_t *items = config_items(object, key);

    FOR_EACH_ITEM(name, items) {
        if (!json_is_string(name))
            return error_set(error, "%s: \"%s\": must be a string or an array of strings", where,
                             key);
        strlist_add(names, json_string_value(name));
    }
    return true;
}

/* "printed_by" is for readers, and for the test of the shipped lists. */
static bool get_example(json_t *object, const char *where, struct strlist *examples,
                        struct error *error)
{
    const char *example, *printed_by;

    if (!require_text(object, where, "example", &example, error) ||
        !config_get_string(object, where, "printed_by", &printed_by, error))
        return false;
    strlist_add(examples, example);
    return true;
}

static bool get_more_examples(json_t *object, const char *where, struct strlist *examples,
                              struct error *error)
{
    static const char *const keys[] = {"example", "printed_by", NULL};
    struct config_label label = config_label(where, "more_examples");
    json_auto_t *items = config_items(object, "more_examples");

    FOR_EACH_ITEM(item, items) {
        if (!config_check_keys(item, label.text, keys, error) ||
            !get_example(item, label.text, examples, error))
            return false;
    }
    return true;
}

static bool get_when(json_t *object, const char *where, unsigned *when, struct error *error)
{
    json_auto_t *words = config_items(object, "when");

    if (!config_given(object, "when"))
        return true;
    *when = 0;
    for (size_t i = 0; i < json_array_size(words) || !*when; i++) {
        int index;

        if (!words_choose(when_names, text_of_json(json_array_get(words, i)), &index, error))
            return error_set(error, "%s: \"when\": %s", where, error->text);
        *when |= WHEN_BIT(index);
    }
    return true;
}

static bool get_version(json_t *object, const char *where, const char *key, unsigned fill,
                        uint64_t *version, struct error *error)
{
    const char *text = NULL;

    if (!config_get_string(object, where, key, &text, error))
        return false;
    if (text &&
        (!(*version = version_parse(text_of(text), fill)) || text[strspn(text, "0123456789.vx ")]))
        return error_set(error, "%s: \"%s\": '%s' is not a version such as 1.18 or 1.18.1", where,
                         key, text);
    return true;
}

static bool check_expiry(struct allow_entry *entry, const char *where, const char *today,
                         struct error *error)
{
    struct tm date = {0};
    char normal[32];

    if (!entry->expires)
        return true;

    const char *rest = strptime(entry->expires, " %Y-%m-%d ", &date);
    int day = date.tm_mday;

    timegm(&date);
    if (!rest || *rest || date.tm_mday != day || date.tm_year < 70)
        return error_set(error, "%s: \"expires\": '%s' is not a date such as 2027-03-31", where,
                         entry->expires);
    strftime(normal, sizeof(normal), "%Y-%m-%d", &date);
    entry->expired = strcmp(normal, today) < 0;
    return true;
}

/* Unrelated lines of each kind. A pattern that matches them all tells no line from another. */
static bool matches_everything(const struct allow_entry *entry, struct matcher *matcher)
{
    static const char *const probes[] = {
        "[node1:4242 :0]  probe.c:17   UCX  ERROR the quick brown fox jumps over 9 lazy dogs",
        "[DEMO] WARN: pack my box with 5 dozen liquor jugs",
        "[UCX-connection 0x5f: #3 192.0.2.9:7] sphinx of black quartz, judge my vow",
    };

    for (size_t i = 0; i < ARRAY_SIZE(probes); i++) {
        if (regex_search(entry->code, text_of(probes[i]), matcher) != MATCH_YES)
            return false;
    }
    return true;
}

static bool check_example(const struct allow_entry *entry, const char *where, const char *example,
                          struct matcher *matcher, struct error *error)
{
    struct text text = text_of(example);
    struct log_line line;

    text_trim_end(&text);
    line_parse(&text, &line);

    enum match match = regex_search(entry->code, line.body, matcher);

    if (match == MATCH_GAVE_UP)
        return error_set(error, "%s: the pattern backtracks too much; avoid nested repeats", where);
    if (match == MATCH_NO)
        return error_set(error, "%s: the pattern does not match the example '%.200s'", where,
                         example);
    return true;
}

static bool check_pattern(struct allow_entry *entry, const char *where, struct error *error)
{
    struct matcher matcher;
    bool ok = true;

    entry->code = regex_compile(entry->pattern, error);
    if (!entry->code)
        return error_set(error, "%s: \"pattern\": %s", where, error->text);
    matcher_init(&matcher);
    if (matches_everything(entry, &matcher))
        ok = error_set(error, "%s: the pattern matches every line; make it specific", where);
    for (size_t i = 0; ok && i < entry->examples.count; i++)
        ok = check_example(entry, where, entry->examples.items[i], &matcher, error);
    matcher_free(&matcher);
    return ok;
}

bool allow_entry_parse(json_t *object, const char *file, size_t index, const char *today,
                       struct allow_entry *entry, struct error *error)
{
    static const char *const keys[] = {"id",      "pattern",    "reason",        "example",
                                       "role",    "when",       "grace",         "min_ucx",
                                       "max_ucx", "issue",      "max_count",     "expires",
                                       "after",   "printed_by", "more_examples", NULL};
    static const char *const roles[] = {"client", "server", "any", NULL};
    const char *id = field_text(object, "id");
    char where[512];
    int role = name_index(roles, "any");

    *entry = (struct allow_entry){.json = json_incref(object),
                                  .file = xstrdup(file),
                                  .when = WHEN_BIT(WHEN_ALWAYS),
                                  .grace = NAN,
                                  .max_version = UINT64_MAX,
                                  .max_count = UINT64_MAX};
    if (*id)
        snprintf(where, sizeof(where), "%s: entry \"%s\"", file, id);
    else
        snprintf(where, sizeof(where), "%s: entries[%zu]", file, index);
    if (!config_check_keys(object, where, keys, error) ||
        !require_text(object, where, "id", &entry->id, error) ||
        !require_text(object, where, "pattern", &entry->pattern, error) ||
        !require_text(object, where, "reason", &entry->reason, error) ||
        !get_example(object, where, &entry->examples, error) ||
        !get_more_examples(object, where, &entry->examples, error) ||
        !allow_get_names(object, where, "after", &entry->after, error) ||
        !config_get_string(object, where, "issue", &entry->issue, error) ||
        !config_get_string(object, where, "expires", &entry->expires, error) ||
        !config_get_choice(object, where, "role", roles, &role, error) ||
        !get_when(object, where, &entry->when, error) ||
        !config_get_time(object, where, "grace", &entry->grace, error) ||
        !get_version(object, where, "min_ucx", 0, &entry->min_version, error) ||
        !get_version(object, where, "max_ucx", VERSION_PART_MAX, &entry->max_version, error) ||
        !config_get_count(object, where, "max_count", &entry->max_count, error))
        return false;
    entry->role = name_index(role_names, roles[role]);
    if (entry->min_version > entry->max_version)
        return error_set(error, "%s: \"min_ucx\" is above \"max_ucx\"", where);
    return check_expiry(entry, where, today, error) && check_pattern(entry, where, error);
}

void allow_entry_free(struct allow_entry *entry)
{
    json_decref(entry->json);
    free(entry->file);
    strlist_free(&entry->examples);
    strlist_free(&entry->after);
    pcre2_code_free(entry->code);
}
