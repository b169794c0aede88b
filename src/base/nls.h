/* gettext's shorthands. LC_NUMERIC always stays "C", so numbers never depend on the locale. */
#pragma once

#define N_(text) text

#ifdef ENABLE_NLS
#include <libintl.h>
#define _(text) gettext(text)
#define P_(one, many, count) ngettext(one, many, count)
#else
#define _(text) (text)
#define P_(one, many, count) ((count) == 1 ? (one) : (many))
#endif
