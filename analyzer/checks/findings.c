#include "analyzer/checks/findings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "analyzer/input/text_scan.h"

#define OTHER_SHAPES 0

const char *check_name(enum check check)
{
    static const char *const names[] = {
        [CHECK_CORRUPTION] = "corruption",
        [CHECK_CRASH] = "crash",
        [CHECK_LOG] = "bad-log",
        [CHECK_NO_TRAFFIC] = "no-traffic",
        [CHECK_DEVICE] = "dead-device",
        [CHECK_STUCK_CLOSE] = "stuck-close",
        [CHECK_EARLY_END] = "early-end",
        [CHECK_STALL] = "stall",
        [CHECK_LOG_STOPS] = "log-stops",
        [CHECK_RECOVERY] = "recovery",
        [CHECK_ERROR] = "error",
        [CHECK_GROWTH] = "growth",
        [CHECK_THROUGHPUT] = "throughput",
        [CHECK_DETECTION] = "detection",
        [CHECK_TIMEOUT] = "timeout",
        [CHECK_LEAK] = "leak",
        [CHECK_WARNING] = "warning",
        [CHECK_CONNECTION] = "connection",
        [CHECK_MAX_COUNT] = "max-count",
        [CHECK_EXIT] = "exit",
        [CHECK_BASELINE] = "baseline",
        [CHECK_RIG] = "rig",
        [CHECK_INJECTOR] = "injector",
        [CHECK_CUT_SHORT] = "cut-short",
        [CHECK_MISSED] = "missed",
        [CHECK_UNMEASURED] = "unmeasured",
        [CHECK_NONE] = "none",
    };

    return names[check];
}

static struct finding *find_group(struct findings *list, enum check check, uint64_t shape)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].shape == shape && list->items[i].check == check)
            return &list->items[i];
    }
    if (list->count >= FINDINGS_MAX && shape != OTHER_SHAPES)
        return find_group(list, check, OTHER_SHAPES);
    list->items = xreallocarray(list->items, list->count + 1, sizeof(*list->items));
    list->items[list->count] = (struct finding){check, shape};
    return &list->items[list->count++];
}

static void forget_description(struct finding *finding)
{
    free(finding->message);
    free(finding->example);
    strlist_free(&finding->detail);
    finding->message = finding->example = NULL;
}

struct finding *findings_count(struct findings *list, enum check check, uint64_t shape,
                               struct place place)
{
    struct finding *group = find_group(list, check, shape);

    if (!group->count || place.file != group->place.file)
        group->files++;
    if (group->count++ && !(place.time < group->place.time))
        return NULL;
    forget_description(group);
    group->place = place;
    if (group->shape == OTHER_SHAPES)
        strlist_add(&group->detail, "There are too many shapes to list; this counts the rest.");
    return group;
}

void findings_add(struct findings *list, enum check check, struct place place, const char *format,
                  ...)
{
    struct finding *first = findings_count(list, check, text_hash(text_of(format)), place);
    char message[1024];
    va_list args;

    if (!first)
        return;
    va_start(args, format);
    vsnprintf(message, sizeof(message), format, args);
    va_end(args);
    first->message = xstrdup(message);
}

void findings_add_text(struct findings *list, enum check check, struct place place,
                       const char *prefix, const char *text)
{
    char *message = xasprintf("%s%.1000s", prefix, text), *shape = xstrdup(message);
    struct text shaped = {shape, text_shape(text_of(message), shape)};
    struct finding *first = findings_count(list, check, text_hash(shaped), place);

    if (first)
        first->message = xstrdup(message);
    free(message);
    free(shape);
}

bool findings_have(const struct findings *list, enum check check)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].check == check)
            return true;
    }
    return false;
}

void findings_merge(struct findings *into, struct findings *from)
{
    for (size_t i = 0; i < from->count; i++) {
        struct finding *item = &from->items[i];
        struct finding *group = find_group(into, item->check, item->shape);

        if (!group->count || item->place.time < group->place.time) {
            struct finding later = *group;

            *group = *item;
            group->shape = later.shape;
            *item = later;
        }
        group->count += item->count;
        group->files += item->files;
    }
    findings_free(from);
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;

    if (a->check != b->check)
        return a->check < b->check ? -1 : 1;

    /* NAN counts as the earliest. */
    double a_time = a->place.time > 0 ? a->place.time : 0;
    double b_time = b->place.time > 0 ? b->place.time : 0;

    if (a_time != b_time)
        return a_time < b_time ? -1 : 1;
    if (a->place.line != b->place.line)
        return a->place.line < b->place.line ? -1 : 1;
    return strcmp(a->message, b->message);
}

void findings_sort(struct findings *list)
{
    if (list->count)
        qsort(list->items, list->count, sizeof(*list->items), compare_findings);
}

void findings_free(struct findings *list)
{
    for (size_t i = 0; i < list->count; i++)
        forget_description(&list->items[i]);
    free(list->items);
    *list = (struct findings){0};
}
