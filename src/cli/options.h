/* The command line. One table describes every option, for parsing and for --help. */
#pragma once

#include "base/units.h"
#include "file/recorder/writer.h"
#include "model/selection.h"
#include "model/source.h"
#include "model/stacks.h"
#include "report/report.h"

#define DEFAULT_DELAY_NS NS_PER_S
/* Of --record. A prime keeps it out of step with timers. */
#define RECORDED_FREQUENCY_HZ 19

enum action {
	ACTION_WATCH,
	ACTION_LIST,
	ACTION_DOCTOR,
	ACTION_SELFTEST,
	ACTION_HELP,
	ACTION_VERSION
};
enum dump { DUMP_NONE, DUMP_SAMPLES, DUMP_RECORDS };

struct options {
	enum action action;
	bool batch; /* asked for or implied */
	bool batch_given;
	uint64_t delay_ns; /* 0 if none was given */
	uint64_t iterations;
	uint64_t repeat;
	bool summary;
	bool strict;
	const char *fail_if;
	struct string_list fail_if_keys; /* the columns that it needs */

	struct target target;
	const char *user; /* as typed */
	const char *input;
	struct typed_moment from, to;
	char **command; /* NULL, or ends with NULL */

	scope_set scopes;	/* the Rows options */
	enum scope first_scope; /* the first of them; SCOPE_ALL if there was none */
	bool tree;
	bool off_cpu;
	scope_set task_trees; /* the rows of tasks that --tree applies to */
	enum tree_direction tree_direction;
	struct function_id function; /* of --callers, --callees and --annotate; holds its names */
	char *events;		     /* every -e, joined */
	const char *set;
	char *metrics; /* every -M, joined */
	const char *list_pattern;

	struct selection selection;
	const char *columns;
	const char *baseline; /* -i's file, if only a range was given */
	struct typed_moment baseline_from, baseline_to;

	struct sampling_options sampling;
	const char *recording; /* -w */
	bool explore;	       /* the command's profile opens on the screen when it ends */

	const char *record; /* the recorder's directory */
	struct keep keep;

	enum report_format format;
	const char *separator;
	enum dump dump;
	const char *flame;
	const char *pprof;
	const char *prometheus;
	const char *output;
};

struct error *options_parse(struct options *options, int argc, char **argv);
void options_deinit(struct options *options);
void options_print_help(FILE *out);

/* Appends a few words for a title; none for the whole machine. */
void options_describe_target(const struct options *options, struct buffer *out);

/* Whether --columns or --sort names the command line. */
bool options_show_cmdlines(const struct options *options);
/* Whether --prometheus or --record is all that is wanted, so that no lines are printed. */
bool options_only_export(const struct options *options);
/* What the options ask of a source at the start. It points into them. */
struct demand options_demand(const struct options *options);

/* Reads seconds, with a decimal point or comma. Refuses what is too short or long for an interval.
 */
struct error *delay_parse(const char *text, uint64_t *out_ns);
/* Reads a whole number from 1 to max, for the option or operand that what names. */
struct error *count_parse(const char *what, const char *text, uint64_t max, uint64_t *out);

/* What a run is. Several hold at once. */
enum run_mode {
	RUN_FILE = 1 << 0,
	RUN_FILE_SCREEN = 1 << 1,
	RUN_COUNTING = 1 << 2, /* live, in batch mode */
	RUN_SAMPLING = 1 << 3,
	RUN_DUMP = 1 << 4,
	RUN_FOLDED = 1 << 5,
	RUN_PERF_CSV = 1 << 6,
	RUN_JSON = 1 << 7,    /* without command lines, which --columns can ask for */
	RUN_EXPORT = 1 << 8,  /* --prometheus or --record is the only output */
	RUN_NO_ROWS = 1 << 9, /* batch mode prints only the target's row */
	RUN_LIVE = 1 << 10,
	RUN_RECORD = 1 << 11,
};

struct option_spec;
typedef struct error *option_fn(struct options *, const struct option_spec *, const char *argument);

struct option_spec {
	const char *section; /* set on the first option of each */
	const char *name;
	const char *argument;	  /* its name in the help; NULL for none */
	const char *const *words; /* if not NULL, the argument is optional, and begins with one */
	const char *help;
	option_fn *apply;
	size_t value; /* for apply: a member's offset, or a constant */
	char letter;  /* 0 for none */
	bool implies_batch;
	bool only_once;		 /* a second would silently replace the first */
	bool one_value;		 /* it may be repeated, but only with the same argument */
	unsigned int refused_in; /* the modes in which it would have no effect */
};

/* Every option, once: the parser and --help read it, and a test holds the manual to it. */
extern const struct option_spec option_table[];
extern const size_t option_table_size;

/* Which of the option's words the argument is, up to any comma; NO_ID for none. */
int option_word_index(const struct option_spec *spec, const char *argument);

/* The words that are no options, for the parser. */
struct operands {
	VEC_FIELDS(const char *);
};

/* Refuses one of perf's subcommands, with pmtop's way to do the same. */
struct error *operands_check_first(const char *word);
/* Whether the word is the path of a program, so that the command begins there without --. */
bool operand_starts_command(const char *word);
struct error *operands_apply(const struct operands *operands, struct options *options);
