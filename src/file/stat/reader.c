#include "file/stat/reader.h"

#include <math.h>

#include "base/nls.h"
#include "base/table.h"
#include "base/text.h"
#include "base/units.h"

void block_deinit(struct block *block)
{
	vec_foreach (parsed, &block->lines)
		stat_line_deinit(parsed);
	vec_free(&block->lines);
	*block = (struct block){ .time = -1 };
}

static void forget_position(struct stat_reader *reader)
{
	block_deinit(&reader->pending);
	stat_line_deinit(&reader->carried);
	reader->period = reader->given = 0;
	reader->layout = (struct stat_layout){ 0 };
	reader->title = (struct stat_title){ 0 };
	reader->is_marked = reader->has_skipped = reader->in_metric_group = false;
	reader->unread = (struct unread_lines){ 0 };
}

struct error *stat_reader_rewind(struct stat_reader *reader)
{
	forget_position(reader);
	reader->input.number = 0;
	return stream_seek(reader->input.stream, 0);
}

void stat_reader_deinit(struct stat_reader *reader)
{
	forget_position(reader);
	text_input_deinit(&reader->input);
}

/* Undoes what a terminal log or a web page adds: colours, and no-break spaces. */
static void tidy(char *line)
{
	for (const char *from = line; (*line = *from); from++) {
		if (*from == '\033' && from[1] == '[' &&
		    from[2 + strspn(from + 2, "0123456789;")]) {
			from += 2 + strspn(from + 2, "0123456789;");
			continue;
		}
		if (*from == '\xc2' && from[1] == '\xa0') {
			from++;
			*line = ' ';
		}
		line++;
	}
}

/* Follows the lines around the counts. True if the line starts a report or ends one. */
static bool take_boundary(struct stat_reader *reader, const char *line)
{
	struct block *block = &reader->pending;
	struct stat_title title = { 0 };
	struct stat_elapsed elapsed;
	/* A thread may be called the same, but then its id follows. */
	bool is_mark = strstr(line, "# started on ") && !strchr(line, '-');

	if (stat_parse_elapsed(line, &elapsed)) {
		/* With --null there are no counts, and with --metric-only none that can be read. */
		if (block->lines.count ? block->time < 0
				       : block->title.is_given && !reader->has_skipped)
			block->elapsed = elapsed;
	} else if (!is_mark && !stat_parse_title(line, &title)) {
		return false;
	}
	reader->layout = (struct stat_layout){ .is_framed = title.is_given };
	reader->has_skipped = false;
	reader->title = title;
	reader->is_marked = is_mark || (reader->is_marked && title.is_given);
	return true;
}

/* The first count of a report decides its layout. */
static enum line_kind parse_line(struct stat_reader *reader, const char *line)
{
	if (reader->layout.format)
		return stat_layout_parse(&reader->layout, line, &reader->carried);
	reader->layout_line = reader->input.number;
	return stat_layout_detect(&reader->layout, line, reader->is_excerpt, &reader->carried);
}

/* A line that was cut may still parse, as "1234 cyc" or with "10" for "100.00". */
static bool may_be_cut(const char *line, const struct stat_line *parsed)
{
	const char *last = line + strlen(line) - 1;

	if (parsed->run_ns < 0)
		return !strchr(line, '#') && !is_known_event(parsed->event);
	return parsed->running_pct < 100 && strchr("0123456789", *last) &&
	       (last - line < 2 || !strchr(".,", last[-2]));
}

static struct error *refuse_own_text(void)
{
	return error_new(ERROR_FORMAT,
			 _("this is pmtop's own text, which is only for people: save it with -j"));
}

/* Of a count that cannot be read: perf has its spread in parentheses, and rates in /sec. */
static bool has_own_remarks(const char *line)
{
	return (strstr(line, " +-") && !strchr(line, '(')) ||
	       !strcmp(line + excess(strlen(line), 3), " /s");
}

/* The command's own output may stand anywhere, but what could be a count is never passed over. */
static struct error *skip_line(struct stat_reader *reader, const char *line)
{
	const struct stat_layout *layout = &reader->layout;
	struct unread_lines *unread = &reader->unread;

	line += strspn(line, " \t");
	if (stat_line_is_filler(line))
		return NULL;
	if (reader->input.unfinished && layout->format && strpbrk(line, "0123456789<{")) {
		unread->is_cut_off = true;
		return NULL;
	}

	bool resembles_perf = stat_line_resembles_perf(layout, line);

	if (resembles_perf && has_own_remarks(line))
		return refuse_own_text();
	if (resembles_perf)
		return layout->format
			       ? error_new(
					 ERROR_FORMAT,
					 _("cannot read '%.80s' with the fields of line %lu; save "
					   "it as perf prints it, and other reports apart"),
					 line, reader->layout_line)
			       : error_new(ERROR_FORMAT,
					   _("cannot read '%.80s'; save it as perf prints it, with "
					     "nothing in front"),
					   line);
	reader->has_skipped = true;
	if (!unread->first)
		unread->first = reader->input.number;
	if (!unread->first_doubtful &&
	    (layout->format || layout->is_framed || stat_line_names_event(line)))
		unread->first_doubtful = reader->input.number;
	return NULL;
}

/* An event with two metrics has its spread and running share on the second one's line. */
static void take_metric(struct stat_reader *reader)
{
	struct block *block = &reader->pending;

	if (reader->layout.format != STAT_TEXT || reader->in_metric_group || !block->lines.count)
		return;

	struct stat_line *last = &block->lines.items[block->lines.count - 1];

	last->running_pct = fmin(last->running_pct, reader->carried.running_pct);
	last->error_pct = fmax(last->error_pct, reader->carried.error_pct);
}

/* Its lines of events look much like perf's. These two do not, and are never translated. */
static bool is_own_text(const char *line)
{
	const char *point = line + strspn(line, " 0123456789,");

	return (*point == '.' && strspn(point + 1, "0123456789") == strlen("000000") &&
		starts_with(point + strlen(".000000"), " s  ")) ||
	       (strstr(line, " BASELINE ") && strstr(line, " CHANGE%"));
}

/* Leaves a count in carried, and otherwise that empty. */
static struct error *take_line(struct stat_reader *reader, char *line)
{
	if (strlen(line) > STAT_LINE_MAX)
		line[STAT_LINE_MAX] = '\0';
#ifndef HAVE_JANSSON
	if (strstr(line, STAT_JSON_KEY))
		return error_new(ERROR_UNSUPPORTED,
				 _("this build cannot read JSON, as it lacks jansson"));
#endif
	if (is_own_text(line))
		return refuse_own_text();

	enum line_kind kind = parse_line(reader, line);

	if (kind == LINE_COUNT && reader->input.unfinished && may_be_cut(line, &reader->carried))
		kind = LINE_UNKNOWN;
	if (kind == LINE_METRIC)
		take_metric(reader);
	else if (kind != LINE_UNKNOWN)
		reader->in_metric_group = kind == LINE_METRIC_GROUP;
	if (kind == LINE_COUNT)
		return stat_line_settle_unit(&reader->carried);
	stat_line_deinit(&reader->carried);
	return kind == LINE_UNKNOWN ? skip_line(reader, line) : NULL;
}

static struct error *add_carried(struct stat_reader *reader)
{
	struct block *block = &reader->pending;
	const struct stat_line *line = &reader->carried;

	if (block->lines.count == BLOCK_LINES_MAX)
		return error_new(ERROR_FORMAT, _("a report may have at most %d lines"),
				 BLOCK_LINES_MAX);
	/* Cgroups may contain each other, and only rows of their own can say so. */
	if (line->aggr_id && block->lines.count && line->cgroup != block->lines.items[0].cgroup)
		return error_new(
			ERROR_FORMAT,
			_("cgroups that are split by CPU cannot be added up; count without -A or --per-*"));
	if (!block->lines.count) {
		block->time = line->time;
		block->is_marked = reader->is_marked;
		reader->is_marked = false;
	}
	vec_push(&block->lines, *line);
	reader->carried = STAT_LINE_EMPTY;
	return NULL;
}

/* Reads up to a boundary or a change of time. */
static struct error *fill_pending(struct stat_reader *reader)
{
	struct block *block = &reader->pending;

	for (char *line;;) {
		block->title = reader->title;
		if (reader->carried.event) {
			if (block->lines.count && block->time != reader->carried.time) {
				block->is_continued =
					block->time >= 0 && reader->carried.time > block->time;
				return NULL;
			}
			TRY(text_input_blame(&reader->input, add_carried(reader)));
		}
		TRY(text_input_next(&reader->input, &line));
		if (!line)
			return NULL;
		tidy(line);
		if (!take_boundary(reader, line))
			TRY(text_input_blame(&reader->input, take_line(reader, line)));
		else if (!block_is_empty(block))
			return NULL;
	}
}

static bool is_alike(const void *left, const void *right)
{
	const struct stat_line *a = left, *b = right;

	return a->event == b->event && a->aggr_id == b->aggr_id && a->cgroup == b->cgroup;
}

/* No two runs take the same number of nanoseconds, but one run's events do. */
static bool are_of_one_run(const struct stat_line *a, const struct stat_line *b)
{
	return a->run_ns > 0 && a->run_ns == b->run_ns;
}

/* Reports that were appended with nothing between show only by repeating the same lines. */
static size_t find_period(const struct block *block)
{
	const struct stat_line *lines = block->lines.items;
	size_t count = block->lines.count;

	if (block->is_marked || block->title.is_given || block->time >= 0)
		return count;
	for (size_t period = 1; period <= count / 2; period++) {
		size_t same = period;

		while (count % period == 0 && same < count &&
		       is_alike(&lines[same], &lines[same - period]))
			same++;
		if (same == count)
			return are_of_one_run(&lines[0], &lines[period]) ? count : period;
	}
	return count;
}

static void number_repeats(struct block *block)
{
	struct table latest = { 0 };

	vec_foreach (parsed, &block->lines) {
		uint64_t key =
			hash_mix(hash_mix((uintptr_t)parsed->event, (uintptr_t)parsed->aggr_id * 3),
				 (uintptr_t)parsed->cgroup);
		struct stat_line *earlier = table_find(&latest, key, is_alike, parsed);

		if (earlier) {
			parsed->repeat = earlier->repeat + 1;
			table_remove(&latest, key, earlier);
		}
		table_add(&latest, key, parsed);
	}
	table_deinit(&latest);
}

struct error *stat_reader_next(struct stat_reader *reader, struct block *out)
{
	struct block *pending = &reader->pending;

	if (reader->given == pending->lines.count) {
		pending->lines.count = reader->given = 0;
		block_deinit(pending);
		TRY(fill_pending(reader));
		reader->period = find_period(pending);
	}
	block_deinit(out);
	*out = *pending;
	memset(&out->lines, 0, sizeof(out->lines));
	for (size_t i = 0; i < reader->period; i++) {
		vec_push(&out->lines, pending->lines.items[reader->given]);
		pending->lines.items[reader->given++] = STAT_LINE_EMPTY;
	}
	number_repeats(out);
	return NULL;
}
