/* The words of the command line that are no options: DELAY, COUNT, a pattern or a command. */
#include <ctype.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/nls.h"
#include "cli/options.h"
#include "sys/attribute.h"

/* The kernel's own threads have low pids, and those are also the usual delays. */
#define RESERVED_PIDS 300

static const struct {
	const char *name;
	const char *equivalent;
} perf_commands[] = {
	{ "stat", "pmtop [-e EVENTS] -- COMMAND" },
	{ "top", "pmtop -S" },
	{ "record", "pmtop -w perf.data [--call-graph] -- COMMAND" },
	{ "report", "pmtop -i perf.data" },
	{ "script", "pmtop -i perf.data --dump-samples" },
	{ "list", "pmtop --list" },
};

struct error *operands_check_first(const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(perf_commands); i++)
		if (!strcmp(word, perf_commands[i].name))
			return error_new(ERROR_USAGE,
					 _("there are no subcommands; for 'perf %s', use: %s"),
					 word, perf_commands[i].equivalent);
	return NULL;
}

/* perf record can make a directory. */
static bool is_data(const char *path)
{
	struct stat status;

	return !stat(path, &status) && (!S_ISREG(status.st_mode) || access(path, X_OK));
}

bool operand_starts_command(const char *word)
{
	return strchr(word, '/') && !is_data(word);
}

static struct error *not_a_delay(const char *word)
{
	TRY(operands_check_first(word));
	if (is_data(word) || !strcmp(word, "-"))
		return error_new(ERROR_USAGE, _("'%s' is not a delay; to read it, use: -i %s"),
				 word, word);
	return error_new(ERROR_USAGE, _("'%s' is not a delay; to run it, use: -- %s%s"), word,
			 access(word, X_OK) ? "" : "./", word);
}

/* As after -p $(pidof x). */
static struct error *check_not_a_task(const struct target *target, const char *word)
{
	char *end;
	long number = strtol(word, &end, 10);

	if (!target->ids.count || *end || number == 1)
		return NULL;

	AUTO_FREE char *comm = sys_read_string("/proc/%ld/comm", number);
	AUTO_FREE char *chosen = sys_read_string("/proc/%d/comm", target->ids.items[0]);

	if (!comm || (number <= RESERVED_PIDS && (!chosen || strcmp(comm, chosen) != 0)))
		return NULL;
	return error_new(ERROR_USAGE, _("%s may be a task or a delay: use -%c %d,%s or -d %s"),
			 word, target->kind == TARGET_THREADS ? 't' : 'p', target->ids.items[0],
			 word, word);
}

static struct error *check_count(const struct operands *operands, size_t allowed)
{
	if (operands->count <= allowed)
		return NULL;
	return error_new(ERROR_USAGE, _("'%s' is one operand too many; see pmtop --help"),
			 operands->items[allowed]);
}

static struct error *apply_timing(const struct operands *operands, struct options *options)
{
	const char *delay = operands->items[0];

	for (size_t i = 0; i < operands->count; i++) {
		const char *word = operands->items[i];

		if (!isdigit((unsigned char)word[*word == '.']) || strchr(word, '/'))
			return not_a_delay(word);
	}
	TRY(check_not_a_task(&options->target, delay));
	TRY(check_count(operands, 2));
	if (options->delay_ns)
		return error_new(ERROR_USAGE,
				 _("'%s' would be a second delay; for a count, use: -n %s"), delay,
				 delay);
	if (options->iterations && operands->count > 1)
		return error_new(ERROR_USAGE, _("give -n or COUNT, not both"));
	options->batch = true;
	TRY(delay_parse(delay, &options->delay_ns));
	if (operands->count == 1)
		return NULL;
	return count_parse("COUNT", operands->items[1], INT64_MAX, &options->iterations);
}

struct error *operands_apply(const struct operands *operands, struct options *options)
{
	if (!operands->count)
		return NULL;
	if (options->action == ACTION_WATCH)
		return apply_timing(operands, options);
	options->list_pattern = operands->items[0];
	return check_count(operands, options->action == ACTION_LIST);
}
