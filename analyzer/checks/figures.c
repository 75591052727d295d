#include "analyzer/checks/figures.h"

#include <time.h>

PRINTF(2) static struct figure figure(double value, const char *format, ...)
{
    struct figure result = {"-"};

    if (isfinite(value))
        FORMAT_INTO(result.text, format);
    return result;
}

struct figure figure_seconds(double seconds)
{
    double size = fabs(seconds);

    if (seconds >= 7200)
        return figure(seconds, "%.0f h %02.0f min", floor(size / 3600),
                      floor(fmod(size, 3600) / 60));
    if (size < 9.995)
        return figure(seconds, "%.2f s", seconds);
    return figure(seconds, "%.*f s", size < 1000 ? 1 : 0, seconds);
}

/* Three digits, in the largest unit that leaves a whole part. */
static struct figure scaled(double value, double step, const char *const units[],
                            const char *suffix)
{
    for (; value >= step && units[1]; units++)
        value /= step;
    if (value == trunc(value) || value >= 100)
        return figure(value, "%.0f %s%s", value, *units, suffix);
    return figure(value, "%.*f %s%s", value >= 10 ? 1 : 2, value, *units, suffix);
}

static const char *const byte_units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", NULL};

struct figure figure_nanoseconds(double ns)
{
    return scaled(round(ns), 1000, (const char *const[]){"ns", "us", "ms", "s", NULL}, "");
}

struct figure figure_latency(double seconds)
{
    return figure_nanoseconds(seconds * 1e9);
}

struct figure figure_bytes(double bytes)
{
    return scaled(bytes, 1024, byte_units, "");
}

struct figure figure_rate(double bytes_per_second)
{
    return scaled(bytes_per_second, 1024, byte_units, "/s");
}

struct figure figure_count(double count)
{
    if (!(count >= 1000 && count < 1e21))
        return figure(count, "%.0f", count);
    return figure(count, "%s,%03.0f", figure_count(floor(count / 1000)).text,
                  floor(fmod(count, 1000)));
}

struct figure figure_percent(double share)
{
    return figure(share, "%.0f%%", 100 * share);
}

struct figure figure_date(double time)
{
    struct figure result = {"-"};
    struct tm date;

    if (fabs(time) < 1e11 && gmtime_r(&(time_t){(time_t)time}, &date))
        strftime(result.text, sizeof(result.text), "%Y-%m-%d %H:%M:%S UTC", &date);
    return result;
}

struct figure figure_class(enum op_kind kind, unsigned band)
{
    struct figure figure;

    if (band + 1 < SIZE_CLASSES)
        snprintf(figure.text, sizeof(figure.text), "%ss up to %.16s", op_kind_names[kind],
                 figure_bytes((double)size_class_start(band + 1) - 1).text);
    else
        snprintf(figure.text, sizeof(figure.text), "%ss above %.16s", op_kind_names[kind],
                 figure_bytes((double)size_class_start(band) - 1).text);
    return figure;
}

struct party party_named(const char *peer, int conn)
{
    struct party party = {"any server"};

    if (conn >= 0)
        snprintf(party.text, sizeof(party.text), "%s (connection %d)", peer, conn);
    else if (peer)
        snprintf(party.text, sizeof(party.text), "%s", peer);
    return party;
}
