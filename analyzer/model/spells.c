#include "analyzer/model/spells.h"

#include <sys/param.h>

#define SLIGHT 0.1
#define GAP_DIFFERENCE 0.3 /* what a gap between two spells adds to their difference */
#define LONG_SECONDS 60    /* a spell that is longer is no more worth keeping */

void spell_extend(struct spell *sum, const struct spell *spell, double share)
{
    double seconds = spell->seconds * share;

    if (!(seconds > 0))
        return;
    if (!sum->seconds)
        sum->from = spell->from;
    sum->to = spell->to;
    sum->seconds += seconds;
    sum->level += (spell->level - sum->level) * seconds / sum->seconds;
    sum->reports += spell->reports * share;
    sum->ops += spell->ops * share;
    sum->bytes += spell->bytes * share;
}

double spell_overlap(const struct spell *spell, double from, double to)
{
    return fmax(0, fmin(spell->to, to) - fmax(spell->from, from));
}

bool spell_gap_follows(const struct spell *spell, const struct spell *next)
{
    /* Less is a stamp that came late, or the short report after a late one, which is no sample. */
    double gap = next->from - spell->to;

    return gap * spell->reports >= spell->seconds || gap * next->reports >= next->seconds;
}

static inline double difference(const struct spell *spell, const struct spell *next)
{
    return fabs(spell->level - next->level) + (spell_gap_follows(spell, next) ? GAP_DIFFERENCE : 0);
}

/* What is lost by joining two spells. */
static inline double loss(const struct spell *spell, const struct spell *next, double next_seconds)
{
    double apart = difference(spell, next);

    return apart * apart * MIN(MIN(spell->seconds, next_seconds), LONG_SECONDS);
}

void spells_add(struct spell spells[], size_t *count, size_t capacity, struct spell spell)
{
    if (*count < capacity) {
        spells[(*count)++] = spell;
        return;
    }

    /* The new one may be the beginning of a long one. */
    size_t last = capacity - 1, joined = last;
    double least = loss(&spells[last], &spell, INFINITY);

    for (size_t i = difference(&spells[last], &spell) < SLIGHT ? last : 0; i < last; i++) {
        double lost = loss(&spells[i], &spells[i + 1], spells[i + 1].seconds);

        if (lost < least) {
            least = lost;
            joined = i;
        }
    }
    if (joined == last) {
        spell_extend(&spells[last], &spell, 1);
        return;
    }
    spell_extend(&spells[joined], &spells[joined + 1], 1);
    memmove(&spells[joined + 1], &spells[joined + 2], (last - joined - 1) * sizeof(*spells));
    spells[last] = spell;
}

struct spell spells_between(const struct spell spells[], size_t count, double from, double to)
{
    struct spell sum = {0};

    for (const struct spell *spell = spells; spell < spells + count && spell->from < to; spell++)
        spell_extend(&sum, spell, spell_overlap(spell, from, to) / (spell->to - spell->from));
    return sum;
}
