#include "common/schedule/schedule.h"

#include <limits.h>

#include "common/options/config.h"
#include "common/options/units.h"
#include "common/options/words.h"
#include "common/records/fields.h"

#define LEAST_PERIOD 0.001
#define LEAST_PERCENT 0.0001

const char *const fault_direction_names[] = {
    [DIRECTION_BOTH] = "both", [DIRECTION_IN] = "in", [DIRECTION_OUT] = "out", NULL};

static const char *const step_keys[] = {"kind",
                                        "expect",
                                        "interfaces",
                                        "mode",
                                        "downtime",
                                        "uptime",
                                        "cycles",
                                        "probe",
                                        "confirm_timeout",
                                        "restore_timeout",
                                        "down",
                                        "up",
                                        "timeout",
                                        "direction",
                                        "percent",
                                        "packets",
                                        "pid",
                                        "host",
                                        "process",
                                        "wait_for_recovery",
                                        NULL};

#define IS_ONE_OF(key, ...) (words_find((const char *const[]){__VA_ARGS__, NULL}, key) >= 0)

static bool goes_with(const char *key, enum fault_kind kind)
{
    if (IS_ONE_OF(key, "interfaces", "mode", "probe"))
        return fault_kinds[kind].reach == REACH_INTERFACE;
    if (IS_ONE_OF(key, "process"))
        return fault_kinds[kind].reach == REACH_PROCESS;
    if (IS_ONE_OF(key, "confirm_timeout", "restore_timeout"))
        return !fault_kinds[kind].by_runner;
    return IS_ONE_OF(key, "kind", "expect", "downtime", "uptime", "cycles", "host",
                     "wait_for_recovery") ||
           fault_kind_takes(kind, key);
}

static bool parse_range(json_t *value, bool may_be_endless, struct time_range *range,
                        struct error *error)
{
    bool pair = json_is_array(value);

    if (pair && json_array_size(value) != 2)
        return error_set(error, "a range is [min, max]");
    if (!config_time(pair ? json_array_get(value, 0) : value, &range->min, error) ||
        !config_time(pair ? json_array_get(value, 1) : value, &range->max, error))
        return false;
    if (range->min > range->max)
        return error_set(error, "a range is [min, max], the smaller first");
    if (range->max > SCHEDULE_MAX_SECONDS && !(may_be_endless && isinf(range->min)))
        return error_set(error, "above the limit of %.0f s", SCHEDULE_MAX_SECONDS);
    return true;
}

static bool get_range(json_t *object, const char *where, const char *key, bool may_be_endless,
                      struct time_range *range, struct error *error)
{
    json_t *value = config_given(object, key);

    return !value || parse_range(value, may_be_endless, range, error) ||
           config_refuse(error, where, key, "%s", error->text);
}

static bool get_timeout(json_t *object, const char *where, const char *key, double *seconds,
                        struct error *error)
{
    if (!config_get_time(object, where, key, seconds, error))
        return false;
    if (config_given(object, key) && (*seconds <= 0 || *seconds > SCHEDULE_MAX_SECONDS))
        return config_refuse(error, where, key, "must be above 0 and at most %.0f s",
                             SCHEDULE_MAX_SECONDS);
    return true;
}

bool schedule_get_interfaces(json_t *object, const char *where, struct strlist *interfaces,
                             struct error *error)
{
    json_auto_t *items = config_items(object, "interfaces");

    if (!config_given(object, "interfaces"))
        return true;
    FOR_EACH_ITEM(item, items) {
        if (!json_is_string(item))
            return config_refuse(error, where, "interfaces", "must be names, as in [\"eth0\"]");
        strlist_split(interfaces, json_string_value(item), ", \t\r\n");
        if (interfaces->count > SCHEDULE_MAX_INTERFACES)
            return config_refuse(error, where, "interfaces", "more than the limit of %d",
                                 SCHEDULE_MAX_INTERFACES);
    }
    if (!interfaces->count)
        return config_refuse(error, where, "interfaces", "names no interface");
    for (size_t i = 1; i < interfaces->count; i++) {
        if (strlist_contains(&(struct strlist){.items = interfaces->items, .count = i},
                             interfaces->items[i]))
            return config_refuse(error, where, "interfaces", "names %s twice",
                                 interfaces->items[i]);
    }
    return true;
}

bool schedule_get_pid(json_t *object, const char *where, pid_t *pid, struct error *error)
{
    uint64_t number = 0;

    if (!config_given(object, "pid"))
        return true;
    if (!config_get_count(object, where, "pid", &number, error))
        return false;
    if (number < 2 || number > INT_MAX)
        return config_refuse(error, where, "pid", "must be a process id above 1");
    *pid = (pid_t)number;
    return true;
}

static bool get_argv(json_t *object, const char *where, const char *key, struct strlist *argv,
                     struct error *error)
{
    if (!config_require(object, where, key, error))
        return false;
    field_texts(object, key, argv);
    if (!argv->count || argv->count != json_array_size(config_given(object, key)) ||
        !*argv->items[0])
        return config_refuse(error, where, key,
                             "must be a program and its arguments, each in quotes, as in "
                             "[\"switch-port\", \"{interface}\", \"%s\"]",
                             key);
    return true;
}

static bool parse_kind(json_t *item, const char *where, enum schedule_dialect dialect,
                       enum fault_kind *kind, struct error *error)
{
    const char *names[FAULT_SCHEDULED_KINDS + 1] = {0};
    int index = FAULT_LINK;

    for (int i = 0; i < FAULT_SCHEDULED_KINDS; i++)
        names[i] = fault_kinds[i].name;
    if (!config_check_keys(item, where, step_keys, error) ||
        !config_get_choice(item, where, "kind", names, &index, error))
        return false;
    if (fault_kinds[index].by_runner && dialect != SCHEDULE_SCENARIO)
        return error_set(error, "%s%sonly io_run can kill and restart a process; use a scenario",
                         where, *where ? ": " : "");
    for (unsigned i = 0; step_keys[i]; i++) {
        if (!config_given(item, step_keys[i]))
            continue;
        if (IS_ONE_OF(step_keys[i], "host", "process", "wait_for_recovery") &&
            dialect != SCHEDULE_SCENARIO)
            return error_set(error, "%s: only io_run understands \"%s\"; use a scenario", where,
                             step_keys[i]);
        if (!goes_with(step_keys[i], index))
            return error_set(error, "%s does not go with the kind \"%s\"",
                             config_label(where, step_keys[i]).text, names[index]);
    }
    *kind = index;
    return true;
}

static bool parse_times(json_t *item, const char *where, struct schedule_step *step,
                        struct error *error)
{
    step->downtime = (struct time_range){5, 5};
    step->uptime = (struct time_range){20, 20};
    step->cycles = 1;
    if (!get_range(item, where, "downtime", true, &step->downtime, error) ||
        !get_range(item, where, "uptime", false, &step->uptime, error) ||
        !config_get_count(item, where, "cycles", &step->cycles, error) ||
        !get_timeout(item, where, "confirm_timeout", &step->confirm_timeout, error) ||
        !get_timeout(item, where, "restore_timeout", &step->restore_timeout, error) ||
        !config_get_bool(item, where, "wait_for_recovery", &step->wait_for_recovery, error))
        return false;
    if (step->downtime.min + step->uptime.min < LEAST_PERIOD)
        return error_set(error, "%s and \"uptime\" must add up to at least 1 ms",
                         config_label(where, "downtime").text);
    return true;
}

static bool parse_targets(json_t *item, const char *where, enum schedule_dialect dialect,
                          struct schedule_step *step, struct error *error)
{
    static const char *const modes[] = {"together", "in_turn", NULL};
    int mode = 0;

    if (!schedule_get_interfaces(item, where, &step->interfaces, error) ||
        !config_get_choice(item, where, "mode", modes, &mode, error) ||
        !config_get_string(item, where, "probe", &step->probe, error) ||
        !config_get_string(item, where, "host", &step->host, error) ||
        !config_get_string(item, where, "process", &step->process, error) ||
        !schedule_get_pid(item, where, &step->pid, error))
        return false;
    step->in_turn = mode;
    if (fault_kinds[step->kind].reach == REACH_INTERFACE)
        return dialect == SCHEDULE_SCENARIO || config_require(item, where, "interfaces", error);
    if (step->pid && step->process)
        return error_set(error, "%s: has both \"pid\" and \"process\"; keep one", where);
    return step->pid || dialect == SCHEDULE_DRIVEN ||
           config_require(item, where, dialect == SCHEDULE_SCENARIO ? "process" : "pid", error);
}

static bool parse_filter(json_t *item, const char *where, struct schedule_step *step,
                         struct error *error)
{
    int direction = DIRECTION_BOTH;

    step->percent = 100;
    step->packets = 1;
    if (!config_get_choice(item, where, "direction", fault_direction_names, &direction, error) ||
        !config_get_number(item, where, "percent", &step->percent, error) ||
        !config_get_count(item, where, "packets", &step->packets, error))
        return false;
    step->direction = direction;
    if (step->percent < LEAST_PERCENT || step->percent > 100)
        return config_refuse(error, where, "percent", "must be from %g to 100", LEAST_PERCENT);
    if (!step->packets || (step->packets > INT_MAX && step->packets != UNITS_ENDLESS))
        return config_refuse(error, where, "packets", "must be from 1 to %d, or \"inf\"", INT_MAX);
    return true;
}

static bool parse_commands(json_t *item, const char *where, struct schedule_step *step,
                           struct error *error)
{
    step->timeout = 30;
    return get_argv(item, where, "down", &step->down, error) &&
           get_argv(item, where, "up", &step->up, error) &&
           get_timeout(item, where, "timeout", &step->timeout, error);
}

static bool parse_expect(json_t *item, const char *where, struct schedule_step *step,
                         struct error *error)
{
    bool slight = step->kind == FAULT_LOSS && step->percent <= SLIGHT_LOSS_PERCENT;
    int expect = slight ? EXPECT_SLOWDOWN : (int)fault_kinds[step->kind].expect;

    if (!config_get_choice(item, where, "expect", fault_expect_names, &expect, error))
        return false;
    if (step->kind == FAULT_KILL && expect != EXPECT_OUTAGE)
        return config_refuse(error, where, "expect", "a kill is always an outage");
    step->expect = expect;
    return true;
}

static bool parse_step(json_t *item, const char *where, enum schedule_dialect dialect,
                       struct schedule_step *step, struct error *error)
{
    step->json = item;
    if (!parse_kind(item, where, dialect, &step->kind, error))
        return false;

    const char *required = fault_kinds[step->kind].required_key;

    return parse_times(item, where, step, error) &&
           parse_targets(item, where, dialect, step, error) &&
           (!required || config_require(item, where, required, error)) &&
           (!fault_kind_takes(step->kind, "down") || parse_commands(item, where, step, error)) &&
           (!fault_kind_takes(step->kind, "direction") || parse_filter(item, where, step, error)) &&
           parse_expect(item, where, step, error);
}

static bool never_ends(const struct schedule_step *step)
{
    return step->cycles == UNITS_ENDLESS || (step->cycles && isinf(step->downtime.min));
}

static bool parse_steps(json_t *list, const char *where, enum schedule_dialect dialect,
                        struct schedule *schedule, struct error *error)
{
    size_t count = json_array_size(list);

    if (!count && dialect != SCHEDULE_SCENARIO)
        return error_set(error, "%s: \"faults\" must list at least one fault", where);
    if (count > SCHEDULE_MAX_STEPS)
        return error_set(error, "%s: \"faults\": more than the limit of %d", where,
                         SCHEDULE_MAX_STEPS);
    schedule->steps = xcalloc(count, sizeof(*schedule->steps));
    schedule->count = count;
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *place =
            *where ? xasprintf("%s: faults[%zu]", where, i) : xstrdup(CONFIG_FLAGS);

        if (!parse_step(json_array_get(list, i), place, dialect, &schedule->steps[i], error))
            return false;
        if (never_ends(&schedule->steps[i]) && (schedule->random_order ? count > 1 : i + 1 < count))
            return error_set(error, "%s: never ends, so it must come last, in listed order", place);
    }
    return true;
}

bool schedule_parse(json_t *object, const char *where, enum schedule_dialect dialect,
                    struct schedule *schedule, struct error *error)
{
    static const char *const keys[] = {"version", "seed", "initial_delay", "cycles", "order",
                                       "faults",  NULL};
    static const char *const orders[] = {"listed", "random", NULL};
    struct schedule parsed = {.initial_delay = {10, 10}, .cycles = 1};
    json_t *list = NULL;
    int order = 0;

    /* The version comes first too: a later format may have keys that this one lacks. */
    if (!config_check_version(object, where, SCHEDULE_VERSION, error) ||
        !config_check_keys(object, where, keys, error) ||
        !config_check_version(object, where, SCHEDULE_VERSION, error) ||
        !config_get_count(object, where, "seed", &parsed.seed, error) ||
        !get_range(object, where, "initial_delay", false, &parsed.initial_delay, error) ||
        !config_get_count(object, where, "cycles", &parsed.cycles, error) ||
        !config_get_choice(object, where, "order", orders, &order, error) ||
        !config_get(object, where, "faults", JSON_ARRAY, &list, error))
        return false;
    if (parsed.seed > INT64_MAX)
        return error_set(error, "%s: \"seed\": must be below 2^63", where);
    parsed.has_seed = config_given(object, "seed");
    parsed.random_order = order;
    if (!parse_steps(list, where, dialect, &parsed, error)) {
        schedule_free(&parsed);
        return false;
    }
    parsed.json = json_incref(object);
    *schedule = parsed;
    return true;
}

void schedule_free(struct schedule *schedule)
{
    for (size_t i = 0; i < schedule->count; i++) {
        strlist_free(&schedule->steps[i].interfaces);
        strlist_free(&schedule->steps[i].down);
        strlist_free(&schedule->steps[i].up);
    }
    free(schedule->steps);
    json_decref(schedule->json);
    *schedule = (struct schedule){0};
}
