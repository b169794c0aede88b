/* The script has a command on each line: its time, a verb and arguments, separated by tabs. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/world.h"

struct world world;

static FILE *script;
static char *line, *cursor;
static uint64_t line_ns;

/* Bytes are escaped as in a URL. */
static char *bytes(size_t *length)
{
	char *field = strsep(&cursor, "\t\n"), *to = field;

	for (const char *from = field; *from; from++) {
		if (*from == '%') {
			*to++ = (char)strtol((char[]){ from[1], from[2], 0 }, NULL, 16);
			from += 2;
		} else {
			*to++ = *from;
		}
	}
	*to = '\0';
	*length = (size_t)(to - field);
	return field;
}

static char *text(void)
{
	size_t length;

	return bytes(&length);
}

static long integer(void)
{
	return strtol(text(), NULL, 10);
}

static double real(void)
{
	return strtod(text(), NULL);
}

static bool has_more(void)
{
	return cursor && *cursor;
}

static void replace(char **slot)
{
	free(*slot);
	*slot = xstrdup(text());
}

struct thread *world_thread(pid_t tid)
{
	vec_foreach (thread, &world.threads)
		if ((*thread)->tid == tid && !(*thread)->exited)
			return *thread;
	return NULL;
}

static struct thread *named_thread(void)
{
	struct thread *thread = world_thread((pid_t)integer());

	if (!thread)
		abort();
	return thread;
}

static void do_file(void)
{
	const char *path = text();
	uint64_t key = hash_bytes(path, strlen(path));
	struct sim_file *file = table_get(&world.files, key);

	if (!file) {
		file = xcalloc(1, sizeof(*file));
		file->path = xstrdup(path);
		file->fd = -1;
		table_add(&world.files, key, file);
	}

	size_t length;
	const char *content = bytes(&length);

	buffer_clear(&file->content);
	buffer_add(&file->content, content, length);
	regular_update(file);
}

static void do_unlink(void)
{
	if (unlink(text()))
		abort();
}

static void do_unreadable(void)
{
	vec_push(&world.unreadable, xstrdup(text()));
}

static void do_user(void)
{
	uint64_t uid = (uint64_t)integer();

	table_add(&world.users, uid, xstrdup(text()));
}

static void do_cpu(void)
{
	int cpu = (int)integer();
	bool online = integer();

	while (world.cpus.count <= (size_t)cpu)
		vec_push(&world.cpus, (struct sim_cpu){ 0 });
	world.cpus.items[cpu].online = online;
	vec_foreach (each, &world.descriptors) {
		struct descriptor *descriptor = *each;

		if (!online && !descriptor->thread && descriptor->cpu == cpu &&
		    descriptor->pmu->kind != SIM_PACKAGE)
			descriptor->frozen = true;
	}
}

static void do_pmu(void)
{
	struct sim_pmu *pmu = xcalloc(1, sizeof(*pmu));

	pmu->type = (uint32_t)integer();
	pmu->kind = (enum sim_pmu_kind)integer();
	pmu->counters.general = (int)integer();
	pmu->counters.fixed = (unsigned int)integer();
	id_list_parse(&pmu->cpus, text());
	pmu->refuses_offline = integer();
	vec_push(&world.pmus, pmu);
}

/* Belongs to the PMU before it. */
static void do_event(void)
{
	struct sim_event event;

	event.type = (uint32_t)integer();
	event.config = (uint64_t)integer();
	event.quantity = (int)integer();
	event.placement = (enum placement)integer();
	event.fixed_bit = (unsigned int)integer();
	event.visibility = (enum visibility)integer();
	event.wall_rate = real();
	vec_push(&world.pmus.items[world.pmus.count - 1]->events, event);
}

static void do_start(void)
{
	struct thread *thread = xcalloc(1, sizeof(*thread));

	thread->tid = (pid_t)integer();
	thread->pid = (pid_t)integer();
	thread->ppid = (pid_t)integer();
	thread->creator = world_thread(thread->tid == thread->pid ? thread->ppid : thread->pid);
	thread->born_ns = world.now_ns;
	vec_push(&world.threads, thread);
	record_task(thread, PERF_RECORD_FORK);
}

static void do_exec(void)
{
	struct thread *thread = named_thread();
	struct stat status;

	replace(&thread->program);
	thread->inode = stat(thread->program, &status) ? 0 : status.st_ino;
	record_exec(thread);
}

static void do_hold(void)
{
	world.command = named_thread();
	world.command->held = true;
	world.command_lasts_ns = (uint64_t)integer();
}

static void do_describe(void)
{
	struct thread *thread = named_thread();
	AUTO_FREE char *former = steal(thread->comm);

	thread->uid = (uid_t)integer();
	replace(&thread->comm);
	replace(&thread->cmdline);
	replace(&thread->cgroup);
	if (!former || strcmp(former, thread->comm) != 0)
		record_comm(thread, 0);
}

static void do_shares(void)
{
	struct thread *thread = named_thread();

	for (thread->shares.count = 0; has_more();) {
		int cpu = (int)integer();

		vec_push(&thread->shares, (struct share){ cpu, real() });
	}
}

static void read_stack(struct stack *stack)
{
	stack->part = real();
	for (long frames = integer(); frames > 0; frames--)
		vec_push(&stack->frames, strtoull(text(), NULL, 10));
	for (long rates = integer(); rates > 0; rates--) {
		long quantity = integer();

		stack->rates[quantity] = real();
	}
}

static void do_stacks(void)
{
	struct thread *thread = named_thread();

	vec_foreach (stack, &thread->stacks)
		vec_free(&stack->frames);
	for (thread->stacks.count = 0; has_more();) {
		vec_push(&thread->stacks, (struct stack){ 0 });
		read_stack(&thread->stacks.items[thread->stacks.count - 1]);
	}
}

void world_exit(struct thread *thread)
{
	record_task(thread, PERF_RECORD_EXIT);
	thread->exited = true;
}

static void do_exit(void)
{
	world_exit(named_thread());
}

static void do_stall(void)
{
	world.stalled_until_ns = world.now_ns + (uint64_t)integer();
}

static const struct {
	const char *name;
	long *values;
} settings[] = {
	{ "pace", &world.pace },
	{ "uid", &world.uid },
	{ "capabilities", &world.capabilities },
	{ "paranoid", &world.paranoid },
	{ "seccomp_errno", &world.seccomp_errno },
	{ "soft_limit", &world.soft_limit },
	{ "hard_limit", &world.hard_limit },
	{ "locked_limit", &world.locked_limit },
	{ "mlock_kb", &world.mlock_kb },
	{ "max_sample_rate", &world.max_sample_rate },
	{ "max_precise", &world.max_precise },
	{ "no_format_lost", &world.no_format_lost },
	{ "read_ns", &world.read_ns },
	{ "list_ns", &world.list_ns },
	{ "held_general", &world.held_general },
	{ "held_fixed", &world.held_fixed },
	{ "silent", &world.silent },
	{ "no_extended_types", &world.no_extended_types },
	{ "predates_extended_types", &world.predates_extended_types },
	{ "nohz_full", &world.nohz_full },
	{ "switch_ns", &world.switch_ns },
	{ "refusals", world.refusals },
	{ "starved", world.starved },
};

/* A name, a value and, for an array, an index. */
static void do_set(void)
{
	const char *name = text();
	long value = integer(), index = has_more() ? integer() : 0;

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		if (!strcmp(settings[i].name, name)) {
			settings[i].values[index] = value;
			return;
		}
	}
	abort();
}

static const struct {
	const char *name;
	void (*run)(void);
} verbs[] = {
	{ "file", do_file },	 { "unreadable", do_unreadable },
	{ "user", do_user },	 { "cpu", do_cpu },
	{ "pmu", do_pmu },	 { "event", do_event },
	{ "start", do_start },	 { "describe", do_describe },
	{ "shares", do_shares }, { "stacks", do_stacks },
	{ "exit", do_exit },	 { "stall", do_stall },
	{ "set", do_set },	 { "exec", do_exec },
	{ "hold", do_hold },	 { "unlink", do_unlink },
};

static void run_line(void)
{
	const char *verb = text();

	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++) {
		if (!strcmp(verbs[i].name, verb)) {
			verbs[i].run();
			return;
		}
	}
	abort();
}

static void read_line(void)
{
	static size_t capacity;

	line_ns = UINT64_MAX;
	if (getline(&line, &capacity, script) > 0) {
		cursor = line;
		line_ns = (uint64_t)integer();
	}
}

uint64_t script_run_due(void)
{
	for (; line_ns <= world.now_ns; read_line())
		run_line();
	return line_ns;
}

__attribute__((constructor)) static void script_load(void)
{
	world.directory = getenv("PMTOP_SIM");

	AUTO_FREE char *path = xasprintf("%s/script", world.directory ? world.directory : ".");

	script = fopen(path, "re");
	if (!script) {
		fputs("pmtop-sim: PMTOP_SIM must name a directory made by sim.py\n", stderr);
		exit(EXIT_FAILURE);
	}
	read_line();
	script_run_due();
}
