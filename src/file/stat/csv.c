/* -x: count unit event [cgroup] [error%] run-time percent [metric name] */
#include <ctype.h>
#include <math.h>
#include <stdio.h>

#include "file/stat/layout.h"

#define DIGITS "0123456789"
#define NUMBER_SIZE 64
/* Of the empty fields before a metric's value on a line of its own, the fewest that perf prints. */
#define METRIC_INDENT 3

static bool has_letter(const char *text)
{
	while (*text && !isalpha((unsigned char)*text))
		text++;
	return *text;
}

/* Takes the next field, and with it the one after if that holds its decimals. */
static const char *take_number(struct fields *fields, char joined[NUMBER_SIZE])
{
	const char *whole = fields_take(fields), *next = fields_peek(fields, 0);
	size_t digits = strspn(next, DIGITS);

	if (!fields->layout->splits_decimals || !isdigit((unsigned char)*whole) ||
	    (digits != 2 && digits != 6) || (next[digits] && next[digits] != '%'))
		return whole;
	snprintf(joined, NUMBER_SIZE, "%s,%s", whole, fields_take(fields));
	return joined;
}

static void take_error(struct fields *fields, struct stat_line *out)
{
	char joined[NUMBER_SIZE];
	size_t first = fields->at;
	const char *text = take_number(fields, joined);
	struct number error;

	if (decimal_scan(&text, &error) && strcmp(text, "%") == 0)
		out->error_pct = error.value;
	else
		fields->at = first;
}

/* The error comes first in every perf that was seen, and last in its manual. */
static bool take_times(struct fields *fields, struct stat_line *out)
{
	char joined[NUMBER_SIZE];
	struct number run, percent;

	if (!number_parse(fields_take(fields), &run) || run.value != floor(run.value))
		return false;

	const char *text = take_number(fields, joined);

	if (!decimal_parse(text, &percent) || percent.value > 100)
		return false;
	out->run_ns = run.value;
	out->running_pct = percent.value;
	take_error(fields, out);
	/* If one field is left, then what was taken for decimals is the metric of that name. */
	return !fields->layout->splits_decimals ||
	       (text == joined && fields->count - fields->at != 1);
}

static size_t count_slashes(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += *text == '/';
	return count;
}

/* Names hold separators: commas between slashes, and whatever else names are made of. */
static bool take_event(struct fields *fields, struct stat_line *out)
{
	bool splits_names = strchr("/:-_=.", *fields->layout->separator);
	size_t first = fields->at, slashes = 0;

	if (!is_event_name(fields_peek(fields, 0)))
		return false;
	do
		slashes += count_slashes(fields_take(fields));
	while (fields->at < fields->count && !isdigit((unsigned char)*fields_peek(fields, 0)) &&
	       (splits_names || slashes % 2 || *fields_peek(fields, 0) == '['));
	out->event = fields_join(fields, first);
	return true;
}

/* Its count is empty, and its first word, a cgroup apart, is a name that follows empty fields. */
static bool is_metric(const struct fields *fields)
{
	size_t word = fields->layout->csv == CSV_CGROUP ? 2 : 1;

	while (fields->at + word < fields->count && !has_letter(fields_peek(fields, word)))
		word++;

	size_t value_fields = fields->layout->splits_decimals ? 2 : 1;

	return word > METRIC_INDENT &&
	       (!*fields_peek(fields, word - value_fields - 1) || !*fields_peek(fields, word));
}

enum line_kind stat_parse_csv(struct fields *fields, struct stat_line *out)
{
	enum csv_fields csv = fields->layout->csv;
	char joined[NUMBER_SIZE];

	if (!*fields_peek(fields, 0))
		return is_metric(fields) ? LINE_METRIC : LINE_UNKNOWN;
	if (!stat_line_parse_count(out, take_number(fields, joined)))
		return LINE_UNKNOWN;

	const char *unit = csv == CSV_NO_UNIT ? "" : fields_take(fields);

	if (!is_unit_name(unit) || !take_event(fields, out))
		return LINE_UNKNOWN;
	out->unit = name_new(unit);

	const char *cgroup = csv == CSV_CGROUP ? fields_take(fields) : "";

	out->cgroup = *cgroup ? name_new(cgroup) : NULL;
	take_error(fields, out);
	if (csv >= CSV_NO_TIMES)
		return fields->at == fields->count && is_known_event(out->event) ? LINE_COUNT
										 : LINE_UNKNOWN;
	return take_times(fields, out) ? LINE_COUNT : LINE_UNKNOWN;
}
