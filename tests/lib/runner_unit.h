/* Builds scenarios and plans for io_run's unit tests, from JSON in which ' stands for ". */
#pragma once

#include <stdlib.h>

#include "runner/plan/plan.h"
#include "tests/lib/unit.h"

struct fixture {
    struct scenario scenario;
    struct plan plan;
    struct error error;
};

static inline json_t *json_of(const char *text)
{
    char *copy = xstrdup(text);

    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';

    json_t *json = json_loads(copy, 0, NULL);

    free(copy);
    assert_non_null(json);
    return json;
}

static inline bool fixture_try(struct fixture *fixture, const char *text, char *const environment[])
{
    const struct surroundings surroundings = {.name = "s",
                                              .directory = "/cwd",
                                              .prefix = "/opt/io",
                                              .environment = environment,
                                              .seed = 7};
    json_t *json = json_of(text);

    *fixture = (struct fixture){0};

    bool ok = scenario_parse(&fixture->scenario, json, "s.json", &surroundings, &fixture->error) &&
              plan_make(&fixture->plan, &fixture->scenario, &fixture->error);

    json_decref(json);
    return ok;
}

static inline void fixture_make(struct fixture *fixture, const char *text)
{
    if (!fixture_try(fixture, text, NULL))
        fail_msg("%s", fixture->error.text);
}

static inline void fixture_free(struct fixture *fixture)
{
    plan_free(&fixture->plan);
    scenario_free(&fixture->scenario);
}

/* Compares the items, joined by |, and empties the list. */
static inline void assert_items(struct strlist *list, const char *expected)
{
    char *text = strlist_join(list, "|");

    assert_string_equal(text, expected);
    free(text);
    strlist_free(list);
}
