#include "symbol/jit.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/nls.h"
#include "symbol/jit_map.h"
#include "symbol/jitdump.h"
#include "sys/clock.h"

/* Beyond these, addresses that were shown without a name stay so. */
#define UNNAMED_MAX (1 << 17)
#define NAMELESS_MAX (1 << 18)
/* For how many intervals an ended process's last names are awaited. */
#define TRIMS_WAITED_MAX 16
/* How much of a live jitdump a sample waits for. */
#define STEPS_PER_SAMPLE 16

/* When an address was sampled. */
struct visit {
	uint64_t address;
	struct time_span span;
};

struct jit {
	struct object object;
	struct build_id_table *build_ids;
	struct jit_map map;
	struct jitdump *dump;
	name_t dump_path; /* set even if the file could not be opened */
	uint64_t dump_read_ns;
	struct table unnamed; /* live: visits that were shown without a name, by address */
	bool overflowed;      /* some are missing from that */
	bool sampled, ended;
	uint64_t size_searched; /* how much had been read when the unnamed were last looked up */
	unsigned int trims_waited;
};

/*
 * A jitdump's code during a time in which each address that was sampled held one function, as far
 * as was known. Its names are looked up by the samples' times, so it makes no difference when.
 */
struct epoch {
	struct object object;
	struct jit *jit; /* a reference */
	struct table visits;
	struct object *previous; /* kept for the frames of a stack that were located in it */
};

static struct jit *jit_of(struct object *object)
{
	return container_of(object, struct jit, object);
}

static void add_visit(struct table *visits, uint64_t address, struct time_span span)
{
	struct visit *visit = table_get(visits, address);

	if (!visit) {
		visit = xcalloc(1, sizeof(*visit));
		*visit = (struct visit){ address, span };
		table_add(visits, address, visit);
	}
	visit->span.first_ns = MIN(visit->span.first_ns, span.first_ns);
	visit->span.last_ns = MAX(visit->span.last_ns, span.last_ns);
}

static void free_visits(struct table *visits)
{
	table_foreach (struct visit *, visit, visits)
		free(visit);
	table_deinit(visits);
}

static bool open_map(struct jit *jit)
{
	if (jit_map_is_open(&jit->map))
		return true;
	if (jit->build_ids ? !build_id_table_same_kernel(jit->build_ids) : jit->ended)
		return false;
	return jit_map_open(&jit->map);
}

static bool jit_open(struct object *object)
{
	struct jit *jit = jit_of(object);

	/* Without a file there is nothing to load, until the next sample asks again. */
	object->loaded = !open_map(jit) && !jit->dump;
	return true;
}

static bool jit_step(struct object *object)
{
	struct jit *jit = jit_of(object);

	return (!jit->dump || jitdump_step(jit->dump)) &&
	       (!open_map(jit) || jit_map_step(&jit->map));
}

static name_t look_up(struct jit *jit, uint64_t address, struct time_span span)
{
	name_t name = jit->dump ? jitdump_find(jit->dump, address, span) : NULL;

	if (name || !jit_map_is_open(&jit->map))
		return name;
	name = jit_map_find(&jit->map, address);
	jit->object.loaded &= jit_map_is_open(&jit->map);
	return name;
}

static name_t name_or_await(struct jit *jit, uint64_t address, struct time_span span)
{
	name_t name = look_up(jit, address, span);

	if (name || jit->build_ids)
		return name;
	jit->overflowed |= jit->unnamed.count == UNNAMED_MAX;
	if (!jit->overflowed || table_get(&jit->unnamed, address))
		add_visit(&jit->unnamed, address, span);
	return NULL;
}

static name_t jit_symbol(struct object *object, uint64_t address)
{
	return name_or_await(jit_of(object), address, ANY_TIME);
}

static void jit_destroy(struct object *object)
{
	struct jit *jit = jit_of(object);

	jit_map_deinit(&jit->map);
	jitdump_destroy(jit->dump);
	name_unref(jit->dump_path);
	free_visits(&jit->unnamed);
	build_id_table_unref(jit->build_ids);
	free(jit);
}

struct object *jit_create(pid_t pid, struct build_id_table *build_ids)
{
	static const struct object_ops ops = {
		.open = jit_open,
		.step = jit_step,
		.symbol = jit_symbol,
		.destroy = jit_destroy,
	};
	struct jit *jit = xcalloc(1, sizeof(*jit));

	object_init(&jit->object, &ops, JIT_NAME, false);
	jit->object.is_volatile = !build_ids;
	jit->build_ids = build_id_table_ref(build_ids);
	jit_map_init(&jit->map, pid, !build_ids);
	return &jit->object;
}

void jit_add_dump(struct object *object, const struct mapping *mapping)
{
	struct jit *jit = jit_of(object);
	struct regular_file file;

	/* A child of fork still maps its parent's. */
	if (jit->dump || (!jit->build_ids && jitdump_pid(mapping->path) != jit->map.own_pid &&
			  jitdump_pid(mapping->path) != jit->map.pid))
		return;
	name_set(&jit->dump_path, mapping->path);
	if (mapping_open_file(jit->build_ids ? 0 : jit->map.pid, mapping, &file))
		jit->dump = jitdump_create(file);
	object->loaded = false;
}

void jit_end(struct object *object)
{
	if (!object)
		return;

	struct jit *jit = jit_of(object);

	if (!jit->build_ids)
		open_map(jit);
	jit->ended = true;
	object->loaded = false;
}

static struct epoch *epoch_of(struct object *object)
{
	return container_of(object, struct epoch, object);
}

static bool epoch_step(struct object *object)
{
	return object_load(&epoch_of(object)->jit->object, 0);
}

static name_t epoch_symbol(struct object *object, uint64_t address)
{
	const struct epoch *epoch = epoch_of(object);
	const struct visit *visit = table_get(&epoch->visits, address);

	return name_or_await(epoch->jit, address, visit ? visit->span : ANY_TIME);
}

static void epoch_destroy(struct object *object)
{
	struct epoch *epoch = epoch_of(object);

	free_visits(&epoch->visits);
	object_unref(epoch->previous);
	object_unref(&epoch->jit->object);
	free(epoch);
}

/* Takes the previous one, which may be NULL. */
static struct object *epoch_create(struct jit *jit, struct object *previous)
{
	static const struct object_ops ops = {
		.step = epoch_step,
		.symbol = epoch_symbol,
		.destroy = epoch_destroy,
	};
	struct epoch *epoch = xcalloc(1, sizeof(*epoch));

	object_init(&epoch->object, &ops, JIT_NAME, false);
	epoch->jit = jit_of(object_ref(&jit->object));
	epoch->previous = previous;
	if (previous)
		object_unref(steal(epoch_of(previous)->previous));
	return &epoch->object;
}

/* Samples come in batches, so one look at a live file serves many. */
static void read_dump_until(struct jit *jit, uint64_t time_ns)
{
	if (time_ns <= jit->dump_read_ns)
		return;
	jit->dump_read_ns = jit->build_ids ? UINT64_MAX : sys_now_ns();
	for (size_t i = 0; (jit->build_ids || i < STEPS_PER_SAMPLE) && !jitdump_step(jit->dump);
	     i++)
		continue;
}

static bool is_reused(struct epoch *epoch, uint64_t address, uint64_t time_ns)
{
	const struct visit *visit = table_get(&epoch->visits, address);

	return visit && jitdump_replaces(epoch->jit->dump, address,
					 (struct time_span){ visit->span.last_ns, time_ns });
}

struct location jit_locate(struct object *object, struct object **epoch, uint64_t address,
			   uint64_t time_ns)
{
	struct jit *jit = jit_of(object);

	jit->sampled = true;
	/* Its code ran again, so the files are checked for growth before they are next used. */
	object->loaded &= !object->is_volatile;
	if (!jit->dump)
		return (struct location){ object, address };
	read_dump_until(jit, time_ns);
	if (!*epoch || is_reused(epoch_of(*epoch), address, time_ns))
		*epoch = epoch_create(jit, *epoch);
	(*epoch)->loaded &= object->loaded;
	add_visit(&epoch_of(*epoch)->visits, address,
		  time_ns ? (struct time_span){ time_ns, time_ns } : ANY_TIME);
	return (struct location){ *epoch, address };
}

void jits_refresh(struct jits *jits)
{
	vec_foreach (object, &jits->all)
		(*object)->loaded &= !(*object)->is_volatile;
}

bool jits_load(struct jits *jits, uint64_t deadline_ns)
{
	vec_foreach (object, &jits->all)
		if (jit_of(*object)->sampled && !object_load(*object, deadline_ns))
			return false;
	return true;
}

struct late_search {
	struct jits *jits;
	struct jit *jit;
	late_name_fn *each;
	void *context;
};

/* An address is one row, whichever processes it was sampled in. */
static bool others_agree(const struct late_search *search, uint64_t address, name_t name)
{
	vec_foreach (object, &search->jits->all) {
		struct jit *other = jit_of(*object);
		const struct visit *visit = table_get(&other->unnamed, address);
		CLEANUP(name_unref)
		name_t theirs = visit && other != search->jit ? look_up(other, address, visit->span)
							      : name_ref(name);

		if (theirs != name)
			return false;
	}
	return !table_get(&search->jits->nameless, address);
}

static bool drop_if_named(void *item, void *context)
{
	const struct late_search *search = context;
	struct visit *visit = item;
	CLEANUP(name_unref) name_t name = look_up(search->jit, visit->address, visit->span);

	if (!name || !others_agree(search, visit->address, name))
		return false;

	CLEANUP(name_unref) name_t shown = name_printf("0x%" PRIx64, visit->address);

	search->each(search->jit->object.dso, shown, name, search->context);
	vec_foreach (object, &search->jits->all)
		if (jit_of(*object) != search->jit)
			free(table_take(&jit_of(*object)->unnamed, visit->address));
	free(visit);
	return true;
}

static uint64_t size_read(const struct jit *jit)
{
	return jit->map.reader.position + (jit->dump ? jitdump_size_read(jit->dump) : 0);
}

void jits_late_names(struct jits *jits, late_name_fn *each, void *context)
{
	vec_foreach (object, &jits->all) {
		struct late_search search = { jits, jit_of(*object), each, context };

		if (jits->nameless.count >= NAMELESS_MAX || !(*object)->loaded ||
		    search.jit->size_searched == size_read(search.jit))
			continue;
		search.jit->size_searched = size_read(search.jit);
		table_sweep(&search.jit->unnamed, drop_if_named, &search);
	}
}

void jits_trim(struct jits *jits)
{
	for (size_t i = jits->all.count; i--;) {
		struct object *object = jits->all.items[i];
		struct jit *jit = jit_of(object);
		bool may_be_named = !object->loaded || jit->size_searched != size_read(jit);

		if (object->references > 1 ||
		    (jit->unnamed.count && may_be_named && jit->trims_waited++ < TRIMS_WAITED_MAX))
			continue;
		table_foreach (const struct visit *, visit, &jit->unnamed)
			if (jits->nameless.count < NAMELESS_MAX &&
			    !table_get(&jits->nameless, visit->address))
				table_add(&jits->nameless, visit->address, jits);
		vec_remove(&jits->all, i);
		object_unref(object);
	}
}

void jits_notes(const struct jits *jits, struct note_list *notes)
{
	vec_foreach (object, &jits->all) {
		const struct jit *jit = jit_of(*object);

		if (!jit->sampled || !jit->dump_path || jit_map_is_open(&jit->map))
			continue;
		if (!jit->dump)
			notes_add(
				notes, "jitdump_missing",
				_("some generated code has no names, as %s is gone, replaced or "
				  "closed to this user; keep the file where the runtime wrote it"),
				jit->dump_path);
		else if (jitdump_is_damaged(jit->dump))
			notes_add(notes, "jitdump_damaged",
				  _("some generated code has no names, as %s is damaged or too "
				    "long; run the program again"),
				  jit->dump_path);
	}
}

void jits_deinit(struct jits *jits)
{
	vec_foreach (object, &jits->all)
		object_unref(*object);
	vec_free(&jits->all);
	table_deinit(&jits->nameless);
}
