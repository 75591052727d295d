/* The settings, the dice and the proof. */
#include "tests/shim/shim.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/random.h"

const struct bug *shim_bug = &(const struct bug){"none"};
bool shim_reconnected;

static uint64_t dice, chances, victim;
static size_t least_size, most_size = SIZE_MAX;
static bool only_reconnected;

static _Noreturn void give_up(const char *what, const char *text)
{
    fprintf(stderr, "shim: %s: %s\n", what, text);
    _exit(EXIT_USAGE);
}

static uint64_t number(const char *name)
{
    const char *text = getenv(name);
    char *end;

    if (!text)
        return 1;

    uint64_t value = strtoull(text, &end, 10);

    if (end == text || *end)
        give_up(name, "not a number");
    return value;
}

static const struct bug *find_bug(const char *name)
{
    const struct bug *families[] = {data_bugs, lifetime_bugs, delivery_bugs, crash_bugs,
                                    recovery_bugs};

    for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
        for (const struct bug *bug = families[i]; bug->name; bug++) {
            if (!strcmp(bug->name, name))
                return bug;
        }
    }
    give_up("no such bug", name);
}

__attribute__((constructor)) static void read_settings(void)
{
    const char *name = getenv("SHIM_BUG"), *sizes = getenv("SHIM_SIZES");
    const char *when = getenv("SHIM_WHEN");
    uint64_t rarity = MAX(1, number("SHIM_RARITY"));

    if (name && strcmp(name, "none") != 0)
        shim_bug = find_bug(name);
    if (sizes && sscanf(sizes, "%zu:%zu", &least_size, &most_size) != 2)
        give_up("SHIM_SIZES", "not MIN:MAX");
    if (when && strcmp(when, "reconnected") != 0)
        give_up("SHIM_WHEN", "not \"reconnected\"");
    only_reconnected = when;
    dice = number("SHIM_SEED");
    victim = 1 + rarity / 2 + shim_random(rarity);
}

uint64_t shim_random(uint64_t bound)
{
    return random_below(&dice, bound);
}

bool shim_size_fits(size_t length)
{
    return length >= least_size && length <= most_size;
}

bool shim_strikes(void)
{
    return (shim_reconnected || !only_reconnected) && ++chances == victim;
}

bool shim_has_struck(void)
{
    return chances >= victim;
}

struct fragment shim_fragment(size_t length)
{
    size_t segment = 1000 + shim_random(7000), size = MIN(MAX(length / 2, 1), segment);

    return (struct fragment){size * shim_random(length / size), size};
}

static void save(const char *suffix, const char *mode, const void *data, size_t length)
{
    const char *proof = getenv("SHIM_PROOF");
    char path[PATH_MAX];

    if (!proof)
        return;
    snprintf(path, sizeof(path), "%s%s", proof, suffix);

    FILE *file = fopen(path, mode);

    if (!file || fwrite(data, 1, length, file) != length || fclose(file))
        give_up("cannot write", path);
}

void shim_prove(const char *path, size_t length)
{
    char line[256];

    save(
        "", "ae", line,
        snprintf(line, sizeof(line),
                 "{\"bug\": \"%s\", \"t\": %.6f, \"pid\": %d, \"path\": \"%s\", \"length\": %zu}\n",
                 shim_bug->name, clock_wall(), getpid(), path, length));
}

void shim_prove_damage(const char *path, const void *good, const void *bad, size_t length)
{
    save(".good", "we", good, length);
    save(".bad", "we", bad, length);
    shim_prove(path, length);
}

void *shim_copy(const void *data, size_t length)
{
    void *copy = malloc(length + 1);

    if (!copy)
        give_up("malloc", "out of memory");
    return length ? memcpy(copy, data, length) : copy;
}
