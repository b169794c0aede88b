#include "file/stat/line.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/nls.h"
#include "base/text.h"
#include "base/units.h"
#include "event/generic.h"

#define DIGITS "0123456789"
#define GROUP_DIGITS 3
/* As many as 64 bits hold. */
#define WHOLE_DIGITS_MAX 20
#define DECIMALS_MAX 17
#define ID_DIGITS_MAX 9

/* Besides the obvious: narrow no-break and thin spaces, U+2019, and Latin-1's no-break space. */
static const char *const group_marks[] = {
	",", ".", " ", "'", "\xe2\x80\xaf", "\xe2\x80\x89", "\xe2\x80\x99", "\xa0",
};

static size_t take_digits(const char **text, double *value)
{
	size_t count = strspn(*text, DIGITS);

	for (size_t i = 0; i < count; i++)
		*value = *value * 10 + (*(*text)++ - '0');
	return count;
}

/* A mark and three digits, or in India two, when more groups follow. */
static bool starts_group(const char *text, const char *mark)
{
	size_t length = strlen(mark);

	while (strncmp(text, mark, length) == 0) {
		size_t digits = strspn(text + length, DIGITS);

		if (digits != 2 || *mark != ',')
			return digits == GROUP_DIGITS &&
			       toupper((unsigned char)text[length + digits]) != 'E';
		text += length + digits;
	}
	return false;
}

static const char *find_group_mark(const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(group_marks); i++)
		if (*text == *group_marks[i] && starts_group(text, group_marks[i]))
			return group_marks[i];
	return NULL;
}

/* "1.2345E+04" is read, but not "1.2E+04": a spreadsheet has dropped digits from that. */
static bool take_exponent(const char **text, struct number *number)
{
	const char *at = *text;
	char *end;

	if (toupper((unsigned char)*at) != 'E' || (at[1] != '+' && at[1] != '-'))
		return true;

	long exponent = strtol(at + 1, &end, 10);

	if (end == at + 1 || exponent < -DECIMALS_MAX || exponent > (long)number->decimals)
		return false;
	number->decimals = (size_t)((long)number->decimals - exponent);

	double scale = pow(10, (double)number->decimals);

	number->value = round(number->value * pow(10, (double)exponent) * scale) / scale;
	*text = end;
	return number->value < pow(10, WHOLE_DIGITS_MAX);
}

static bool take_fraction(const char **text, struct number *number)
{
	double fraction = 0;

	if ((**text != '.' && **text != ',') || !strspn(*text + 1, DIGITS))
		return take_exponent(text, number);
	++*text;
	number->decimals = take_digits(text, &fraction);

	double scale = pow(10, (double)number->decimals);

	number->value = (number->value * scale + fraction) / scale;
	return number->decimals <= DECIMALS_MAX && take_exponent(text, number);
}

bool number_scan(const char **text, struct number *out)
{
	const char *at = *text;

	*out = (struct number){ 0 };

	size_t digits = take_digits(&at, &out->value), groups = 0;
	const char *mark = digits <= GROUP_DIGITS && out->value > 0 ? find_group_mark(at) : NULL;

	for (; mark && starts_group(at, mark); groups++) {
		at += strlen(mark);
		digits += take_digits(&at, &out->value);
	}
	if (!digits || digits > WHOLE_DIGITS_MAX || (mark && *at == *mark && strchr(".,", *at)) ||
	    !take_fraction(&at, out))
		return false;
	out->doubtful = groups == 1 && !out->decimals && strchr(".,", *mark);
	*text = at;
	return true;
}

bool decimal_scan(const char **text, struct number *out)
{
	const char *at = *text;

	*out = (struct number){ 0 };

	size_t digits = take_digits(&at, &out->value);

	if (!digits || digits > WHOLE_DIGITS_MAX || !take_fraction(&at, out))
		return false;
	*text = at;
	return true;
}

bool number_parse(const char *text, struct number *out)
{
	return number_scan(&text, out) && !*text;
}

bool decimal_parse(const char *text, struct number *out)
{
	return decimal_scan(&text, out) && !*text;
}

void stat_line_deinit(struct stat_line *line)
{
	name_unref(line->aggr_id);
	name_unref(line->cgroup);
	name_unref(line->event);
	name_unref(line->unit);
	*line = STAT_LINE_EMPTY;
}

static bool skip(const char **text, const char *prefix)
{
	if (**text != *prefix || !starts_with(*text, prefix))
		return false;
	*text += strlen(prefix);
	return true;
}

bool stat_line_scan_count(struct stat_line *line, const char **text)
{
	if (skip(text, "<not counted>"))
		line->state = VALUE_NOT_COUNTED;
	else if (skip(text, "<not supported>"))
		line->state = VALUE_NOT_SUPPORTED;
	else if (number_scan(text, &line->count) && line->count.decimals != TIME_DECIMALS)
		line->state = VALUE_EXACT;
	else
		return false;
	return true;
}

bool stat_line_parse_count(struct stat_line *line, const char *text)
{
	return stat_line_scan_count(line, &text) && !*text;
}

bool is_clock_event(const char *event)
{
	return strstr(event, "task-clock") || strstr(event, "cpu-clock");
}

/* Without a unit, a clock was in milliseconds in old versions, and is in nanoseconds in 6.17. */
static bool is_in_milliseconds(const struct stat_line *line)
{
	if (line->unit)
		return strcmp(line->unit, "msec") == 0;
	if (!is_clock_event(line->event))
		return false;
	if (line->run_ns > 0)
		return line->count.value * (line->count.doubtful ? 1 : 1000) < line->run_ns / 2;
	return line->count.decimals;
}

struct error *stat_line_settle_unit(struct stat_line *line)
{
	if (line->unit && !*line->unit)
		name_set(&line->unit, NULL);

	bool milliseconds = is_in_milliseconds(line);
	bool other_unit = line->unit && strcmp(line->unit, "ns") != 0;

	if (other_unit && !milliseconds && is_clock_event(line->event))
		return error_new(ERROR_FORMAT, _("%s must be in msec or ns, not '%s'"), line->event,
				 line->unit);
	if (line->count.doubtful && (milliseconds || other_unit))
		return error_new(ERROR_FORMAT,
				 _("the count of %s could be %.0f or %.3f; save it with two "
				   "decimals, as perf does"),
				 line->event, line->count.value, line->count.value / 1000);
	if (milliseconds) {
		line->count.value = round(line->count.value * (double)NS_PER_MS);
		name_set(&line->unit, "ns");
	}
	return NULL;
}

static bool take_id(const char **text, const char *prefix, int *out)
{
	const char *at = *text;
	size_t digits = skip(&at, prefix) ? strspn(at, "0123456789") : 0;

	if (!digits || digits > ID_DIGITS_MAX)
		return false;
	*out = (int)strtol(at, NULL, 10);
	*text = at + digits;
	return true;
}

/* "S0", "S0-D0", "S0-D0-C1" or "S0-C1". Dies, clusters and caches count towards their socket. */
static bool parse_topology(const char *text, struct identity *out)
{
	int die = 0, part;

	*out = identity_of(SCOPE_SOCKET);
	if (!take_id(&text, "S", &out->socket))
		return false;
	take_id(&text, "-D", &die);
	if (take_id(&text, "-C", &out->core))
		out->scope = SCOPE_CORE;
	else if (!take_id(&text, "-CLS", &part) && take_id(&text, "-L", &part))
		take_id(&text, "-ID", &part);
	if (*text)
		return false;
	/* Each die may number its cores from 0. */
	if (die && out->scope == SCOPE_CORE)
		out->core_type = name_printf("D%d", die);
	return true;
}

static bool is_numbered(const char *text, const char *prefix, int *out)
{
	return take_id(&text, prefix, out) && !*text;
}

bool aggr_id_parse(const char *aggr_id, struct identity *out)
{
	const char *dash = strrchr(aggr_id, '-');
	int number;

	if (parse_topology(aggr_id, out))
		return true;
	if (is_numbered(aggr_id, "CPU", &number)) {
		*out = identity_of(SCOPE_CPU);
		out->cpu = number;
	} else if (is_numbered(aggr_id, "N", &number)) {
		*out = identity_of(SCOPE_NODE);
		out->node = number;
	} else if (dash && is_numbered(dash, "-", &number)) {
		*out = identity_of(SCOPE_THREAD);
		out->tid = number;
		out->comm = name_new_n(aggr_id, (size_t)(dash - aggr_id));
	} else {
		*out = identity_of(SCOPE_ALL);
	}
	return out->scope != SCOPE_ALL;
}

enum scope aggr_id_scope(const char *aggr_id)
{
	struct identity id;

	aggr_id_parse(aggr_id ? aggr_id : "", &id);

	enum scope scope = id.scope;

	identity_deinit(&id);
	return scope;
}

bool is_known_event(const char *word)
{
	if (!isalpha((unsigned char)*word))
		return false;

	AUTO_FREE char *bare = xstrndup(word, strcspn(word, ":"));
	const char *slash = strchr(word, '/'), *last = strrchr(word, '/');
	size_t length = strlen(bare);
	struct generic_event generic;

	if (slash)
		return last > slash + 1 && strchr(slash + 1, '/') == last &&
		       !last[1 + strspn(last + 1, "ukhHGpPDSIWe")];
	if (*bare == 'r' && length > 2 && strspn(bare + 1, "0123456789abcdefABCDEF") == length - 1)
		return strpbrk(bare, "0123456789");
	return generic_find(bare, &generic);
}
