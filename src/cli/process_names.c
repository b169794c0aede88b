#include "cli/process_names.h"

#include <unistd.h>

#include "base/nls.h"
#include "base/text.h"
#include "cli/message.h"
#include "model/source.h"
#include "sys/fs.h"
#include "task/proc.h"

enum match { MATCH_NONE, MATCH_SCRIPT, MATCH_NAME };

static bool names_path(const char *name, const char *path)
{
	return !strcmp(name, path) || !strcmp(name, basename(path));
}

/* A script is the first argument that is no option, as in python3 -u app.py. */
static enum match match_of(const char *name, pid_t pid, const char *comm)
{
	AUTO_VEC struct buffer words = { 0 };

	if (!strcmp(name, comm))
		return MATCH_NAME;
	if (sys_read_file(&words, "/proc/%d/cmdline", pid) || !words.count)
		return MATCH_NONE;

	const char *word = buffer_text(&words), *end = word + words.count;

	if (names_path(name, word))
		return MATCH_NAME;
	do
		word += strlen(word) + 1;
	while (word < end && *word == '-');
	if (word >= end || !names_path(name, word))
		return MATCH_NONE;
	return strlen(comm) == COMM_LENGTH && starts_with(name, comm) ? MATCH_NAME : MATCH_SCRIPT;
}

static struct error *no_such_process(const char *name, const struct string_list *names)
{
	struct nearest containing = { .typed = name }, any = { .typed = name };

	vec_foreach (other, names)
		nearest_offer(strcasestr(*other, name) ? &containing : &any, *other);
	if (!containing.best && !any.best)
		return error_new(ERROR_USAGE, _("no process is named '%s'"), name);
	return error_new(ERROR_USAGE, _("no process is named '%s'; the nearest name is '%s'"), name,
			 containing.best ? containing.best : any.best);
}

struct error *process_names_resolve(const char *name, struct id_list *pids)
{
	AUTO_VEC struct id_list all = { 0 }, named = { 0 }, scripts = { 0 };
	AUTO_STRING_LIST struct string_list names = { 0 };

	task_list_processes(&all);
	vec_foreach (pid, &all) {
		struct task_stat stat;

		if (*pid == getpid() || task_read_stat(*pid, NO_ID, &stat) ||
		    task_has_ended(&stat, NO_ID))
			continue;

		enum match match = match_of(name, *pid, stat.comm);

		if (match != MATCH_NONE)
			vec_push(match == MATCH_NAME ? &named : &scripts, *pid);
		vec_push(&names, xstrdup(stat.comm));
	}
	if (!named.count && !scripts.count)
		return no_such_process(name, &names);
	if (!named.count) {
		AUTO_VEC struct buffer text = { 0 };

		id_list_format(&scripts, &text);
		message_print(_("no process is named '%s'; it is the first argument of %s"), name,
			      text.items);
	}
	vec_foreach (pid, named.count ? &named : &scripts)
		id_list_add(pids, *pid);
	return NULL;
}

void process_names_hide_own(struct frame *frame)
{
	for (enum scope scope = SCOPE_PROCESS; scope <= SCOPE_THREAD; scope++)
		vec_foreach (row, &frame->rows[scope])
			if ((*row)->id.pid == getpid())
				name_set(&(*row)->id.cmdline, NULL);
}
