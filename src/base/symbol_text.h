/* Shortens a function's name to fit a column. */
#pragma once

#include "base/buffer.h"

/*
 * Appends the name in at most width cells, as text_width counts them. Template arguments are folded
 * to "<..>", the innermost first, then parameters to "(..)". If that is not enough, ".." replaces
 * the start. The result is a name like any other: it has yet to be made printable.
 */
void symbol_put_fitted(struct buffer *out, const char *name, size_t width);
