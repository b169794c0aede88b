#include "cli/typed.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/nls.h"
#include "base/units.h"

#define MIN_DELAY_NS (10 * NS_PER_MS)
#define MAX_DELAY_NS (86400 * NS_PER_S)

bool real_parse(const char *text, double *out)
{
	AUTO_FREE char *copy = xstrdup(text);
	char *comma = strchr(copy, ','), *end;

	if (comma)
		*comma = '.';
	*out = strtod(copy, &end);
	return end != copy && !*end && isfinite(*out) && *out >= 0;
}

struct error *duration_parse(const char *text, uint64_t unit_ns, uint64_t *out_ns)
{
	double number;

	if (!real_parse(text, &number) || number * (double)unit_ns < (double)MIN_DELAY_NS ||
	    number * (double)unit_ns > (double)MAX_DELAY_NS)
		return error_new(ERROR_USAGE, _("'%s' is not a delay: give 0.01 to 86400 seconds"),
				 text);
	*out_ns = (uint64_t)llround(number * (double)unit_ns);
	return NULL;
}

struct error *delay_parse(const char *text, uint64_t *out_ns)
{
	return duration_parse(text, NS_PER_S, out_ns);
}

struct error *count_parse(const char *what, const char *text, uint64_t max, uint64_t *out)
{
	char *end;

	errno = 0;
	*out = strtoull(text, &end, 10);
	if (isdigit((unsigned char)*text) && !*end && !errno && *out >= 1 && *out <= max)
		return NULL;
	if (*out > max && isdigit((unsigned char)*text))
		return error_new(ERROR_USAGE, _("%s: '%s' is more than the limit of %llu"), what,
				 text, (unsigned long long)max);
	return error_new(ERROR_USAGE, _("%s: '%s' is not a whole number above 0"), what, text);
}
