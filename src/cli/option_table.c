/* The table of options, and the parsers of their arguments. */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <pwd.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/nls.h"
#include "base/text.h"
#include "cli/options.h"
#include "event/tables.h"

#define MIN_DELAY_NS (10 * NS_PER_MS)
#define MAX_DELAY_NS (86400 * NS_PER_S)
#define MAX_RUNS 100000
/* A record's size has 16 bits, and the kernel copies whole words. */
#define MAX_COPY_SIZE 65528
#define MEMBER(type, options, spec) ((type *)(void *)((char *)(options) + (spec)->value))

/* Not negative. Takes a decimal comma as well as a point. */
static bool real_parse(const char *text, double *out)
{
	AUTO_FREE char *copy = xstrdup(text);
	char *comma = strchr(copy, ','), *end;

	if (comma)
		*comma = '.';
	*out = strtod(copy, &end);
	return end != copy && !*end && isfinite(*out) && *out >= 0;
}

static struct error *duration_parse(const char *text, uint64_t unit_ns, uint64_t *out_ns)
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

static struct error *option_count(const struct option_spec *spec, const char *text, uint64_t max,
				  uint64_t *out)
{
	AUTO_FREE char *what = xasprintf("--%s", spec->name);

	return count_parse(what, text, max, out);
}

#define DEFINE_OPTION(name)                                              \
	static struct error *name(struct options *options UNUSED,        \
				  const struct option_spec *spec UNUSED, \
				  const char *argument UNUSED)

DEFINE_OPTION(set_flag)
{
	*MEMBER(bool, options, spec) = true;
	return NULL;
}

DEFINE_OPTION(set_text)
{
	if (!*argument)
		return error_new(ERROR_USAGE, _("--%s cannot be empty"), spec->name);
	*MEMBER(const char *, options, spec) = argument;
	return NULL;
}

DEFINE_OPTION(set_count)
{
	return option_count(spec, argument, INT64_MAX, MEMBER(uint64_t, options, spec));
}

DEFINE_OPTION(set_repeat)
{
	return option_count(spec, argument, MAX_RUNS, &options->repeat);
}

DEFINE_OPTION(set_top)
{
	uint64_t top;

	TRY(option_count(spec, argument, INT32_MAX, &top));
	options->selection.top = (size_t)top;
	return NULL;
}

DEFINE_OPTION(set_delay)
{
	uint64_t before = options->delay_ns;

	TRY(duration_parse(argument, spec->value, &options->delay_ns));
	if (before && before != options->delay_ns)
		return error_new(ERROR_USAGE, _("two different delays were given; give only one"));
	return NULL;
}

DEFINE_OPTION(set_min_cpu)
{
	if (!real_parse(argument, &options->selection.min_cpu_pct))
		return error_new(ERROR_USAGE, _("--min-cpu: '%s' is not a percentage"), argument);
	return NULL;
}

DEFINE_OPTION(set_moment)
{
	if (moment_from_text(argument, MEMBER(struct typed_moment, options, spec)))
		return NULL;
	return error_new(
		ERROR_USAGE,
		_("--%s: '%s' is not a time such as 2026-03-01T14:02, 14:02:10, 90s or -10m"),
		spec->name, argument);
}

/* "500M", "2G", "2GB" or "2GiB", all in powers of 1024. */
static bool size_parse(const char *text, uint64_t *out)
{
	static const char units[] = "KMGT";
	char *end;
	double number = strtod(text, &end);
	const char *unit = *end ? strchr(units, *end) : NULL;

	if (!isdigit((unsigned char)*text) || !unit ||
	    (end[1] && strcmp(end + 1, "B") != 0 && strcmp(end + 1, "iB") != 0))
		return false;
	*out = round_to_u64(ldexp(number, 10 * (int)(unit - units + 1)));
	return true;
}

DEFINE_OPTION(set_keep)
{
	struct keep given = { 0 }, *keep = &options->keep;

	if (!size_parse(argument, &given.bytes) && !duration_from_text(argument, &given.age_ns))
		return error_new(
			ERROR_USAGE,
			_("--keep: '%s' is neither an age such as 12h or 7d, nor a size such as 500M or 2G"),
			argument);
	if (argument[strlen(argument) - 1] == 'm')
		return error_new(
			ERROR_USAGE,
			_("--keep: '%s' may mean minutes or megabytes; give a size in M, or an age in s, h or d"),
			argument);
	if (given.bytes < KEEP_BYTES_MIN && given.age_ns < KEEP_AGE_MIN_NS)
		return error_new(ERROR_USAGE,
				 _("--keep: '%s' is too little; give at least 60s or 100K"),
				 argument);
	if (given.bytes ? keep->bytes : keep->age_ns)
		return error_new(ERROR_USAGE, _("give --keep one age and one size at most"));
	*keep = (struct keep){ keep->age_ns + given.age_ns, keep->bytes + given.bytes };
	return NULL;
}

DEFINE_OPTION(set_action)
{
	/* --help and --version answer whatever else was given. */
	if (options->action != ACTION_HELP && options->action != ACTION_VERSION)
		options->action = (enum action)spec->value;
	return NULL;
}

DEFINE_OPTION(add_scope)
{
	if (!options->scopes)
		options->first_scope = (enum scope)spec->value;
	options->scopes |= SCOPE_BIT(spec->value);
	return NULL;
}

DEFINE_OPTION(add_to_list)
{
	char **list = MEMBER(char *, options, spec);
	AUTO_FREE char *before = *list;

	*list = before ? xasprintf("%s,%s", before, argument) : xstrdup(argument);
	return NULL;
}

DEFINE_OPTION(set_tables)
{
	if (access(argument, R_OK))
		return error_errno(errno, _("cannot read %s"), argument);
	tables_set_path(argument);
	return NULL;
}

static struct error *add_ids(struct id_list *ids, const struct option_spec *spec, const char *text)
{
	if (!id_list_parse(ids, text) || !ids->count)
		return error_new(ERROR_USAGE,
				 _("--%s: '%s' is not a list of numbers such as 1,4-7"), spec->name,
				 text);
	return NULL;
}

DEFINE_OPTION(set_cpus)
{
	return add_ids(&options->target.cpus, spec, argument);
}

static struct error *user_parse(const char *text, uid_t *out)
{
	const struct passwd *account = getpwnam(text);
	char *end;
	unsigned long number = strtoul(text, &end, 10);

	if (!account && (!isdigit((unsigned char)*text) || *end || number >= UINT32_MAX))
		return error_new(ERROR_USAGE, _("there is no user '%s': give a name or a number"),
				 text);
	*out = account ? account->pw_uid : (uid_t)number;
	return NULL;
}

/* Whatever could not be a list of numbers is a name. */
static struct error *add_processes(struct options *options, const struct option_spec *spec,
				   const char *text)
{
	static const char of_numbers[] = "0123456789-," WHITE_SPACE;

	if (!text[strspn(text, of_numbers)])
		return add_ids(&options->target.ids, spec, text);
	for (text += strspn(text, ","); *text; text += strspn(text, ",")) {
		const char *end = strchrnul(text, ',');
		AUTO_FREE char *item = text_trimmed(text, end);

		if (item[strspn(item, of_numbers)])
			vec_push(&options->target.names, steal(item));
		else
			TRY(add_ids(&options->target.ids, spec, item));
		text = end;
	}
	return NULL;
}

DEFINE_OPTION(set_target)
{
	struct target *target = &options->target;
	enum target_kind kind = (enum target_kind)spec->value;

	if (target->chosen && target->kind != kind)
		return error_new(ERROR_USAGE, _("give only one of -a, -p, -t, -u and -G"));
	target->kind = kind;
	target->chosen = true;
	if (kind == TARGET_PROCESSES)
		return add_processes(options, spec, argument);
	if (kind == TARGET_THREADS)
		return add_ids(&target->ids, spec, argument);
	if (kind == TARGET_CGROUP)
		target->cgroup = argument;
	if (kind != TARGET_USER)
		return NULL;
	options->user = argument;
	return user_parse(argument, &target->uid);
}

DEFINE_OPTION(set_format)
{
	enum report_format format = (enum report_format)spec->value;

	if (format == REPORT_CSV) {
		options->separator = strcmp(argument, "\\t") ? argument : "\t";
		if (!*argument || strpbrk(argument, "\"\r\n"))
			return error_new(
				ERROR_USAGE,
				_("the separator cannot be empty, a quote or a line break"));
		if (options->format == REPORT_PERF_CSV)
			return NULL;
	}
	/* -x gives --perf-csv its separator. */
	if (options->format != REPORT_TEXT && options->format != format &&
	    (options->format != REPORT_CSV || format != REPORT_PERF_CSV))
		return error_new(ERROR_USAGE,
				 _("give only one of -x, -j, --perf-csv and --folded"));
	options->format = format;
	return NULL;
}

/* In the order of enum call_graph, and then perf's other one. */
static const char *const unwinders[] = { "auto", "fp", "dwarf", "lbr", NULL };
/* In the order of enum tree_direction. */
static const char *const directions[] = { "top-down", "bottom-up", NULL };

int option_word_index(const struct option_spec *spec, const char *argument)
{
	for (int i = 0; spec->words[i]; i++)
		if (starts_with(argument, spec->words[i]) &&
		    strcspn(argument, ",") == strlen(spec->words[i]))
			return i;
	return NO_ID;
}

DEFINE_OPTION(set_call_graph)
{
	int index = argument ? option_word_index(spec, argument) : 0;
	const char *comma = argument ? strchr(argument, ',') : NULL;
	uint64_t size = 0;

	if (index == NO_ID || CALL_GRAPH_AUTO + index > CALL_GRAPH_DWARF ||
	    (comma && CALL_GRAPH_AUTO + index == CALL_GRAPH_FP))
		return error_new(
			ERROR_USAGE,
			_("--call-graph: '%s' is not supported; use auto, fp, dwarf or dwarf,SIZE"),
			argument);
	if (comma)
		TRY(option_count(spec, comma + 1, MAX_COPY_SIZE, &size));
	options->sampling.call_graph = (enum call_graph)(CALL_GRAPH_AUTO + index);
	options->sampling.copy_size = (uint16_t)roundup(size, sizeof(uint64_t));
	return NULL;
}

DEFINE_OPTION(set_tree)
{
	int index = argument ? option_word_index(spec, argument) : TREE_TOP_DOWN;

	if (index == NO_ID || (argument && strchr(argument, ',')))
		return error_new(ERROR_USAGE, _("--tree: '%s' is neither top-down nor bottom-up"),
				 argument);
	options->tree = true;
	options->tree_direction = (enum tree_direction)index;
	return NULL;
}

/* NAME, or NAME@ADDRESS as reports show one of several with that name. */
DEFINE_OPTION(set_function)
{
	const char *at = strrchr(argument, '@');
	bool has_address = at && starts_with(at, "@0x");
	CLEANUP(name_unref)
	name_t symbol =
		has_address ? name_new_n(argument, (size_t)(at - argument)) : name_new(argument);
	CLEANUP(name_unref) name_t address = name_new(has_address ? at + 1 : NULL);
	struct function_id *function = &options->function;

	if (!*symbol)
		return error_new(ERROR_USAGE, _("--%s cannot be empty"), spec->name);
	if (function->symbol && (function->symbol != symbol || function->address != address))
		return error_new(ERROR_USAGE,
				 _("give --callers, --callees and --annotate the same function"));
	name_set(&function->symbol, symbol);
	name_set(&function->address, address);
	options->scopes |= (scope_set)spec->value;
	return NULL;
}

DEFINE_OPTION(set_dump)
{
	if (options->dump && options->dump != spec->value)
		return error_new(ERROR_USAGE,
				 _("give only one of --dump-samples and --dump-records"));
	options->dump = (enum dump)spec->value;
	return NULL;
}

/* clang-format off */
#define OPTION(letter_, name_, argument_, help_, ...) \
	{ .letter = letter_, .name = name_, .argument = argument_, .help = help_, __VA_ARGS__ }
#define DO(function, value_) .apply = function, .value = value_
#define SET(function, member) DO(function, offsetof(struct options, member))
#define BATCH .implies_batch = true
#define ONCE .only_once = true
#define SAME .one_value = true
#define NOT_IN(modes) .refused_in = (modes)
#define LIVE NOT_IN(RUN_FILE)
/* The outputs that are no table of rows. */
#define NO_TABLE (RUN_DUMP | RUN_FOLDED | RUN_EXPORT)
#define CALLS BATCH, NOT_IN(NO_TABLE | RUN_PERF_CSV)
#define CHOICE NOT_IN(RUN_DUMP | RUN_EXPORT | RUN_NO_ROWS)

const struct option_spec option_table[] = {
	OPTION('b', "batch", NULL, N_("print lines instead of the full screen"),
	       SET(set_flag, batch_given), BATCH, .section = N_("Mode and timing")),
	OPTION('d', "delay", "SECONDS", N_("the length of an interval (default 1)"),
	       DO(set_delay, NS_PER_S)),
	OPTION('I', "interval-print", "MS", N_("the same in milliseconds"),
	       DO(set_delay, NS_PER_MS)),
	OPTION('n', "iterations", "COUNT", N_("stop after this many intervals"),
	       SET(set_count, iterations), SAME, NOT_IN(RUN_FILE_SCREEN)),
	OPTION(0, "summary", NULL, N_("add totals at the end, also after Ctrl-C"),
	       SET(set_flag, summary), BATCH, NOT_IN(RUN_DUMP)),
	OPTION('r', "repeat", "RUNS", N_("repeat the command; give mean and spread"),
	       DO(set_repeat, 0), SAME, NOT_IN(RUN_DUMP | RUN_RECORD)),

	OPTION('a', "all-cpus", NULL, N_("the whole machine (the default)"),
	       DO(set_target, TARGET_MACHINE), .section = N_("Target")),
	OPTION('C', "cpu", "LIST", N_("only these CPUs, such as 0,4-7"), DO(set_cpus, 0)),
	OPTION('p', "pid", "LIST", N_("these processes, by number or name"),
	       DO(set_target, TARGET_PROCESSES)),
	OPTION(0, "descendants", NULL, N_("with -p, their descendants too"),
	       SET(set_flag, target.descendants), LIVE),
	OPTION('t', "tid", "LIST", N_("these threads"), DO(set_target, TARGET_THREADS)),
	OPTION('u', "user", "USER", N_("this user's tasks"), DO(set_target, TARGET_USER), LIVE,
	       ONCE),
	OPTION('G', "cgroup", "PATH", N_("this control group and those below it"),
	       DO(set_target, TARGET_CGROUP), ONCE),
	OPTION('i', "input", "FILE", N_("read a recording, perf.data, or perf stat's text"),
	       SET(set_text, input), ONCE),
	OPTION(0, "from", "TIME", N_("only from this time on: 14:02, -10m, a date"),
	       SET(set_moment, from), ONCE, NOT_IN(RUN_LIVE)),
	OPTION(0, "to", "TIME", N_("only up to this time"), SET(set_moment, to), ONCE,
	       NOT_IN(RUN_LIVE)),

	OPTION('A', "per-cpu", NULL, N_("for each CPU"), DO(add_scope, SCOPE_CPU),
	       .section = N_("Rows"), NOT_IN(RUN_DUMP | RUN_FOLDED)),
	OPTION(0, "per-core", NULL, N_("for each physical core"), DO(add_scope, SCOPE_CORE),
	       NOT_IN(NO_TABLE)),
	OPTION(0, "per-socket", NULL, N_("for each socket"), DO(add_scope, SCOPE_SOCKET),
	       NOT_IN(NO_TABLE)),
	OPTION(0, "per-node", NULL, N_("for each NUMA node"), DO(add_scope, SCOPE_NODE),
	       NOT_IN(NO_TABLE)),
	OPTION('P', "per-process", NULL, N_("for each process"), DO(add_scope, SCOPE_PROCESS),
	       NOT_IN(NO_TABLE)),
	OPTION('H', "per-thread", NULL, N_("for each thread"), DO(add_scope, SCOPE_THREAD),
	       NOT_IN(NO_TABLE)),
	OPTION(0, "per-comm", NULL, N_("for each task name"), DO(add_scope, SCOPE_COMM),
	       NOT_IN(NO_TABLE)),
	OPTION(0, "per-cgroup", NULL, N_("for each control group"), DO(add_scope, SCOPE_CGROUP),
	       NOT_IN(RUN_DUMP | RUN_FOLDED)),
	OPTION('S', "per-symbol", NULL, N_("for each function, by sampling"),
	       DO(add_scope, SCOPE_SYMBOL)),
	OPTION(0, "per-dso", NULL, N_("for each program and library, by sampling"),
	       DO(add_scope, SCOPE_DSO), NOT_IN(NO_TABLE)),
	OPTION(0, "tree", "ORDER", N_("processes, cgroups or calls under their parents"),
	       DO(set_tree, 0), .words = directions, SAME, NOT_IN(NO_TABLE | RUN_PERF_CSV)),
	OPTION(0, "callers", "FUNCTION", N_("for each function that calls this one"),
	       DO(set_function, SCOPE_BIT(SCOPE_CALLER)), CALLS),
	OPTION(0, "callees", "FUNCTION", N_("for each function that this one calls"),
	       DO(set_function, SCOPE_BIT(SCOPE_CALLEE)), CALLS),
	OPTION(0, "annotate", "FUNCTION", N_("for each of its source lines and instructions"),
	       DO(set_function, ANNOTATION_SCOPES), CALLS),

	OPTION('e', "event", "LIST", N_("events in perf's syntax; may be repeated"),
	       SET(add_to_list, events), .section = N_("Events")),
	OPTION('g', "set", "NAME", N_("an event set, such as branch or cache"),
	       SET(set_text, set), ONCE),
	OPTION('M', "metrics", "LIST", N_("vendor metrics and their groups, as in perf"),
	       SET(add_to_list, metrics), NOT_IN(RUN_SAMPLING | RUN_DUMP)),
	OPTION(0, "event-tables", "PATH", N_("read Linux's tables of vendor events from there"),
	       DO(set_tables, 0), ONCE),
	OPTION(0, "list", NULL, N_("list sets, events and columns; takes a pattern"),
	       DO(set_action, ACTION_LIST)),

	OPTION('s', "sort", "KEY", N_("sort by this column, largest first"),
	       SET(set_text, selection.sort), .section = N_("Choice"), ONCE, CHOICE),
	OPTION(0, "reverse", NULL, N_("reverse the order"), SET(set_flag, selection.reverse),
	       CHOICE),
	OPTION(0, "top", "N", N_("at most N rows of each kind"), DO(set_top, 0), SAME,
	       CHOICE),
	OPTION(0, "min-cpu", "PCT", N_("in a sort by ratio, rows under this go last"),
	       DO(set_min_cpu, 0), SAME, CHOICE),
	OPTION(0, "filter", "TEXT", N_("only rows with this name, command line or pid"),
	       SET(set_text, selection.filter), ONCE, CHOICE),
	OPTION(0, "idle", NULL, N_("also list tasks that did not run"),
	       SET(set_flag, selection.show_idle), CHOICE),
	OPTION(0, "columns", "KEYS", N_("these columns, such as pid,ipc,comm"),
	       SET(set_text, columns), ONCE, NOT_IN(NO_TABLE | RUN_PERF_CSV | RUN_JSON)),
	OPTION(0, "baseline", "FILE", N_("compare totals with those of this file"),
	       SET(set_text, baseline), BATCH, ONCE, NOT_IN(RUN_DUMP)),
	OPTION(0, "baseline-from", "TIME", N_("start of the baseline, in its file or that of -i"),
	       SET(set_moment, baseline_from), BATCH, ONCE, NOT_IN(RUN_DUMP)),
	OPTION(0, "baseline-to", "TIME", N_("end of the baseline"),
	       SET(set_moment, baseline_to), BATCH, ONCE, NOT_IN(RUN_DUMP)),

	OPTION('F', "freq", "HZ", N_("samples a second on each CPU"),
	       SET(set_count, sampling.frequency_hz), SAME, .section = N_("Sampling"),
	       NOT_IN(RUN_FILE | RUN_COUNTING)),
	OPTION('c', "period", "N", N_("one sample for every N events"),
	       SET(set_count, sampling.period), SAME, NOT_IN(RUN_FILE | RUN_COUNTING)),
	OPTION(0, "call-graph", "METHOD", N_("collect stacks: auto, fp or dwarf[,SIZE]"),
	       DO(set_call_graph, 0), .words = unwinders, SAME, NOT_IN(RUN_COUNTING)),
	OPTION(0, "off-cpu", NULL, N_("stacks by their time off the CPU"), SET(set_flag, off_cpu)),
	OPTION('w', "write", "FILE", N_("sample, and record the samples as perf.data"),
	       SET(set_text, recording), BATCH, NOT_IN(RUN_FILE | RUN_RECORD), ONCE),
	OPTION(0, "explore", NULL, N_("sample the command, then open the full screen"),
	       SET(set_flag, explore), NOT_IN(RUN_FILE | RUN_DUMP | RUN_RECORD)),

	OPTION('x', "field-separator", "SEP", N_("CSV with this separator"),
	       DO(set_format, REPORT_CSV), BATCH, SAME, .section = N_("Output")),
	OPTION('j', "json", NULL, N_("JSON Lines, which -i replays"),
	       DO(set_format, REPORT_JSON), BATCH),
	OPTION(0, "perf-csv", NULL, N_("the fields of perf stat -x"),
	       DO(set_format, REPORT_PERF_CSV), BATCH),
	OPTION(0, "dump-samples", NULL, N_("one line for each sample"),
	       DO(set_dump, DUMP_SAMPLES), BATCH, NOT_IN(RUN_RECORD)),
	OPTION(0, "dump-records", NULL, N_("one line for each record of a perf.data"),
	       DO(set_dump, DUMP_RECORDS), BATCH),
	OPTION(0, "folded", NULL, N_("stacks for flame-graph tools"),
	       DO(set_format, REPORT_FOLDED), BATCH),
	OPTION(0, "flame", "FILE", N_("write a flame graph, as SVG"),
	       SET(set_text, flame), BATCH, ONCE, NOT_IN(RUN_DUMP)),
	OPTION(0, "pprof", "FILE", N_("write a profile for pprof"),
	       SET(set_text, pprof), BATCH, ONCE, NOT_IN(RUN_DUMP)),
	OPTION(0, "prometheus", "FILE", N_("keep a node_exporter textfile up to date"),
	       SET(set_text, prometheus), BATCH, ONCE, NOT_IN(RUN_FILE | RUN_SAMPLING)),
	OPTION(0, "record", "DIR", N_("keep counts and stacks there, for -i DIR"),
	       SET(set_text, record), BATCH, LIVE, ONCE),
	OPTION(0, "keep", "LIMIT", N_("the age or size to keep (default 7d and 1G)"), DO(set_keep, 0)),
	OPTION('o', "output", "FILE", N_("write to this file; - for standard output"),
	       SET(set_text, output), BATCH, ONCE),

	OPTION(0, "strict", NULL, N_("fail if an event is not counted"),
	       SET(set_flag, strict), BATCH, .section = N_("Other")),
	OPTION(0, "fail-if", "EXPR", N_("exit with 3 if it holds: change(cpu_ns) > 5"),
	       SET(set_text, fail_if), BATCH, ONCE, NOT_IN(RUN_DUMP | RUN_RECORD)),
	OPTION(0, "doctor", NULL, N_("say what works here, and how to get the rest"),
	       DO(set_action, ACTION_DOCTOR)),
	OPTION(0, "selftest", NULL, N_("check the counters against known answers"),
	       DO(set_action, ACTION_SELFTEST)),
	OPTION('h', "help", NULL, N_("show this help"), DO(set_action, ACTION_HELP)),
	OPTION('V', "version", NULL, N_("show the version"), DO(set_action, ACTION_VERSION)),
};
/* clang-format on */

const size_t option_table_size = ARRAY_SIZE(option_table);
