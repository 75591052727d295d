#include "analyzer/model/resources.h"

void resources_take(struct resources *resources, const struct history *history,
                    const struct event *event, bool whole)
{
    const struct sample *sample = &event->interval.sample;
    const uint64_t cycles[CYCLE_KINDS] = {
        [CYCLE_FAULT] = history_spans_started(history, sample->to),
        [CYCLE_RECONNECT] = resources->closes,
    };

    resources->rss_peak = fmax(resources->rss_peak, sample->rss);
    resources->rss_fall = fmax(resources->rss_fall, resources->rss_peak - sample->rss);
    /* Readings are taken while traffic flows and no fault holds, so that like meets like. */
    if (!whole || !sample->ops || sample->to < history_last_end(history, sample->to))
        return;
    for (int kind = 0; kind < CYCLE_KINDS; kind++) {
        growth_add(&resources->rss[kind], cycles[kind], sample->rss);
        growth_add(&resources->fds[kind], cycles[kind], sample->fds);
        if (growth_has_enough(&resources->rss[kind]))
            resources->had_enough = true;
    }
    if (!(resources->first.rss > 0))
        resources->first = *sample;
    resources->last = *sample;
    resources->last_reading = event->place;
}

void resources_begin_life(struct resources *resources)
{
    memset(resources->rss, 0, sizeof(resources->rss));
    memset(resources->fds, 0, sizeof(resources->fds));
    resources->rss_peak = 0;
}
