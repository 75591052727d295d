/* The settings, the dice and the proof. */
#include "tests/shim/shim.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/random.h"

const struct bug *shim_bug = &(const struct bug){"none"};

static uint64_t dice, chances, victim;
static size_t least_size, most_size = SIZE_MAX;
static double after, every, next_strike;
static double loaded, *origin; /* on the monotonic clock; the origin is 0 until the first send */

static _Noreturn void give_up(const char *what, const char *text)
{
    fprintf(stderr, "shim: %s: %s\n", what, text);
    _exit(EXIT_USAGE);
}

static double number(const char *name, double fallback)
{
    const char *text = getenv(name);
    char *end;

    if (!text)
        return fallback;

    double value = strtod(text, &end);

    if (end == text || *end || !(value >= 0 && value < 0x1p63))
        give_up(name, "not a number from 0 up");
    return value;
}

static const struct bug *find_bug(const char *name)
{
    const struct bug *families[] = {data_bugs,  lifetime_bugs, delivery_bugs,
                                    crash_bugs, recovery_bugs, freeze_bugs,
                                    leak_bugs,  speed_bugs,    quirks};

    for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
        for (const struct bug *bug = families[i]; bug->name; bug++) {
            if (!strcmp(bug->name, name))
                return bug;
        }
    }
    give_up("no such bug", name);
}

static bool is_planted_here(void)
{
    const char *wanted = getenv("SHIM_HOST");
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, sizeof(host));
    return !wanted || !strcmp(wanted, host);
}

__attribute__((constructor)) static void read_settings(void)
{
    const char *name = getenv("SHIM_BUG"), *sizes = getenv("SHIM_SIZES");
    uint64_t rarity = MAX(1, (uint64_t)number("SHIM_RARITY", 1));

    if (name && strcmp(name, "none") != 0 && is_planted_here())
        shim_bug = find_bug(name);
    if (sizes && sscanf(sizes, "%zu:%zu", &least_size, &most_size) != 2)
        give_up("SHIM_SIZES", "not MIN:MAX");
    after = number("SHIM_AFTER", 0);
    every = number("SHIM_EVERY", 0);
    dice = (uint64_t)number("SHIM_SEED", 1);
    victim = 1 + rarity / 2 + shim_random(rarity);
    loaded = clock_mono();
    origin = shim_shared("origin", sizeof(*origin));
}

double shim_amount(double fallback)
{
    static double amount;

    if (!amount)
        amount = number("SHIM_AMOUNT", fallback);
    return amount;
}

uint64_t shim_random(uint64_t bound)
{
    return random_below(&dice, bound);
}

bool shim_size_fits(size_t length)
{
    return length >= least_size && length <= most_size;
}

void shim_note_traffic(void)
{
    if (!*origin)
        *origin = loaded;
}

bool shim_has_begun(void)
{
    return !after || (*origin && clock_mono() >= *origin + after);
}

bool shim_strikes(void)
{
    if (!shim_has_begun())
        return false;
    if (++chances != victim && !(every && chances > victim && clock_mono() >= next_strike))
        return false;
    next_strike = clock_mono() + every;
    return true;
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

void *shim_shared(const char *name, size_t size)
{
    const char *proof = getenv("SHIM_PROOF");
    char path[PATH_MAX] = "/dev/zero";

    if (proof)
        snprintf(path, sizeof(path), "%s.%s", proof, name);

    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0644);

    if (fd < 0 || (proof && ftruncate(fd, (off_t)size)))
        give_up("cannot write", path);

    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    if (memory == MAP_FAILED)
        give_up("cannot map", path);
    close(fd);
    return memory;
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
    const struct endpoint *endpoint;
    bool flowing = false;
    char line[256];

    LIST_FOREACH(endpoint, &shim_endpoints, link)
        flowing |= shim_is_flowing(endpoint);

    int size =
        snprintf(line, sizeof(line),
                 "{\"bug\": \"%s\", \"t\": %.6f, \"pid\": %d, \"path\": \"%s\", "
                 "\"length\": %zu, \"flowing\": %s}\n",
                 shim_bug->name, clock_wall(), getpid(), path, length, flowing ? "true" : "false");

    save("", "ae", line, size);
}

void shim_prove_damage(const char *path, const void *good, const void *bad, size_t length)
{
    if (!memcmp(good, bad, length))
        return;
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
