#include "analyzer/checks/findings.h"

/* Past this many groups, further shapes share one group for each check. */
#define FINDINGS_MAX 200
#define OTHER_SHAPES 0

static struct finding *find_group(struct findings *list, enum check check, uint64_t shape)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].shape == shape && list->items[i].check == check)
            return &list->items[i];
    }
    if (list->count >= FINDINGS_MAX && shape != OTHER_SHAPES)
        return find_group(list, check, OTHER_SHAPES);
    list->items = xreallocarray(list->items, list->count + 1, sizeof(*list->items));
    list->items[list->count] = (struct finding){.check = check, .shape = shape};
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

    if (!first)
        return;
    FORMAT_INTO(message, format);
    first->message = xstrdup(message);
}

void findings_add_shaped(struct findings *list, enum check check, struct place place,
                         const char *format, ...)
{
    char message[2048], shape[sizeof(message)];

    FORMAT_INTO(message, format);

    struct text shaped = {shape, text_shape(text_of(message), shape)};
    struct finding *first = findings_count(list, check, text_hash(shaped), place);

    if (first)
        first->message = xstrdup(message);
}

void findings_count_more(struct findings *list, enum check check, uint64_t shape, uint64_t count)
{
    find_group(list, check, shape)->count += count;
}

void findings_remove(struct findings *list, size_t index)
{
    forget_description(&list->items[index]);
    list->items[index] = list->items[--list->count];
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
    free(list->excused);
    strlist_free(&list->notes);
    *list = (struct findings){0};
}
