/* The default format: count [unit] event [cgroup] [# metric] [( +- error% )] [(percent%)] */
#include <ctype.h>

#include "base/text.h"
#include "file/stat/layout.h"

#define BLANKS " \t"
#define RUNS_MAX 1000000

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, BLANKS);
}

/* "+-  4.50%" */
static double find_error(const char *line)
{
	struct number error;

	while ((line = strstr(line, "+-"))) {
		line = skip_blanks(line + 2);
		if (decimal_scan(&line, &error) && *line == '%')
			return error.value;
	}
	return -1;
}

/* "(75.01%)" or "[75.01%]". With neither, the event was counted all the time. */
static double find_percent(const char *text)
{
	struct number percent;

	while ((text = strpbrk(text, "(["))) {
		text = skip_blanks(text + 1);
		if (decimal_scan(&text, &percent) && *text == '%' && percent.value <= 100)
			return percent.value;
	}
	return 100;
}

bool stat_parse_title(const char *line, struct stat_title *out)
{
	static const char title[] = "Performance counter stats for ";
	const char *subject = skip_blanks(line);
	struct number count;

	if (!starts_with(subject, title))
		return false;
	subject += strlen(title);
	*out = (struct stat_title){ .is_given = true, .target = STAT_TARGET_TASKS };
	if (starts_with(subject, "'system wide'") || starts_with(subject, "'CPU(s) "))
		out->target = STAT_TARGET_CPUS;
	/* perf stat report names the perf that recorded, whatever that counted. */
	else if (strstr(subject, " stat ") && strstr(subject, " rec"))
		out->target = STAT_TARGET_UNKNOWN;

	const char *runs = strrchr(subject, '(');

	runs = runs ? runs + 1 : "";
	if (number_scan(&runs, &count) && starts_with(runs, " runs)") && count.value <= RUNS_MAX)
		out->runs = (unsigned int)count.value;
	return true;
}

/* "0.5 seconds time elapsed", or "0.5 +- 0.1 seconds time elapsed ( +- 20.00% )" */
bool stat_parse_elapsed(const char *line, struct stat_elapsed *out)
{
	struct number seconds;

	line = skip_blanks(line);
	if (!decimal_scan(&line, &seconds) || seconds.value > STAT_SECONDS_MAX)
		return false;
	line = skip_blanks(line);
	if (starts_with(line, "+-"))
		line += strspn(line, "+-.,0123456789" BLANKS);
	*out = (struct stat_elapsed){ seconds.value, find_error(line) };
	return starts_with(line, "seconds time elapsed");
}

static bool is_remark(const char *word)
{
	return strchr("#(", *word) || (*word == '[' && !isalpha((unsigned char)word[1]));
}

static bool could_be_event(const char *word)
{
	return is_known_event(word) || (is_event_name(word) && strpbrk(word, "_.:-"));
}

/* Of two words, the first is a unit if it follows the count closely, and else an event. */
static bool take_names(struct fields *fields, bool closely, struct stat_line *out)
{
	const char *first = fields_peek(fields, 0), *second = fields_peek(fields, 1);

	if (!is_remark(second) && *second != '[' && is_unit_name(first) && !could_be_event(first) &&
	    (closely || is_known_event(second)))
		out->unit = name_new(fields_take(fields));

	size_t event = fields->at;

	if (!is_event_name(fields_take(fields)))
		return false;
	/* With --no-merge, the PMU follows the name. */
	if (*fields_peek(fields, 0) == '[' && !is_remark(fields_peek(fields, 0)))
		fields->at++;
	out->event = fields_join(fields, event);
	/* An old form. */
	if (strcmp(fields_peek(fields, 0), "(msec)") == 0) {
		name_set(&out->unit, "msec");
		fields->at++;
	}
	if (!is_remark(fields_peek(fields, 0)))
		out->cgroup = name_new(fields_take(fields));
	return is_remark(fields_peek(fields, 0));
}

/* "12 files copied" has the words of a count too, but neither perf's columns nor its names. */
static bool is_plausible(const struct stat_layout *layout, const char *after_count,
			 const struct stat_line *line)
{
	bool has_columns = strstr(after_count, "  ") || strpbrk(after_count, "\t#");

	if (layout->is_timed)
		return true;
	if (layout->is_framed)
		return has_columns || is_known_event(line->event);
	return could_be_event(line->event) &&
	       (has_columns || (layout->is_excerpt && is_known_event(line->event)));
}

enum line_kind stat_parse_text(struct fields *fields, struct stat_line *out)
{
	const char *text = fields_rest(fields);
	enum line_kind kind = LINE_METRIC;

	if (starts_with(text, "Topdown"))
		return LINE_METRIC_GROUP;
	if (strcmp(fields_peek(fields, 0), "#") != 0 &&
	    (*text != '(' || text[strspn(text, "()+-%.,0123456789" BLANKS)])) {
		if (!stat_line_scan_count(out, &text) || !isblank((unsigned char)*text))
			return LINE_UNKNOWN;
		while (fields->at < fields->count && fields_rest(fields) < text)
			fields->at++;
		if (!take_names(fields, !isblank((unsigned char)text[1]), out) ||
		    !is_plausible(fields->layout, text, out))
			return LINE_UNKNOWN;
		kind = LINE_COUNT;
	}
	out->error_pct = find_error(fields_rest(fields));
	out->running_pct = find_percent(fields_rest(fields));
	return kind;
}
