/*
 * Numbers as people type them. Blanks around a value and the case of its unit do not matter. A
 * sign, trailing text or overflow is an error. Outputs are written only on success.
 */
#pragma once

#include "common/base/base.h"

#define UNITS_ENDLESS UINT64_MAX

/* Decimal, 0x hexadecimal, or "inf" for UNITS_ENDLESS. */
bool units_parse_count(const char *text, uint64_t *count, struct error *error);

/* A count with an optional B, K, M, G or T (powers of 1024; "KB" and "KiB" also work). */
bool units_parse_size(const char *text, uint64_t *bytes, struct error *error);

/* A number with d, h, m, s, ms, us or ns, or "inf". A bare number counts in bare_unit seconds. */
bool units_parse_time(const char *text, double bare_unit, double *seconds, struct error *error);

/* A finite number that is not negative. */
bool units_parse_number(const char *text, double *number, struct error *error);
