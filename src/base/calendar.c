#include "base/calendar.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"

#define SECONDS_MAX 4e9

static bool is_digit(char character)
{
	return isdigit((unsigned char)character);
}

/* A number alone is taken in the default unit, unless that is 0. */
static bool parse_duration(const char *text, double default_unit, uint64_t *out_ns)
{
	static const char units[] = "smhdw";
	static const double seconds_in[] = { 1, 60, 3600, 86400, 7 * 86400 };
	char *end;
	double number = strtod(text, &end);
	const char *unit = *end ? strchr(units, *end) : NULL;

	if (!is_digit(*text) || (*end ? !unit || end[1] : default_unit == 0))
		return false;
	number *= unit ? seconds_in[unit - units] : default_unit;
	*out_ns = round_to_u64(number * (double)NS_PER_S);
	return number < SECONDS_MAX;
}

bool duration_from_text(const char *text, uint64_t *out_ns)
{
	return parse_duration(text, 0, out_ns);
}

/* Returns what follows, or NULL. */
static const char *parse_clock(const char *text, struct tm *time, uint64_t *fraction_ns)
{
	const char *rest = is_digit(*text) ? strptime(text, "%H:%M", time) : NULL;
	char *end;

	if (rest && *rest == ':')
		rest = strptime(rest + 1, "%S", time);
	if (!rest || *rest != '.')
		return rest;
	*fraction_ns = round_to_u64(fmod(strtod(rest, &end), 1) * (double)NS_PER_S);
	return end;
}

static bool parse_date(const char *text, uint64_t *out_ns)
{
	struct tm time = { .tm_isdst = -1 }, zone = { 0 };
	const char *rest = strptime(text, "%Y-%m-%d", &time);
	int day = time.tm_mday;
	uint64_t fraction_ns = 0;

	if (rest && (*rest == 'T' || *rest == ' '))
		rest = parse_clock(rest + 1, &time, &fraction_ns);

	const char *end = rest && *rest ? strptime(rest, "%z", &zone) : rest;

	if (!end || *end)
		return false;

	time_t seconds = *rest ? timegm(&time) - zone.tm_gmtoff : mktime(&time);

	*out_ns = (uint64_t)seconds * NS_PER_S + fraction_ns;
	/* February 30 would have become a day of March. */
	return seconds > 0 && seconds < (time_t)(INT64_MAX / NS_PER_S) && time.tm_mday == day;
}

bool moment_from_text(const char *text, struct typed_moment *out)
{
	struct tm time = { 0 };
	uint64_t fraction_ns = 0;
	const char *rest = parse_clock(text, &time, &fraction_ns);

	if (rest && !*rest) {
		uint64_t seconds = (uint64_t)time.tm_hour * 3600 + (uint64_t)time.tm_min * 60 +
				   (uint64_t)time.tm_sec;

		*out = (struct typed_moment){ MOMENT_OF_DAY, seconds * NS_PER_S + fraction_ns };
		return true;
	}
	out->kind = *text == '-' ? MOMENT_FROM_END : MOMENT_FROM_START;
	if (parse_duration(text + (*text == '-' || *text == '+'), 1, &out->ns))
		return true;
	out->kind = MOMENT_DATE;
	return parse_date(text, &out->ns);
}

uint64_t calendar_latest(uint64_t of_day_ns, uint64_t limit_ns)
{
	time_t limit = (time_t)(limit_ns / NS_PER_S);
	int seconds = (int)(of_day_ns / NS_PER_S);
	uint64_t found_ns = UINT64_MAX;
	struct tm day = { 0 };

	localtime_r(&limit, &day);
	for (int days_back = 0; days_back < 2 && found_ns > limit_ns; days_back++) {
		struct tm time = { .tm_year = day.tm_year,
				   .tm_mon = day.tm_mon,
				   .tm_mday = day.tm_mday - days_back,
				   .tm_hour = seconds / 3600,
				   .tm_min = seconds / 60 % 60,
				   .tm_sec = seconds % 60,
				   .tm_isdst = -1 };

		found_ns = (uint64_t)mktime(&time) * NS_PER_S + of_day_ns % NS_PER_S;
	}
	return found_ns;
}

char *calendar_format(uint64_t wall_ns)
{
	time_t seconds = (time_t)(wall_ns / NS_PER_S);
	char text[32] = "";
	struct tm local;

	if (localtime_r(&seconds, &local))
		strftime(text, sizeof(text), "%F %T", &local);
	return xstrdup(text);
}

char *calendar_format_range(uint64_t from_ns, uint64_t to_ns)
{
	AUTO_FREE char *from = calendar_format(from_ns);
	AUTO_FREE char *to = calendar_format(to_ns);

	return xasprintf("%s - %s", from,
			 *to && !strncmp(from, to, DATE_LENGTH) ? to + DATE_LENGTH + 1 : to);
}
