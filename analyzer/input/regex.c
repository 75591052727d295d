#include "analyzer/input/regex.h"

#include <ctype.h>

#define MATCH_LIMIT 1000000
#define JIT_STACK_MAX (1 << 20)

pcre2_code *regex_compile(const char *pattern, struct error *error)
{
    int why;
    size_t offset;
    /* Logs are bytes, so a pattern may not switch to UTF-8 and then fail on those that are not. */
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, PCRE2_NEVER_UTF,
                                     &why, &offset, NULL);

    if (!code) {
        PCRE2_UCHAR text[256];

        pcre2_get_error_message(why, text, sizeof(text));
        error_format(error, "%s, at offset %zu", (const char *)text, offset);
        return NULL;
    }
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    return code;
}

void matcher_init(struct matcher *matcher)
{
    matcher->data = pcre2_match_data_create(1, NULL);
    matcher->context = pcre2_match_context_create(NULL);
    matcher->stack = pcre2_jit_stack_create(32 << 10, JIT_STACK_MAX, NULL);
    if (!matcher->data || !matcher->context)
        die(EXIT_USAGE, "out of memory");
    pcre2_set_match_limit(matcher->context, MATCH_LIMIT);
    pcre2_jit_stack_assign(matcher->context, NULL, matcher->stack);
}

enum match regex_search(const pcre2_code *code, struct text subject, struct matcher *matcher)
{
    PCRE2_SPTR at = (PCRE2_SPTR)subject.at;
    size_t length = text_length(subject);
    int result = pcre2_jit_match(code, at, length, 0, 0, matcher->data, matcher->context);

    if (result == PCRE2_ERROR_JIT_BADOPTION) /* it has no machine code */
        result = pcre2_match(code, at, length, 0, 0, matcher->data, matcher->context);
    if (result >= 0)
        return MATCH_YES;
    return result == PCRE2_ERROR_NOMATCH ? MATCH_NO : MATCH_GAVE_UP;
}

void matcher_free(struct matcher *matcher)
{
    pcre2_match_data_free(matcher->data);
    pcre2_match_context_free(matcher->context);
    pcre2_jit_stack_free(matcher->stack);
}

/* Reads a pattern as literal words joined by "and" and "or". All else is taken to match. */
struct walk {
    const char *at;
    const char *shape;
    bool lost; /* it met syntax that it does not know */
};

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

static bool may_be_absent(const char *quantifier)
{
    return is_one_of(*quantifier, "?*{");
}

/* The literal character at the walk's position, and how many bytes spell it; or 0. */
static size_t literal_at(const char *at, char *literal)
{
    bool escaped = *at == '\\';

    *literal = *(escaped ? at + 1 : at);
    if (!*literal || isdigit((unsigned char)*literal) || !isascii(*literal))
        return 0;
    if (escaped)
        return isalpha((unsigned char)*literal) ? 0 : 2;
    return is_one_of(*literal, ".^$|()[]{},?*+") ? 0 : 1;
}

static bool walk_word(struct walk *walk)
{
    char word[64], literal;
    size_t length = 0;

    for (size_t size; length < sizeof(word) - 1 && (size = literal_at(walk->at, &literal));) {
        walk->at += size;
        if (may_be_absent(walk->at))
            break;
        /* The word's first letters could be the tail of a 0x number, which shapes leave out. */
        if (length || !is_one_of(literal, "abcdefxABCDEFX"))
            word[length++] = literal;
    }
    word[length] = '\0';
    return strcasestr(walk->shape, word);
}

static void walk_skip(struct walk *walk, char c)
{
    if (*walk->at == c)
        walk->at++;
}

static void walk_class(struct walk *walk)
{
    walk->at++;
    walk_skip(walk, '^');
    walk_skip(walk, ']');
    for (; *walk->at && *walk->at != ']'; walk->at++) {
        if (*walk->at == '[' || (*walk->at == '\\' && is_one_of(walk->at[1], "QEc")))
            walk->lost = true;
        if (walk->at[1])
            walk_skip(walk, '\\');
    }
    walk_skip(walk, ']');
}

static bool walk_alternatives(struct walk *walk);

static bool walk_group(struct walk *walk)
{
    struct text rest = text_of(walk->at + 1);
    bool looks_around = text_skip(&rest, "?=") || text_skip(&rest, "?!") ||
                        text_skip(&rest, "?<=") || text_skip(&rest, "?<!");

    if (!looks_around && !text_skip(&rest, "?:") && !text_skip(&rest, "?i:") &&
        !text_skip(&rest, "?i") && is_one_of(*rest.at, "?*"))
        walk->lost = true;
    if (rest.at[-1] == 'i' && *rest.at != ')')
        walk->lost = true;
    walk->at = rest.at;

    bool possible = walk_alternatives(walk);

    walk_skip(walk, ')');
    return possible || looks_around || may_be_absent(walk->at);
}

static bool walk_alternatives(struct walk *walk)
{
    bool any = false, all = true;
    char literal;

    while (*walk->at && *walk->at != ')' && !walk->lost) {
        if (literal_at(walk->at, &literal)) {
            all = walk_word(walk) && all;
        } else if (*walk->at == '(') {
            all = walk_group(walk) && all;
        } else if (*walk->at == '[') {
            walk_class(walk);
        } else if (*walk->at == '\\') {
            walk->lost = !is_one_of(walk->at[1], "dDsSwWhHbBAZz");
            walk->at += walk->lost ? 1 : 2;
        } else if (*walk->at == '{') {
            walk->at += 1 + strspn(walk->at + 1, "0123456789, \t");
        } else if (*walk->at++ == '|') {
            any = any || all;
            all = true;
        }
    }
    return any || all;
}

bool regex_may_match(const char *pattern, const char *shape)
{
    struct walk walk = {.at = pattern, .shape = shape};

    return walk_alternatives(&walk) || walk.lost;
}
