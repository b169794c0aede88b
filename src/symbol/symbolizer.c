#include "symbol/symbolizer.h"

#include <errno.h>
#include <sys/param.h>

#include "base/nls.h"
#include "base/text.h"
#include "base/units.h"
#include "symbol/binary.h"
#include "symbol/debuginfod.h"
#include "symbol/jitdump.h"
#include "symbol/kernel.h"
#include "symbol/space.h"
#include "sys/clock.h"
#include "sys/fs.h"
#include "sys/limit.h"

/* However long the interval, ended processes are freed once they are this many, and a quarter. */
#define EXITS_PER_SWEEP 1024
/* An EXIT record may be lost, so now and then every process is looked for. */
#define SWEEPS_PER_FULL_CHECK 16

struct process {
	pid_t pid;
	struct space space;
	struct object *program; /* what exec mapped first, if that was seen */
	bool awaits_program;
	struct object *jit, *jit_epoch;
	bool complete; /* no mapping is missing, or /proc has been asked for them */
	bool exiting;  /* its first thread has ended; in a recording, its last */
	bool gone;     /* kept for one more sweep, as samples may be waiting in a ring */
};

struct symbolizer {
	struct build_id_table *build_ids; /* NULL on a live machine */
	struct table processes;
	struct process *latest; /* saves a look-up for each address of a stack; may be NULL */
	struct binaries binaries;
	struct jits jits;
	uint64_t time_ns;
	struct object *kernel, *unknown;
	struct space kernel_space; /* BPF programs, and a recording's modules */
	unsigned int exits, sweeps;
	bool maps_refused;
};

struct maps_walk {
	struct symbolizer *symbolizer;
	struct process *process;
};

struct symbolizer *symbolizer_create(enum symbol_origin origin)
{
	struct symbolizer *symbolizer = xcalloc(1, sizeof(*symbolizer));

	/* Every binary that was sampled stays open. */
	sys_raise_descriptor_limit();
	symbolizer->build_ids = origin == SYMBOLS_RECORDED ? build_id_table_create() : NULL;
	symbolizer->binaries.build_ids = symbolizer->build_ids;
	symbolizer->kernel = kernel_create(symbolizer->build_ids);
	symbolizer->unknown = object_create_plain(UNKNOWN_NAME, NULL, false);
	return symbolizer;
}

static void process_free(struct process *process)
{
	if (!process)
		return;
	space_deinit(&process->space);
	object_unref(process->program);
	jit_end(process->jit);
	object_unref(process->jit);
	object_unref(process->jit_epoch);
	free(process);
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	table_foreach (struct process *, process, &symbolizer->processes)
		process_free(process);
	table_deinit(&symbolizer->processes);
	binaries_deinit(&symbolizer->binaries);
	jits_deinit(&symbolizer->jits);
	space_deinit(&symbolizer->kernel_space);
	object_unref(symbolizer->kernel);
	object_unref(symbolizer->unknown);
	build_id_table_unref(symbolizer->build_ids);
	free(symbolizer);
}

static struct process *get_process(struct symbolizer *symbolizer, pid_t pid)
{
	if (symbolizer->latest && symbolizer->latest->pid == pid)
		return symbolizer->latest;

	struct process *process = table_get(&symbolizer->processes, (uint64_t)pid);

	if (!process) {
		process = xcalloc(1, sizeof(*process));
		process->pid = pid;
		process->complete = symbolizer->build_ids || pid <= 0;
		table_add(&symbolizer->processes, (uint64_t)pid, process);
	}
	symbolizer->latest = process;
	return process;
}

static struct process *renew_process(struct symbolizer *symbolizer, pid_t pid)
{
	symbolizer->latest = NULL;
	process_free(table_take(&symbolizer->processes, (uint64_t)pid));

	struct process *process = get_process(symbolizer, pid);

	process->complete = true;
	return process;
}

static uint64_t end_of(const struct mapping *mapping)
{
	return saturating_add(mapping->start, mapping->length);
}

/* Our own vDSO is not the one that a process with another width of address gets. */
static bool is_own_vdso(const struct mapping *mapping)
{
	return strcmp(mapping->path, VDSO_PATH) == 0 &&
	       (mapping->start > UINT32_MAX) == (UINTPTR_MAX > UINT32_MAX);
}

/* A new reference, or NULL for memory that only a JIT's map can name. */
static struct object *object_for(struct symbolizer *symbolizer, pid_t pid,
				 const struct mapping *mapping)
{
	if (mapping_is_anonymous(mapping))
		return NULL;
	if (mapping->path[0] != '/' && !is_own_vdso(mapping))
		return object_create_plain(mapping->path, NULL, false);

	CLEANUP(object_unref) struct object *object = binaries_get(&symbolizer->binaries, mapping);

	/* A file in memory may hold a program, or a JIT's writable view of its code. */
	if (starts_with(mapping->path, "/memfd:") &&
	    !(symbolizer->build_ids ? mapping->build_id.size
				    : binary_attach(object, pid, mapping->start, end_of(mapping))))
		return NULL;
	return steal(object);
}

/*
 * Loaders put a copy in place of the program's text, to have it on huge pages. No record tells of
 * munmap, so the same over a library may as well be generated code after a dlclose.
 */
static void map_around_program(struct process *process, struct region region)
{
	for (uint64_t at = region.start; at < region.end;) {
		const struct region *old = space_find(&process->space, at);

		if (!old)
			old = space_find_above(&process->space, at);
		if (!old || old->start >= region.end)
			break;
		at = old->end;
		if (old->object != process->program)
			continue;
		space_map(&process->space, (struct region){ region.start, old->start, region.offset,
							    region.object });
		region.offset += at - region.start;
		region.start = at;
	}
	space_map(&process->space, region);
}

static struct object *get_jit(struct symbolizer *symbolizer, struct process *process)
{
	if (!process->jit) {
		process->jit = jit_create(process->pid, symbolizer->build_ids);
		vec_push(&symbolizer->jits.all, object_ref(process->jit));
	}
	return process->jit;
}

static void map_user(struct symbolizer *symbolizer, struct process *process,
		     const struct mapping *mapping)
{
	if (jitdump_pid(mapping->path)) {
		jit_add_dump(get_jit(symbolizer, process), mapping);
		return;
	}

	CLEANUP(object_unref) struct object *object = object_for(symbolizer, process->pid, mapping);
	/* Old kernels give the vDSO's address as its offset. */
	uint64_t offset = mapping->path[0] == '/' ? mapping->offset : 0;
	struct region region = { mapping->start, end_of(mapping), offset, object };

	if (process->program && mapping_may_be_copy(mapping))
		map_around_program(process, region);
	else
		space_map(&process->space, region);
	if (process->awaits_program && object) {
		process->program = object_ref(object);
		process->awaits_program = false;
	}
}

static void map_kernel(struct symbolizer *symbolizer, const struct mapping *mapping)
{
	if (starts_with(mapping->path, KERNEL_PATH)) {
		build_id_table_add(symbolizer->build_ids, KERNEL_PATH, &mapping->build_id);
		kernel_set_anchor(symbolizer->kernel, mapping->path + strlen(KERNEL_PATH),
				  mapping->offset);
	} else if (mapping->path[0] == '[' || strstr(mapping->path, ".ko")) {
		CLEANUP(object_unref)
		struct object *module = module_create(symbolizer->kernel, mapping);
		struct region region = { mapping->start, end_of(mapping), 0, module };
		const struct region *next =
			space_find_above(&symbolizer->kernel_space, region.start);

		/* Its length may be too great: see mappings_of_modules. */
		if (next)
			region.end = MIN(region.end, next->start);
		space_map(&symbolizer->kernel_space, region);
	}
}

void symbolizer_map(struct symbolizer *symbolizer, pid_t pid, const struct mapping *mapping)
{
	if (pid != KERNEL_PID)
		map_user(symbolizer, get_process(symbolizer, pid), mapping);
	else if (symbolizer->build_ids)
		map_kernel(symbolizer, mapping);
}

bool symbolizer_overlaps(const struct symbolizer *symbolizer, pid_t pid,
			 const struct mapping *mapping)
{
	const struct process *process = table_get(&symbolizer->processes, (uint64_t)pid);

	if (!process)
		return false;

	const struct region *above = space_find_above(&process->space, mapping->start);

	return space_find(&process->space, mapping->start) ||
	       (above && above->start - mapping->start < mapping->length);
}

static void map_existing(const struct mapping *mapping, void *context)
{
	const struct maps_walk *walk = context;

	map_user(walk->symbolizer, walk->process, mapping);
}

static bool has_ended(pid_t pid)
{
	struct stat status;

	return sys_stat(&status, "/proc/%d", pid) == -ENOENT;
}

static struct process *get_complete_process(struct symbolizer *symbolizer, pid_t pid)
{
	struct maps_walk walk = { symbolizer, get_process(symbolizer, pid) };

	walk.process->awaits_program &= walk.process->complete;
	if (!walk.process->complete && !mappings_of_process(pid, map_existing, &walk) &&
	    !has_ended(pid))
		symbolizer->maps_refused = true;
	walk.process->complete = true;
	return walk.process;
}

void symbolizer_fork(struct symbolizer *symbolizer, pid_t parent, pid_t child)
{
	if (parent == child)
		return;

	const struct process *from = get_complete_process(symbolizer, parent);
	struct process *to = renew_process(symbolizer, child);

	space_copy(&to->space, &from->space);
	to->program = object_ref(from->program);
	to->complete = to->space.root || symbolizer->build_ids;
}

void symbolizer_exec(struct symbolizer *symbolizer, pid_t pid)
{
	renew_process(symbolizer, pid)->awaits_program = true;
}

static bool drop_if_ended(void *item, void *context)
{
	const struct symbolizer *symbolizer = context;
	struct process *process = item;

	object_unref(steal(process->jit_epoch));
	if (process->gone) {
		process_free(process);
		return true;
	}
	if (symbolizer->build_ids)
		process->gone = process->exiting;
	else if (process->exiting || symbolizer->sweeps % SWEEPS_PER_FULL_CHECK == 0)
		process->gone = has_ended(process->pid);
	return false;
}

static void sweep(struct symbolizer *symbolizer)
{
	symbolizer->latest = NULL;
	symbolizer->exits = 0;
	symbolizer->sweeps++;
	table_sweep(&symbolizer->processes, drop_if_ended, symbolizer);
	binaries_trim(&symbolizer->binaries);
	jits_trim(&symbolizer->jits);
}

void symbolizer_exit(struct symbolizer *symbolizer, pid_t pid)
{
	struct process *process = table_get(&symbolizer->processes, (uint64_t)pid);

	if (!process)
		return;
	process->exiting = true;
	if (++symbolizer->exits >= MAX(EXITS_PER_SWEEP, symbolizer->processes.count / 4))
		sweep(symbolizer);
}

void symbolizer_kernel_symbol(struct symbolizer *symbolizer, uint64_t start, uint64_t length,
			      const char *name, bool removed)
{
	struct region region = { .start = start, .end = saturating_add(start, length) };

	if (removed) {
		space_unmap(&symbolizer->kernel_space, region.start, region.end);
		return;
	}
	region.object =
		object_create_plain(starts_with(name, "bpf_") ? "[bpf]" : KERNEL_NAME, name, true);
	space_map(&symbolizer->kernel_space, region);
	object_unref(region.object);
}

static struct location within(const struct region *region, uint64_t address)
{
	return (struct location){ region->object, address - region->start + region->offset };
}

struct location symbolizer_locate(struct symbolizer *symbolizer, pid_t pid, uint64_t address,
				  bool kernel)
{
	const struct region *region;

	if (kernel) {
		region = space_find(&symbolizer->kernel_space, address);
		return region ? within(region, address)
			      : (struct location){ symbolizer->kernel, address };
	}

	struct process *process = get_complete_process(symbolizer, pid);

	process->gone &= !symbolizer->build_ids;
	region = space_find(&process->space, address);
	if (!region)
		return (struct location){ symbolizer->unknown, address };
	if (region->object) {
		if (!symbolizer->build_ids)
			binary_attach(region->object, pid, region->start, region->end);
		return within(region, address);
	}
	return jit_locate(get_jit(symbolizer, process), &process->jit_epoch, address,
			  symbolizer->time_ns);
}

struct object *symbolizer_kernel(const struct symbolizer *symbolizer)
{
	return symbolizer->kernel;
}

static void load_existing(const struct mapping *mapping, void *context)
{
	const struct maps_walk *walk = context;

	map_existing(mapping, context);

	const struct region *region = space_find(&walk->process->space, mapping->start);

	/* With debuginfod, that would download files for libraries that never run. */
	if (region && region->object && !debuginfod_is_on() &&
	    binary_attach(region->object, walk->process->pid, region->start, region->end))
		object_load(region->object, NO_DEADLINE);
}

/* Its maps stay incomplete, as no record tells yet of a change to them. */
void symbolizer_load_process(struct symbolizer *symbolizer, pid_t pid)
{
	struct maps_walk walk = { symbolizer, get_process(symbolizer, pid) };

	mappings_of_process(pid, load_existing, &walk);
}

void symbolizer_set_time(struct symbolizer *symbolizer, uint64_t time_ns)
{
	symbolizer->time_ns = time_ns;
}

struct jits *symbolizer_jits(struct symbolizer *symbolizer)
{
	return &symbolizer->jits;
}

void symbolizer_lost_records(struct symbolizer *symbolizer)
{
	if (symbolizer->build_ids)
		return;
	table_foreach (struct process *, process, &symbolizer->processes)
		process->complete = process->pid <= 0;
}

void symbolizer_tick(struct symbolizer *symbolizer)
{
	if (symbolizer->build_ids)
		return;
	sweep(symbolizer);
	if (kernel_is_outdated(symbolizer->kernel)) {
		object_unref(symbolizer->kernel);
		symbolizer->kernel = kernel_create(NULL);
	}
}

void symbolizer_build_id(struct symbolizer *symbolizer, const char *path,
			 const struct build_id *build_id)
{
	if (symbolizer->build_ids)
		build_id_table_add(symbolizer->build_ids, path, build_id);
}

void symbolizer_trust_inodes(struct symbolizer *symbolizer, uint64_t since_wall_ns)
{
	if (symbolizer->build_ids)
		symbolizer->build_ids->trusted_since_ns = since_wall_ns;
}

void symbolizer_notes(const struct symbolizer *symbolizer, struct note_list *notes)
{
	kernel_notes(symbolizer->kernel, notes);
	if (symbolizer->maps_refused)
		notes_add(notes, "maps_refused", "%s",
			  _("some code has no names, as other users' memory maps cannot be read; "
			    "grant CAP_SYS_PTRACE"));
	binaries_notes(&symbolizer->binaries, notes);
	jits_notes(&symbolizer->jits, notes);
}
