/* PCRE2 with its JIT. A pattern may be shared between threads; a matcher belongs to one. */
#pragma once

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "common/base/text_scan.h"

struct matcher {
    pcre2_match_data *data;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
};

enum match {
    MATCH_NO,
    MATCH_YES,
    MATCH_GAVE_UP, /* the pattern backtracks too much */
};

/* NULL on failure. Free it with pcre2_code_free. */
pcre2_code *regex_compile(const char *pattern, struct error *error);

void matcher_init(struct matcher *matcher);
enum match regex_search(const pcre2_code *code, struct text subject, struct matcher *matcher);
void matcher_free(struct matcher *matcher);

/*
 * False only if no text with this shape (see text_shape) can match the pattern, because the shape
 * lacks words that the pattern insists on. The pattern must compile.
 */
bool regex_may_match(const char *pattern, const char *shape);
