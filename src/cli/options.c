#include "cli/options.h"

#include <getopt.h>
#include <unistd.h>

#include "base/nls.h"
#include "base/text.h"
#include "cli/gate.h"
#include "cli/process_names.h"
#include "model/column_table.h"
#include "sample/waits.h"

/* What getopt returns for an operand, and from which it numbers the long options. */
#define OPERAND 1
#define FIRST_LONG 256
#define HELP_COLUMN 29

struct given_option {
	const struct option_spec *spec;
	const char *argument; /* "" for none */
};

struct parser {
	struct options *options;
	struct operands operands;
	VEC(struct given_option) given;
};

/* Why an option has no effect in a mode, with the form that works. The first that holds is said. */
static const struct {
	enum run_mode mode;
	const char *why; /* follows the option's name */
} refusals[] = {
	{ RUN_FILE, N_("is for live counters, and cannot go with -i") },
	{ RUN_LIVE, N_("is for a part of a file: add -i") },
	{ RUN_RECORD, N_("cannot go with --record: run a second pmtop for it") },
	{ RUN_FILE_SCREEN, N_("does not apply to a file on the full screen: add -b") },
	{ RUN_COUNTING, N_("is for sampling: add -S or -w FILE") },
	{ RUN_SAMPLING, N_("is for counters, not samples: run a second pmtop for it") },
	{ RUN_DUMP, N_("does not apply to a dump, which lists everything: drop one of them") },
	{ RUN_FOLDED, N_("does not apply to --folded, which has only stacks: drop one of them") },
	{ RUN_PERF_CSV, N_("does not apply to --perf-csv, which has perf's fields: use -x") },
	{ RUN_JSON, N_("does not apply to -j, which has every key: use -x") },
	{ RUN_EXPORT,
	  N_("does not apply to --prometheus or --record, which print nothing: add -b for lines") },
	{ RUN_NO_ROWS, N_("chooses among rows: add -P, -A, -S or another of the Rows options") },
};

static const struct option_spec *spec_of(int code)
{
	if (code >= FIRST_LONG)
		return &option_table[code - FIRST_LONG];
	for (size_t i = 0; code && i < option_table_size; i++)
		if (option_table[i].letter == code)
			return &option_table[i];
	return NULL;
}

static struct error *unknown_option(const char *word)
{
	if (spec_of(optopt))
		return error_new(ERROR_USAGE, _("--%s takes no argument"), spec_of(optopt)->name);
	if (optopt)
		return error_new(ERROR_USAGE, _("unknown option '-%c'; see pmtop --help"), optopt);

	AUTO_FREE char *name = xstrndup(word + 2, strcspn(word + 2, "="));
	struct nearest nearest = { .typed = name };

	for (size_t i = 0; i < option_table_size; i++)
		nearest_offer(&nearest, option_table[i].name);
	return error_new(ERROR_USAGE, _("unknown option '--%s'; the nearest is '--%s'"), name,
			 nearest.best);
}

/* A file's name cannot be -x, but the text of --filter can be -bash. */
static bool is_option(const char *word, const struct option_spec *taker)
{
	if (*word != '-' || !word[1])
		return false;
	return word[1] == '-' || (spec_of((unsigned char)word[1]) &&
				  (!word[2] || strcmp(taker->name, "filter") != 0));
}

static struct error *lacks_argument(const struct option_spec *spec)
{
	/* perf's -g takes none. */
	if (spec->letter == 'g')
		return error_new(
			ERROR_USAGE,
			_("-g needs the name of an event set; for stacks, use --call-graph"));
	return error_new(ERROR_USAGE, _("--%s needs an argument: %s"), spec->name, spec->argument);
}

static struct error *check_repeat(const struct parser *parser, struct given_option option)
{
	const struct option_spec *spec = option.spec;

	vec_foreach (given, &parser->given) {
		if (given->spec != spec)
			continue;
		if (spec->only_once)
			return error_new(ERROR_USAGE, _("give --%s only once"), spec->name);
		if (spec->one_value && strcmp(given->argument, option.argument) != 0)
			return error_new(ERROR_USAGE,
					 _("--%s was given as '%s' and as '%s'; give only one"),
					 spec->name, given->argument, option.argument);
	}
	return NULL;
}

static struct error *take_option(struct parser *parser, const struct option_spec *spec, char **argv)
{
	const char *argument = optarg, *last_word = argv[optind - 1];

	/* Joined to its option, an argument may be anything. */
	if (spec->argument && argument == last_word && is_option(last_word, spec))
		return lacks_argument(spec);
	/* As in perf, an optional one may stand apart. No delay looks like one of the words. */
	if (spec->words && !argument && argv[optind] &&
	    option_word_index(spec, argv[optind]) != NO_ID)
		argument = argv[optind++];

	struct given_option option = { spec, argument	   ? argument
					     : spec->words ? spec->words[0]
							   : "" };

	TRY(check_repeat(parser, option));
	vec_push(&parser->given, option);
	parser->options->batch |= spec->implies_batch;
	return spec->apply(parser->options, spec, argument);
}

static int argument_kind(const struct option_spec *spec)
{
	if (spec->words)
		return optional_argument;
	return spec->argument ? required_argument : no_argument;
}

static struct error *read_options(struct parser *parser, int argc, char **argv)
{
	AUTO_FREE struct option *longs = xcalloc(option_table_size + 1, sizeof(*longs));
	AUTO_VEC struct buffer letters = { 0 };

	/* Operands come in their place, so that only what follows -- is left over. */
	buffer_puts(&letters, "-:");
	for (size_t i = 0; i < option_table_size; i++) {
		const struct option_spec *spec = &option_table[i];

		longs[i] = (struct option){ spec->name, argument_kind(spec), NULL,
					    FIRST_LONG + (int)i };
		if (spec->letter)
			buffer_printf(&letters, "%c%s", spec->letter, spec->argument ? ":" : "");
	}

	if (argc > 1)
		TRY(operands_check_first(argv[1]));
	optind = 0;
	for (int code; (code = getopt_long(argc, argv, letters.items, longs, NULL)) != -1;) {
		const struct option_spec *spec = spec_of(code == ':' ? optopt : code);

		if (code == OPERAND && parser->options->action == ACTION_WATCH &&
		    operand_starts_command(optarg)) {
			optind--;
			break;
		}
		if (code == OPERAND) {
			vec_push(&parser->operands, optarg);
			continue;
		}
		if (!spec)
			return unknown_option(argv[optind - 1]);
		TRY(code == ':' ? lacks_argument(spec) : take_option(parser, spec, argv));
	}
	if (optind < argc)
		parser->options->command = &argv[optind];
	else if (argc > 1 && !strcmp(argv[argc - 1], "--"))
		return error_new(ERROR_USAGE, _("a command must follow --"));
	return NULL;
}

/* Whether an output is made from stacks. */
static bool needs_stacks(const struct options *options)
{
	return options->scopes & CALL_SCOPES || options->flame || options->pprof ||
	       options->explore || options->off_cpu;
}

/* Whether the live source that the options start with samples rather than counts. */
static bool wants_samples(const struct options *options)
{
	return options->scopes & CODE_SCOPES || needs_stacks(options) || options->recording ||
	       options->dump == DUMP_SAMPLES;
}

bool options_only_export(const struct options *options)
{
	return (options->prometheus || options->record) && !options->batch_given &&
	       !options->output && options->format == REPORT_TEXT && !options->summary &&
	       !options->command;
}

bool options_show_cmdlines(const struct options *options)
{
	return (options->columns && strcasestr(options->columns, "cmdline")) ||
	       (options->selection.sort && !strcasecmp(options->selection.sort, "cmdline"));
}

static unsigned int modes_of(const struct options *o)
{
	return (o->input ? RUN_FILE : RUN_LIVE) | (o->record ? RUN_RECORD : 0) |
	       (o->input && !o->batch ? RUN_FILE_SCREEN : 0) |
	       (o->batch && !o->input && !o->record && !wants_samples(o) ? RUN_COUNTING : 0) |
	       (wants_samples(o) ? RUN_SAMPLING : 0) | (o->dump ? RUN_DUMP : 0) |
	       (o->format == REPORT_FOLDED ? RUN_FOLDED : 0) |
	       (o->format == REPORT_PERF_CSV ? RUN_PERF_CSV : 0) |
	       (o->format == REPORT_JSON && !options_show_cmdlines(o) ? RUN_JSON : 0) |
	       (options_only_export(o) ? RUN_EXPORT : 0) |
	       (o->batch && !o->scopes ? RUN_NO_ROWS : 0);
}

/* -H makes the recorder keep threads, whether or not it prints them. */
static unsigned int modes_refusing(const struct option_spec *spec, const struct options *options)
{
	return spec->refused_in & ~(options->record && spec->letter == 'H' ? RUN_EXPORT : 0U);
}

static struct error *check_modes(const struct parser *parser)
{
	unsigned int modes = modes_of(parser->options);

	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++)
		vec_foreach (given, &parser->given)
			if (modes_refusing(given->spec, parser->options) & modes & refusals[i].mode)
				return error_new(ERROR_USAGE, "--%s %s", given->spec->name,
						 _(refusals[i].why));
	return NULL;
}

/* --list, --doctor and --selftest. They print lines, so -b is true of them. */
static struct error *check_alone(const struct parser *parser)
{
	static const char *const names[] = {
		[ACTION_LIST] = "list", [ACTION_DOCTOR] = "doctor", [ACTION_SELFTEST] = "selftest"
	};
	const char *name = names[parser->options->action];

	if (parser->options->command)
		return error_new(ERROR_USAGE, _("--%s runs no command; give it alone"), name);
	vec_foreach (given, &parser->given)
		if (given->spec->letter != 'b' && strcmp(given->spec->name, "event-tables") != 0 &&
		    strcmp(given->spec->name, name) != 0)
			return error_new(ERROR_USAGE,
					 _("--%s does not apply to --%s, which must stand alone"),
					 given->spec->name, name);
	return NULL;
}

static struct error *check_combination(const struct options *o)
{
	bool samples = wants_samples(o);
	const struct {
		bool holds;
		const char *why;
	} conflicts[] = {
		{ o->command && o->iterations,
		  N_("a command sets the duration, so it cannot go with -n or COUNT") },
		{ o->command && o->input, N_("give a command or -i, not both") },
		{ o->repeat && !o->command, N_("-r needs a command to repeat, after --") },
		{ o->repeat && (o->recording || o->prometheus),
		  N_("-w and --prometheus cover one run, so they cannot go with -r") },
		{ o->repeat > 1 && o->scopes & PID_SCOPES,
		  N_("pids differ from run to run: use --per-comm with -r") },
		{ o->explore && (!o->command || o->repeat),
		  N_("--explore is for one run of a command, after --; otherwise use -S or -i") },
		{ o->explore && !isatty(STDOUT_FILENO),
		  N_("--explore needs a terminal; record with -w FILE, and open that with -i") },
		{ o->tree && !(o->scopes & (SCOPE_BIT(SCOPE_CALL) | TASK_TREE_SCOPES)),
		  N_("--tree is for calls, processes and cgroups: give -S, -P or --per-cgroup") },
		{ o->tree_direction == TREE_BOTTOM_UP && !(o->scopes & SCOPE_BIT(SCOPE_CALL)),
		  N_("only calls go bottom-up: give -S, or --tree alone") },
		{ o->target.descendants && o->target.kind != TARGET_PROCESSES,
		  N_("--descendants is for -p; a command and a cgroup have theirs already") },
		{ o->off_cpu && (o->events || o->set),
		  N_("--off-cpu is an event of its own: drop -e and -g, or run a second pmtop") },
		{ o->baseline && o->scopes & (SCOPE_BIT(SCOPE_CALL) | ANNOTATION_SCOPES),
		  N_("--baseline compares functions, not calls or lines: use -S alone") },
		{ !o->baseline && (o->baseline_from.kind || o->baseline_to.kind),
		  N_("--baseline-from and --baseline-to are for a part of a file: add --baseline or -i") },
		{ o->input && (o->sampling.call_graph > CALL_GRAPH_AUTO || o->sampling.copy_size),
		  N_("a file's stacks are read as they were recorded: give --call-graph no method") },
		{ o->input && o->batch && o->sampling.call_graph && !needs_stacks(o) &&
			  (o->dump ||
			   (o->format != REPORT_JSON && !(o->scopes & INCLUSIVE_SCOPES))),
		  N_("--call-graph would show nothing here: use -S, -S --tree or --folded") },
		{ (o->keep.age_ns || o->keep.bytes) && !o->record,
		  N_("--keep is for --record DIR") },
		{ o->record && samples && (o->events || o->set || o->off_cpu),
		  N_("--record samples only the clock, and -e and -g choose what it counts; to sample other events, run a second pmtop") },
		{ o->record && o->scopes & ANNOTATION_SCOPES,
		  N_("--record keeps functions, not their lines: run a second pmtop to annotate") },
		{ o->format == REPORT_PERF_CSV && (o->scopes & PID_SCOPES) == PID_SCOPES,
		  N_("--perf-csv cannot tell a process from its first thread: give -P or -H, or use -x") },
		{ o->events && o->set, N_("give -e or -g, not both") },
		{ o->sampling.frequency_hz && o->sampling.period, N_("give -F or -c, not both") },
		{ o->batch && !o->input && !o->record && !samples && o->sampling.period,
		  N_("-c is for sampling: add -S, or use -C to choose CPUs") },
		{ o->input && o->baseline && !strcmp(o->input, "-") && !strcmp(o->baseline, "-"),
		  N_("only one of -i and --baseline can be standard input") },
		{ o->dump == DUMP_RECORDS && !o->input,
		  N_("--dump-records needs a perf.data: add -i") },
		{ o->dump == DUMP_RECORDS &&
			  (o->from.kind || o->to.kind || target_narrows(&o->target)),
		  N_("--dump-records lists every record: use --dump-samples for a part") },
		{ o->dump && o->format > REPORT_JSON, N_("a dump can be text, -x or -j only") },
		{ o->baseline && (o->format != REPORT_TEXT && o->format != REPORT_JSON),
		  N_("--baseline can be shown as text or with -j only") },
	};

	for (size_t i = 0; i < ARRAY_SIZE(conflicts); i++)
		if (conflicts[i].holds)
			return error_new(ERROR_USAGE, "%s", _(conflicts[i].why));
	return NULL;
}

static void apply_off_cpu(struct options *options)
{
	if (options->events && !strcmp(options->events, OFF_CPU_EVENT)) {
		free(steal(options->events));
		options->off_cpu = true;
	}
	if (!options->off_cpu || options->scopes & CODE_SCOPES || options->flame ||
	    options->pprof || options->dump)
		return;
	options->scopes |= SCOPE_BIT(SCOPE_SYMBOL);
	options->first_scope = SCOPE_SYMBOL;
}

static void apply_tree(struct options *options)
{
	options->task_trees = options->scopes & TASK_TREE_SCOPES;
	if (options->scopes & SCOPE_BIT(SCOPE_SYMBOL)) {
		options->scopes ^= SCOPE_BIT(SCOPE_SYMBOL) | SCOPE_BIT(SCOPE_CALL);
		options->batch = true;
	}
}

static void apply_implications(struct options *options)
{
	struct target *target = &options->target;

	target->chosen |= target->cpus.count > 0;
	if (options->command && !target->chosen)
		target->kind = TARGET_COMMAND;
	/* A task that was asked for by number keeps its row while it sleeps. */
	options->selection.show_idle |=
		target->kind == TARGET_PROCESSES || target->kind == TARGET_THREADS;
	options->batch |= options->command || !isatty(STDOUT_FILENO);
	if (options->format == REPORT_FOLDED)
		options->scopes |= SCOPE_BIT(SCOPE_STACK);
	apply_off_cpu(options);
	if (options->tree)
		apply_tree(options);
	if (options->record && !options->sampling.frequency_hz && !options->sampling.period)
		options->sampling.frequency_hz = RECORDED_FREQUENCY_HZ;
	if (!options->sampling.call_graph && (needs_stacks(options) || options->record))
		options->sampling.call_graph = CALL_GRAPH_AUTO;
	if (!options->baseline && (options->baseline_from.kind || options->baseline_to.kind))
		options->baseline = options->input;
	options->summary |= options->baseline || options->fail_if ||
			    options->format == REPORT_FOLDED || options->flame || options->pprof;
}

static struct error *parse(struct parser *parser, int argc, char **argv)
{
	struct options *options = parser->options;

	TRY(read_options(parser, argc, argv));
	if (options->action == ACTION_HELP || options->action == ACTION_VERSION)
		return NULL;
	TRY(operands_apply(&parser->operands, options));
	if (options->action != ACTION_WATCH)
		return check_alone(parser);
	apply_implications(options);
	TRY(check_combination(options));
	TRY(check_modes(parser));
	if (options->fail_if)
		TRY(gate_check(options->fail_if, options->baseline, &options->fail_if_keys));
	vec_foreach (name, &options->target.names)
		if (!options->input)
			TRY(process_names_resolve(*name, &options->target.ids));
	return NULL;
}

struct error *options_parse(struct options *options, int argc, char **argv)
{
	struct parser parser = { .options = options };

	*options =
		(struct options){ .selection.min_cpu_pct = DEFAULT_MIN_CPU_PCT, .separator = "," };

	struct error *error = parse(&parser, argc, argv);

	vec_free(&parser.operands);
	vec_free(&parser.given);
	return error;
}

void options_deinit(struct options *options)
{
	vec_free(&options->target.cpus);
	vec_free(&options->target.ids);
	string_list_deinit(&options->target.names);
	string_list_deinit(&options->fail_if_keys);
	free(options->events);
	free(options->metrics);
	name_unref(options->function.symbol);
	name_unref(options->function.address);
}

static quantity_set quantities_named(const char *keys)
{
	quantity_set named = 0;

	for (const char *key = keys; key && *key; key += *key == ',') {
		AUTO_FREE char *trimmed = text_trimmed(key, strchrnul(key, ','));

		named |= column_key_needs(trimmed);
		key = strchrnul(key, ',');
	}
	return named;
}

struct demand options_demand(const struct options *options)
{
	quantity_set judged = 0;

	vec_foreach (key, &options->fail_if_keys)
		judged |= column_key_needs(*key);
	return (struct demand){
		.scopes = options->scopes | SCOPE_BIT(SCOPE_ALL),
		.events = options->off_cpu && !options->input ? OFF_CPU_EVENT : options->events,
		.set = options->set,
		.metrics = options->metrics,
		.collector = wants_samples(options) ? COLLECTOR_SAMPLING : COLLECTOR_COUNTING,
		.focus = identity_of(SCOPE_ALL),
		.function = options->function,
		.regroup_ns = options->input ? options->delay_ns : 0,
		.cmdlines = options_show_cmdlines(options) || options->selection.filter,
		.idle_tasks = options->selection.show_idle ||
			      options->task_trees & SCOPE_BIT(SCOPE_PROCESS),
		.quantities = judged | quantities_named(options->columns) |
			      quantities_named(options->selection.sort),
		.advice = options->command && options->format == REPORT_TEXT,
	};
}

void options_describe_target(const struct options *options, struct buffer *out)
{
	const struct target *target = &options->target;

	if (options->input)
		buffer_printf(out, "%s%s", basename(options->input),
			      target->kind != TARGET_MACHINE ? " " : "");
	if (target->kind == TARGET_COMMAND) {
		for (char **word = options->command; *word; word++)
			buffer_printf(out, "%s%s", word == options->command ? "" : " ", *word);
	} else if (target->kind == TARGET_CGROUP) {
		buffer_printf(out, "-G %s", target->cgroup);
	} else if (target->kind == TARGET_USER) {
		buffer_printf(out, "-u %s", options->user);
	} else if (target->kind != TARGET_MACHINE) {
		buffer_puts(out, target->kind == TARGET_THREADS ? "-t " : "-p ");
		id_list_format(&target->ids, out);
		for (size_t i = 0; options->input && i < target->names.count; i++)
			buffer_printf(out, "%s%s", i || target->ids.count ? "," : "",
				      target->names.items[i]);
		buffer_puts(out, target->descendants ? " --descendants" : "");
	}
	if (target->cpus.count) {
		buffer_puts(out, out->count ? " -C " : "-C ");
		id_list_format(&target->cpus, out);
	}
}

static const struct {
	const char *command, *help;
} common_uses[] = {
	{ "pmtop", N_("what is slow, and why; Enter drills down") },
	{ "pmtop -b -g vmstat 1", N_("a line a second, as vmstat prints") },
	{ "pmtop -P -g wait 1", N_("which processes wait for a CPU or a disk") },
	{ "pmtop -S -p NAME", N_("the hot functions of a process") },
	{ "pmtop --off-cpu -p NAME", N_("where it waits, and for what") },
	{ "pmtop -P -- make", N_("totals for a command, and for each of its steps") },
	{ "pmtop --flame f.svg ./app", N_("a flame graph") },
	{ "pmtop --annotate F ./app", N_("the hot lines of a function") },
	{ "pmtop --record DIR", N_("keep counts and stacks for later") },
	{ "pmtop -i DIR", N_("look at those, or at perf's files") },
	{ "pmtop --doctor", N_("what works here, and how to get the rest") },
};

void options_print_help(FILE *out)
{
	fputs(_("Usage: pmtop [OPTION...] [DELAY [COUNT]] [-- COMMAND [ARG...]]\n"
		"Show how the CPUs are used, by which process and function, and what waits.\n"),
	      out);
	fprintf(out, "\n%s:\n", _("Common uses"));
	for (size_t i = 0; i < ARRAY_SIZE(common_uses); i++)
		fprintf(out, "  %-*s%s\n", HELP_COLUMN - 2, common_uses[i].command,
			_(common_uses[i].help));
	for (const struct option_spec *spec = option_table; spec < option_table + option_table_size;
	     spec++) {
		if (spec->section)
			fprintf(out, "\n%s:\n", _(spec->section));

		int used =
			spec->letter ? fprintf(out, " -%c, ", spec->letter) : fprintf(out, "     ");

		used += fprintf(out, spec->words ? "--%s[=%s]" : "--%s %s", spec->name,
				spec->argument ? spec->argument : "");
		fprintf(out, "%*s%s\n", HELP_COLUMN - used, "", _(spec->help));
	}
	fputs(_("\nPress ? on the full screen for its keys and columns. See also pmtop(1).\n"),
	      out);
}
