/* Numbers as users type them: on the command line, in the settings and at a prompt. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Not negative. Takes a decimal comma as well as a point. */
bool real_parse(const char *text, double *out);
/* Both refuse what is too short or too long for an interval. The second reads seconds. */
struct error *duration_parse(const char *text, uint64_t unit_ns, uint64_t *out_ns);
struct error *delay_parse(const char *text, uint64_t *out_ns);
/* Reads a whole number from 1 to max, for the option or operand that what names. */
struct error *count_parse(const char *what, const char *text, uint64_t max, uint64_t *out);
