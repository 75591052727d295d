#include "common/base/text_scan.h"

#include <endian.h>
#include <time.h>

#include "common/base/random.h"

#define QUOTE_MAX 600

bool text_number(struct text *text, double *number)
{
    uint64_t whole, fraction = 0, scale = 1, exponent;

    if (!text_count(text, &whole))
        return false;
    if (text_skip(text, ".")) {
        for (; text->at < text->end && is_digit(*text->at); text->at++) {
            if (scale < 1000000000000) {
                fraction = fraction * 10 + (*text->at - '0');
                scale *= 10;
            }
        }
    }
    *number = (double)(int64_t)whole + (double)(int64_t)fraction / (double)(int64_t)scale;

    struct text rest = *text;
    bool small = text_skip(&rest, "e-");

    if ((small || text_skip(&rest, "e+")) && text_count(&rest, &exponent) && exponent < 30) {
        *number *= pow(10, small ? -(double)exponent : (double)exponent);
        *text = rest;
    }
    return true;
}

static bool take_field(struct text *text, const char *after, uint64_t most, int *field)
{
    uint64_t value;

    if (!text_count(text, &value) || value > most)
        return false;
    *field = (int)value;
    return text_skip(text, after);
}

bool text_iso_time(struct text *text, double *seconds)
{
    struct text rest = *text;
    int year, month, day, hour, minute, zone_hours = 0, zone_minutes = 0;
    double second;

    if (!take_field(&rest, "-", 9999, &year) || !take_field(&rest, "-", 12, &month) ||
        !take_field(&rest, "T", 31, &day) || !take_field(&rest, ":", 23, &hour) ||
        !take_field(&rest, ":", 59, &minute) || !text_number(&rest, &second) || second > 61)
        return false;

    bool west = text_skip(&rest, "-");

    if (west || text_skip(&rest, "+")) {
        if (!take_field(&rest, ":", 23, &zone_hours) || !take_field(&rest, "", 59, &zone_minutes))
            return false;
    } else if (!text_skip(&rest, "Z")) {
        return false;
    }

    /* timegm takes a lock, and a log can have such a stamp on each line. */
    static _Thread_local struct {
        int date;
        time_t midnight;
    } last = {.date = -1};
    int date = (year * 13 + month) * 32 + day;

    if (date != last.date) {
        last.date = date;
        last.midnight =
            timegm(&(struct tm){.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day});
    }
    *seconds = (double)last.midnight + hour * 3600 + minute * 60 + second +
               (west ? 60 : -60) * (zone_hours * 60 + zone_minutes);
    *text = rest;
    return true;
}

uint64_t text_hash(struct text text)
{
    uint64_t hash = text_length(text), word = 0;

    if (text_length(text) < sizeof(word)) {
        memcpy(&word, text.at, text_length(text));
        return random_mix(word + hash);
    }
    /* The last word overlaps the one before it. */
    for (const char *last = text.end - sizeof(word);; text.at += sizeof(word)) {
        memcpy(&word, text.at < last ? text.at : last, sizeof(word));
        hash = (hash << 23 | hash >> 41) + word * 0x9e3779b97f4a7c15 + (word >> 32);
        if (text.at >= last)
            return random_mix(hash);
    }
}

static bool is_hex(char c)
{
    return is_digit(c) || (c >= 'a' && c <= 'f');
}

/* The top bit of each byte that is a digit. */
static uint64_t digit_bytes(uint64_t word)
{
    const uint64_t ones = 0x0101010101010101, tops = ones * 0x80;

    word ^= ones * '0';
    return ~(((word & ~tops) + ones * (0x80 - 10)) | word) & tops;
}

char *text_shape(struct text text, char *shape)
{
    const char *at = text.at;

    while (at < text.end) {
        uint64_t word;

        if (text.end - at >= (ptrdiff_t)sizeof(word)) {
            memcpy(&word, at, sizeof(word));
            memcpy(shape, &word, sizeof(word));

            uint64_t digits = le64toh(digit_bytes(word));
            size_t plain = digits ? (size_t)__builtin_ctzll(digits) / 8 : sizeof(word);

            at += plain;
            shape += plain;
            if (!digits)
                continue;
        } else if (!is_digit(*at)) {
            *shape++ = *at++;
            continue;
        }
        *shape++ = '0';
        if (text.end - at > 2 && at[0] == '0' && at[1] == 'x' && is_hex(at[2])) {
            for (at += 2; at < text.end && is_hex(*at);)
                at++;
        } else {
            while (at < text.end && is_digit(*at))
                at++;
        }
    }
    return shape;
}

char *text_quote(struct text text)
{
    bool cut = text_length(text) > QUOTE_MAX;
    size_t length = cut ? QUOTE_MAX : text_length(text);
    char *copy = xcalloc(length + sizeof("..."), 1);

    for (size_t i = 0; i < length; i++) {
        unsigned char c = text.at[i];

        copy[i] = (char)(c < ' ' || c > '~' ? '?' : c);
    }
    if (cut)
        memcpy(copy + length, "...", sizeof("..."));
    return copy;
}
