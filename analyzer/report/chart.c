#include "analyzer/report/chart.h"

#include "analyzer/checks/figures.h"
#include "common/base/escape.h"

enum {
    WIDTH = 1000,
    LEFT = 84,
    RIGHT = WIDTH - 24,
    TOP = 22,
    BOTTOM = 182,
    HEIGHT = BOTTOM + 26,
    POINTS = (RIGHT - LEFT) / 2,
    OWN_LINES_MAX = 8, /* clients that get a throughput line each */
};

struct curve {
    const char *name, *style;
    float values[POINTS]; /* NAN where there is no data */
};

struct plot {
    FILE *out;
    const struct run *run;
    const json_t *findings;
    double from, seconds;
    struct curve *curves;
    size_t count;

    bool logarithmic;
    double low, high, step; /* of the value axis; powers of ten if it is logarithmic */
};

static struct curve *add_curve(struct plot *plot, const char *name, const char *style)
{
    struct curve *curve = &plot->curves[plot->count++];

    curve->name = name;
    curve->style = style;
    for (int i = 0; i < POINTS; i++)
        curve->values[i] = NAN;
    return curve;
}

static struct bucket bucket_at(const struct plot *plot, const struct process *process, int point)
{
    double width = plot->seconds / POINTS, from = plot->from + point * width;

    return series_between(&process->series, from, from + width);
}

static float positive(float value)
{
    return value > 0 ? value : NAN;
}

static void gather_throughput(struct plot *plot)
{
    const struct run *run = plot->run;
    struct curve *sum = add_curve(plot, "all clients", "main");

    for (size_t k = 0; k < run->count; k++) {
        const struct process *client = &run->processes[k];
        bool own = run->clients > 1 && run->clients <= OWN_LINES_MAX;

        if (client->role != ROLE_CLIENT && run->clients)
            continue;

        struct curve *curve = own ? add_curve(plot, client->files->stem, "client") : NULL;
        /* The interval in which a client was killed has no report, which does not make it idle. */
        double unreported = plot->from + plot->seconds - client->last_busy;
        bool cut_off = unreported > 0 && unreported <= cadence_overdue(client->traffic.interval);
        int points = cut_off ? (int)(POINTS * fmax(0, 1 - unreported / plot->seconds)) : POINTS;

        for (int i = 0; i < points; i++) {
            struct bucket bucket = bucket_at(plot, client, i);
            float rate = bucket.seconds > 0 ? bucket.bytes / bucket.seconds : 0;

            sum->values[i] = fmaxf(0, sum->values[i]) + rate;
            if (curve)
                curve->values[i] = rate;
        }
    }
}

static void gather_latency(struct plot *plot)
{
    struct curve *p50 = add_curve(plot, "the highest median of any client's report", "main");
    struct curve *p99 = add_curve(plot, "the highest p99 of any client's report", "tail");

    for (size_t k = 0; k < plot->run->count; k++) {
        for (int i = 0; i < POINTS; i++) {
            struct bucket bucket = bucket_at(plot, &plot->run->processes[k], i);

            p50->values[i] = fmaxf(p50->values[i], positive(bucket.p50));
            p99->values[i] = fmaxf(p99->values[i], positive(bucket.p99));
        }
    }
}

static void gather_resource(struct plot *plot, bool memory)
{
    for (size_t k = 0; k < plot->run->count; k++) {
        const struct process *process = &plot->run->processes[k];
        struct curve *curve = add_curve(plot, process->files->stem, role_names[process->role]);

        for (int i = 0; i < POINTS; i++) {
            struct bucket bucket = bucket_at(plot, process, i);

            curve->values[i] = positive(memory ? bucket.rss : bucket.fds);
        }
    }
}

/* 1, 2 or 5 times a power of ten, at least the value. */
static double round_up(double value)
{
    double power = pow(10, floor(log10(value))), lead = value / power;

    if (lead > 2)
        return power * (lead > 5 ? 10 : 5);
    return power * (lead > 1 ? 2 : 1);
}

/* False if there is nothing to show. */
static bool fit_axis(struct plot *plot, double unit_step)
{
    double least = INFINITY, most = 0, unit = 1;

    for (size_t k = 0; k < plot->count; k++) {
        for (int i = 0; i < POINTS; i++) {
            least = fmin(least, plot->curves[k].values[i]);
            most = fmax(most, plot->curves[k].values[i]);
        }
    }
    if (!(most > 0 && most < 1e30))
        return false;
    if (plot->logarithmic) {
        plot->low = floor(log10(least));
        plot->high = floor(log10(most)) + 1;
        plot->step = ceil((plot->high - plot->low) / 6);
        return true;
    }
    while (most / 4 >= unit * unit_step)
        unit *= unit_step;
    plot->step = unit * fmax(1, round_up(most / 4 / unit));
    plot->high = plot->step * (floor(most / plot->step) + 1);
    return true;
}

static double x_of(const struct plot *plot, double time)
{
    return LEFT + (RIGHT - LEFT) * fmin(1, fmax(0, (time - plot->from) / plot->seconds));
}

static double y_of(const struct plot *plot, double level)
{
    return BOTTOM - (BOTTOM - TOP) * (level - plot->low) / (plot->high - plot->low);
}

static void draw_axes(const struct plot *plot, struct figure (*label)(double value))
{
    const char *unit_name = "s";
    double unit = 1;

    if (plot->seconds > 5 * 3600) {
        unit_name = "h";
        unit = 3600;
    } else if (plot->seconds > 600) {
        unit_name = "min";
        unit = 60;
    }

    double step = round_up(plot->seconds / unit / 10);

    for (int i = 0; plot->low + i * plot->step <= plot->high; i++) {
        double level = plot->low + i * plot->step, y = y_of(plot, level);

        fprintf(plot->out,
                "<path class=\"grid\" d=\"M%d %.1fH%d\"/>"
                "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%s</text>\n",
                LEFT, y, RIGHT, LEFT - 8, y + 4,
                label(plot->logarithmic ? pow(10, level) : level).text);
    }
    for (int i = 0; i * step * unit <= plot->seconds; i++)
        fprintf(plot->out, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%g %s</text>\n",
                x_of(plot, plot->from + i * step * unit), BOTTOM + 18, i * step, unit_name);
}

/* Each column is shaded by its share of time under a fault, so dense ones stay light. */
static void draw_dense_faults(const struct plot *plot)
{
    double width = plot->seconds / POINTS;

    for (int i = 0; i < POINTS; i++) {
        double from = plot->from + i * width;
        double share = 1 - history_healthy(&plot->run->history, from, from + width) / width;

        if (share > 1e-4)
            fprintf(plot->out,
                    "<rect class=\"fault\" x=\"%d\" y=\"%d\" width=\"2\" height=\"%d\" "
                    "opacity=\"%.2f\"/>\n",
                    LEFT + 2 * i, TOP, BOTTOM - TOP, 0.3 + 0.7 * share);
    }
}

static void draw_faults(const struct plot *plot)
{
    const struct history *history = &plot->run->history;
    double labelled = -INFINITY;

    if (history->span_count > POINTS / 3) {
        draw_dense_faults(plot);
        return;
    }
    for (size_t i = 0; i < history->span_count; i++) {
        const struct span *span = &history->spans[i];
        double left = x_of(plot, span->start), width = fmax(1, x_of(plot, span->end) - left);

        if (span->end < plot->from || span->start > plot->from + plot->seconds)
            continue;
        fprintf(plot->out,
                "<rect class=\"fault\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\">"
                "<title>fault %zu, %s</title></rect>\n",
                left, TOP, width, BOTTOM - TOP, span->first + 1,
                figure_seconds(span->end - span->start).text);
        if (left - labelled > 30) {
            fprintf(plot->out, "<text x=\"%.1f\" y=\"%d\">%zu</text>\n", left + 3, TOP + 13,
                    span->first + 1);
            labelled = left;
        }
    }
}

static void draw_curve(const struct plot *plot, const struct curve *curve)
{
    json_auto_t *name = text_to_json(curve->name);
    double last_y = NAN;

    fprintf(plot->out, "<path class=\"curve %s\" d=\"", curve->style);
    for (int i = 0; i < POINTS; i++) {
        double value = curve->values[i];
        double y = round(2 * y_of(plot, plot->logarithmic ? log10(value) : value)) / 2;
        bool flat_on = i + 1 < POINTS && y == last_y && curve->values[i + 1] == curve->values[i];

        if (!isnan(y) && !flat_on)
            fprintf(plot->out, "%c%d %g", isnan(last_y) ? 'M' : 'L', LEFT + 1 + 2 * i, y);
        last_y = y;
    }
    escape_printf(plot->out, AS_XML, "\"><title>%s</title></path>\n", json_string_value(name));
}

static void draw_findings(const struct plot *plot)
{
    /* The most important one goes on top. */
    for (size_t i = json_array_size(plot->findings); i-- > 0;) {
        const json_t *finding = json_array_get(plot->findings, i);
        double time = field_number(finding, "t");

        if (!isnan(time) && !json_object_get(finding, "follows"))
            fprintf(
                plot->out,
                "<a href=\"#finding-%zu\"><path class=\"mark\" d=\"M%.1f %dV%dl-6 -11h12l-6 11\">"
                "<title>finding %zu: %s</title></path></a>\n",
                i + 1, x_of(plot, time), BOTTOM, TOP - 2, i + 1, field_text(finding, "check"));
    }
}

static void draw(struct plot *plot, const char *title, const char *legend,
                 struct figure (*label)(double value), double unit_step)
{
    if (!fit_axis(plot, unit_step))
        return;
    fprintf(plot->out,
            "<figure><figcaption><b>%s</b>%s%s%s</figcaption>\n"
            "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s over time\">\n",
            title, legend, plot->run->history.count ? "<i class=\"fault\"></i>fault" : "",
            json_array_size(plot->findings) ? "<i class=\"mark\"></i>finding" : "", WIDTH, HEIGHT,
            title);
    draw_faults(plot);
    draw_axes(plot, label);
    for (size_t i = plot->count; i-- > 0;)
        draw_curve(plot, &plot->curves[i]);
    draw_findings(plot);
    fputs("</svg></figure>\n", plot->out);
}

void chart_draw(FILE *out, const json_t *verdict, const struct run *run, enum chart chart)
{
    static const char roles[] = "<i class=\"client\"></i>clients<i class=\"server\"></i>servers";
    struct plot plot = {.out = out,
                        .run = run,
                        .findings = json_object_get(verdict, "findings"),
                        .from = run->start,
                        .seconds = run->end - run->start};

    if (!(plot.seconds > 0.01))
        return;
    plot.curves = xcalloc(run->count + 2, sizeof(*plot.curves));
    switch (chart) {
    case CHART_THROUGHPUT:
        gather_throughput(&plot);
        draw(&plot, "Throughput", "<i class=\"main\"></i>total", figure_rate, 1024);
        break;
    case CHART_LATENCY:
        gather_latency(&plot);
        plot.logarithmic = true;
        draw(&plot, "Latency",
             "<i class=\"main\"></i>highest median<i class=\"tail\"></i>highest p99",
             figure_latency, 1000);
        break;
    case CHART_MEMORY:
        gather_resource(&plot, true);
        draw(&plot, "Resident memory", roles, figure_bytes, 1024);
        break;
    case CHART_DESCRIPTORS:
        gather_resource(&plot, false);
        draw(&plot, "Open descriptors", roles, figure_count, 1000);
        break;
    }
    free(plot.curves);
}
