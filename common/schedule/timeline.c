#include "common/schedule/timeline.h"

#include "common/base/random.h"

/* Drawn times are whole microseconds above the least, so that they print as they are. */
static double draw(struct timeline *timeline, struct time_range range)
{
    if (range.min == range.max)
        return range.min;

    uint64_t choices = (uint64_t)((range.max - range.min) * 1e6) + 1;

    return range.min + (double)random_below(&timeline->random, choices) / 1e6;
}

static void begin_pass(struct timeline *timeline)
{
    const struct schedule *schedule = timeline->schedule;

    timeline->position = 0;
    for (size_t i = 0; i < schedule->count; i++) {
        size_t other = schedule->random_order ? random_below(&timeline->random, i + 1) : i;

        timeline->order[i] = timeline->order[other];
        timeline->order[other] = (uint16_t)i;
    }
}

void timeline_start(struct timeline *timeline, const struct schedule *schedule, uint64_t seed)
{
    *timeline = (struct timeline){.schedule = schedule, .random = seed, .next_start = INFINITY};
    for (size_t i = 0; i < schedule->count && isinf(timeline->next_start); i++) {
        if (schedule->steps[i].cycles)
            timeline->next_start = draw(timeline, schedule->initial_delay);
    }
    begin_pass(timeline);
}

/* Moves on to a step that has cycles left, or returns NULL. */
static const struct schedule_step *current_step(struct timeline *timeline)
{
    const struct schedule *schedule = timeline->schedule;

    while (timeline->pass < schedule->cycles && isfinite(timeline->next_start)) {
        const struct schedule_step *step = &schedule->steps[timeline->order[timeline->position]];

        if (timeline->cycle < step->cycles)
            return step;
        timeline->cycle = 0;
        if (++timeline->position == schedule->count) {
            timeline->pass++;
            begin_pass(timeline);
        }
    }
    return NULL;
}

bool timeline_next(struct timeline *timeline, struct timeline_fault *fault)
{
    const struct schedule_step *step = current_step(timeline);

    if (!step)
        return false;

    bool in_turn = step->in_turn && step->interfaces.count;

    fault->step = timeline->order[timeline->position];
    fault->interfaces = in_turn ? &step->interfaces.items[timeline->turn] : step->interfaces.items;
    fault->interface_count = in_turn ? 1 : step->interfaces.count;
    fault->start = timeline->next_start;
    fault->downtime = draw(timeline, step->downtime);
    fault->uptime = draw(timeline, step->uptime);
    timeline->next_start += fault->downtime + fault->uptime;
    if (!in_turn || ++timeline->turn == step->interfaces.count) {
        timeline->turn = 0;
        timeline->cycle++;
    }
    return true;
}
