#include "file/stat/layout.h"

#include <ctype.h>

#include "base/text.h"

#define DIGITS "0123456789"
#define COMM_MAX 15
/* No task's name is likely to begin with a number that has so many. */
#define THREAD_TIME_DECIMALS 6
/* How many places in a line are tried as the start of its separator. */
#define GUESSES_MAX 12
/* Past this, a run time does not fit in 64 bits. */
#define RUN_NS_MAX 1.8e19

/* perf quotes nothing, but a spreadsheet does. Returns the start of the next field, or NULL. */
static char *cut_field(struct fields *fields, char *start)
{
	const char *separator = fields->layout->separator;
	char *end = *start == '"' ? strchr(start + 1, '"') : NULL, *next;

	if (end && (!end[1] || starts_with(end + 1, separator))) {
		start++;
		next = end[1] ? end + 1 : NULL;
	} else {
		next = strstr(start + (starts_with(start, "<not ") ? strlen("<not ") : 0),
			      separator);
		end = next ? next : start + strlen(start);
	}
	while (end > start && end[-1] == ' ')
		end--;
	*end = '\0';
	fields->items[fields->count++] = start + strspn(start, " ");
	return next ? next + strlen(separator) : NULL;
}

static void split_at(struct fields *fields, const char *line, const char *delimiters)
{
	char *at = fields->copy, *rest;

	*(char *)mempcpy(at, line, strnlen(line, STAT_LINE_MAX)) = '\0';
	fields->line = line;
	fields->count = fields->at = 0;
	if (!delimiters) {
		while (at && fields->count < FIELDS_MAX)
			at = cut_field(fields, at);
		return;
	}
	for (at = strtok_r(at, delimiters, &rest); at && fields->count < FIELDS_MAX;
	     at = strtok_r(NULL, delimiters, &rest))
		fields->items[fields->count++] = at;
}

static void split(struct fields *fields, const char *line, const struct stat_layout *layout)
{
	fields->layout = layout;
	split_at(fields, line, *layout->separator ? NULL : " \t");
}

const char *fields_peek(const struct fields *fields, size_t ahead)
{
	return fields->at + ahead < fields->count ? fields->items[fields->at + ahead] : "";
}

const char *fields_take(struct fields *fields)
{
	const char *field = fields_peek(fields, 0);

	fields->at += fields->at < fields->count;
	return field;
}

const char *fields_rest(const struct fields *fields)
{
	return fields->at < fields->count ? fields->line + (fields_peek(fields, 0) - fields->copy)
					  : "";
}

name_t fields_join(const struct fields *fields, size_t first)
{
	const char *start = fields->items[first], *last = fields->items[fields->at - 1];

	return name_new_n(fields->line + (start - fields->copy),
			  (size_t)(last - start) + strlen(last));
}

bool is_unit_name(const char *word)
{
	return !*word || isalpha((unsigned char)*word) || *word == '%';
}

/* Only a tracepoint may begin with a digit. */
bool is_event_name(const char *word)
{
	const char *colon = strchr(word, ':');

	return isalpha((unsigned char)*word) ||
	       (isdigit((unsigned char)*word) && colon && isalpha((unsigned char)colon[1]));
}

static bool take_time(struct fields *fields, struct stat_line *out)
{
	const struct stat_layout *layout = fields->layout;
	size_t decimals = layout->aggr == AGGR_THREAD ? THREAD_TIME_DECIMALS : 1;
	struct number time;

	while (*layout->separator == ' ' && fields->at < fields->count && !*fields_peek(fields, 0))
		fields->at++;

	const char *field = fields_take(fields);

	out->summary = strcmp(field, "summary") == 0;
	if (out->summary || !decimal_parse(field, &time))
		return out->summary;
	out->time = time.value;
	return layout->format == STAT_TEXT ? time.decimals == TIME_DECIMALS
					   : time.decimals >= decimals;
}

static bool aggr_id_fits(const char *aggr_id, enum aggr_fields aggr)
{
	enum scope scope = aggr_id_scope(aggr_id);

	if (aggr == AGGR_CPUS)
		return scope == SCOPE_CORE || scope == SCOPE_SOCKET || scope == SCOPE_NODE;
	/* With -A, an event with percore=1 is listed by core. */
	if (aggr == AGGR_CPU)
		return scope == SCOPE_CPU || scope == SCOPE_CORE;
	return aggr == AGGR_THREAD ? scope == SCOPE_THREAD : !aggr_id;
}

/* A task's name may hold anything, even what reads as a count, but is short if it has blanks. */
static bool take_thread(struct fields *fields, struct stat_line *out)
{
	size_t first = fields->at, end = 0;

	for (size_t i = first; i < fields->count; i++) {
		if (fields->items[i] - fields->items[first] > COMM_MAX)
			break;

		const char *dash = strrchr(fields->items[i], '-');

		if (dash && (i == first || dash - fields->items[first] <= COMM_MAX) &&
		    aggr_id_fits(dash, AGGR_THREAD))
			end = i + 1;
	}
	if (!end)
		return false;
	fields->at = end;
	out->aggr_id = fields_join(fields, first);
	return true;
}

static bool take_aggr(struct fields *fields, struct stat_line *out)
{
	enum aggr_fields aggr = fields->layout->aggr;
	struct number cpus;

	if (aggr == AGGR_THREAD)
		return take_thread(fields, out);
	if (aggr == AGGR_NONE)
		return true;
	if (!aggr_id_fits(fields_peek(fields, 0), aggr))
		return false;
	out->aggr_id = name_new(fields_take(fields));
	if (aggr == AGGR_CPU)
		return true;
	if (!number_parse(fields_take(fields), &cpus) || cpus.value > UINT16_MAX)
		return false;
	out->cpus = (unsigned int)cpus.value;
	return true;
}

/* In every format the figure stands just before its name, with three decimals or more. */
static double find_cpus_utilized(const char *line)
{
	const char *end = strstr(line, "CPUs utilized"), *start;
	struct number cpus;

	while (end && end > line && !isdigit((unsigned char)end[-1]))
		end--;
	for (start = end; start && start > line && strchr(DIGITS, start[-1]);)
		start--;
	if (!start || end - start < 3 || start == line || !strchr(".,", *--start))
		return 0;
	while (start > line && strchr(DIGITS, start[-1]))
		start--;
	return decimal_scan(&start, &cpus) ? cpus.value : 0;
}

static enum line_kind parse(struct fields *fields, struct stat_line *out)
{
	const struct stat_layout *layout = fields->layout;
	enum line_kind kind = LINE_UNKNOWN;

	stat_line_deinit(out);
	fields->at = 0;
	if (layout->format == STAT_JSON) {
		kind = stat_parse_json(fields->line, out);
		if (kind == LINE_COUNT && ((out->time >= 0) != layout->is_timed ||
					   !aggr_id_fits(out->aggr_id, layout->aggr)))
			return LINE_UNKNOWN;
	} else if ((!layout->is_timed || take_time(fields, out)) && take_aggr(fields, out)) {
		kind = layout->format == STAT_CSV ? stat_parse_csv(fields, out)
						  : stat_parse_text(fields, out);
	}
	if (kind == LINE_COUNT && !layout->splits_decimals && is_clock_event(out->event))
		out->cpus_utilized = find_cpus_utilized(fields->line);
	return out->time > STAT_SECONDS_MAX || out->run_ns > RUN_NS_MAX ? LINE_UNKNOWN : kind;
}

enum line_kind stat_layout_parse(const struct stat_layout *layout, const char *line,
				 struct stat_line *out)
{
	struct stat_layout untimed = *layout;
	struct fields fields;

	split(&fields, line, layout);

	enum line_kind kind = parse(&fields, out);

	if (kind == LINE_COUNT || !layout->is_timed)
		return kind;
	untimed.is_timed = false;
	fields.layout = &untimed;

	enum line_kind as_summary = parse(&fields, out);

	if (as_summary == LINE_COUNT || kind == LINE_UNKNOWN)
		return as_summary;
	fields.layout = layout;
	return parse(&fields, out);
}

/* Tries each choice of the fields before the count. The layout is that of the fields. */
static bool detect_head(struct stat_layout *layout, struct fields *fields, struct stat_line *out)
{
	bool is_bare = layout->format == STAT_TEXT || layout->csv >= CSV_NO_TIMES;
	bool needs_time = is_bare && !layout->is_framed && !layout->is_excerpt;

	for (int untimed = 0; untimed <= !needs_time; untimed++) {
		for (enum aggr_fields aggr = 0; aggr <= AGGR_NONE; aggr++) {
			layout->is_timed = !untimed;
			layout->aggr = aggr;
			if (parse(fields, out) == LINE_COUNT)
				return true;
		}
	}
	return false;
}

/* Gives the next candidate: a run of punctuation after a figure, or the start of one. */
static bool next_separator(const char **at, int *guesses, char separator[SEPARATOR_MAX + 1])
{
	size_t length = strlen(separator);
	const char *text = *at;

	if (length && length < SEPARATOR_MAX && text[length] &&
	    !isalnum((unsigned char)text[length])) {
		separator[length] = text[length];
		return true;
	}
	while ((text = strpbrk(text, DIGITS ">"))) {
		text += 1 + (text[1] == '"');
		if (*text && *text != '.' && !isalnum((unsigned char)*text))
			break;
	}
	if (!text || ++*guesses > GUESSES_MAX)
		return false;
	*at = text;
	memset(separator, 0, SEPARATOR_MAX + 1);
	*separator = *text;
	return true;
}

static bool detect_csv(struct stat_layout *layout, const char *line, struct stat_line *out)
{
	struct fields fields;
	int guesses = 0;

	layout->format = STAT_CSV;
	for (const char *at = line; next_separator(&at, &guesses, layout->separator);) {
		enum csv_fields last =
			isblank((unsigned char)*layout->separator) ? CSV_CGROUP : CSV_NO_UNIT;

		split(&fields, line, layout);
		for (int splits = strcmp(layout->separator, ",") == 0; splits >= 0; splits--) {
			layout->splits_decimals = splits;
			for (enum csv_fields csv = 0; csv <= (splits ? CSV_CGROUP : last); csv++) {
				layout->csv = csv;
				if (fields.count > 1 && detect_head(layout, &fields, out))
					return true;
			}
		}
	}
	return false;
}

enum line_kind stat_layout_detect(struct stat_layout *layout, const char *line, bool is_excerpt,
				  struct stat_line *out)
{
	const struct stat_layout undecided = { .is_framed = layout->is_framed,
					       .is_excerpt = is_excerpt };
	bool is_json = strstr(line, STAT_JSON_KEY);
	struct fields fields;

	*layout = undecided;
	layout->format = is_json ? STAT_JSON : STAT_TEXT;
	split(&fields, line, layout);
	if (detect_head(layout, &fields, out))
		return LINE_COUNT;
	*layout = undecided;
	if (!is_json && detect_csv(layout, line, out))
		return LINE_COUNT;
	*layout = undecided;
	return LINE_UNKNOWN;
}

bool stat_line_is_filler(const char *line)
{
	const char *words = line + strspn(line, DIGITS " \t.,;\"|()+-#");
	bool is_comment = *line == '#' && (isblank((unsigned char)line[1]) || line[1] == '#');
	/* A run in the list of --table: "0.4900 (-0.0100) ###" */
	bool is_run = !*words && (strstr(line, " (+") || strstr(line, " (-"));

	return is_comment || is_run || !line[strspn(line, " \t,;\"|#`-=")] ||
	       starts_with(words, "seconds user") || starts_with(words, "seconds sys") ||
	       strstr(line, "perf stat");
}

bool stat_line_names_event(const char *line)
{
	struct fields fields;

	split_at(&fields, line, " \t,;|\"");
	/* Metrics have events in their names. */
	for (size_t i = 0; i < fields.count && strcmp(fields.items[i], "#") != 0; i++)
		if (is_known_event(fields.items[i]))
			return true;
	return false;
}

static bool is_time(const char *text)
{
	struct number time;

	return decimal_scan(&text, &time) && time.decimals == TIME_DECIMALS;
}

/* Whether an event stands where it would: after a count and a unit, and before a time. */
static bool resembles_csv(struct fields *fields)
{
	struct number percent;
	bool has_figure = false, has_event = false;

	for (fields->at = 0; fields->at < fields->count; fields->at++) {
		const char *field = fields_peek(fields, 0);

		has_figure |= isdigit((unsigned char)*field) != 0;
		if (fields->at < 2 || !is_event_name(field) ||
		    (!*fields_peek(fields, 1) && !*fields_peek(fields, 2)))
			continue;
		has_event |= is_known_event(field) || !*fields->items[fields->at - 1] ||
			     (decimal_parse(fields_peek(fields, 2), &percent) &&
			      percent.decimals == 2 && percent.value <= 100);
	}
	return has_figure && has_event;
}

bool stat_line_resembles_perf(const struct stat_layout *layout, const char *line)
{
	static const char *const phrases[] = { "Performance counter stat", "seconds time elapsed",
					       "<not counted>", "<not supported>", STAT_JSON_KEY };
	struct stat_layout guess = { 0 };
	struct fields fields;
	bool is_in_text = layout->is_framed || (layout->format == STAT_TEXT && !layout->is_timed);
	int guesses = 0;

	for (size_t i = 0; i < ARRAY_SIZE(phrases); i++)
		if (strstr(line, phrases[i]))
			return true;
	if (strstr(line, "\"event\"") && strstr(line, "\"event-runtime\""))
		return true;
	if (layout->is_timed && is_time(line))
		return true;
	split(&fields, line, &guess);
	for (size_t i = 0; i + 1 < fields.count; i++)
		is_in_text |= is_time(fields.items[i]) && !strpbrk(fields.items[i], ",;");
	if (is_in_text && stat_line_names_event(line))
		return true;
	for (const char *at = line; next_separator(&at, &guesses, guess.separator);) {
		split(&fields, line, &guess);
		if (strcmp(guess.separator, " ") != 0 && resembles_csv(&fields))
			return true;
	}
	return false;
}
