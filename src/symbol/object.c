#include "symbol/object.h"

#include <inttypes.h>
#include <stdlib.h>

#include "sys/clock.h"

/* An object forgets what it has found once it has this many results of one kind. */
#define CACHED_MAX 65536
/* The limit for offsets that are cheap to look up again. Most are sampled only once. */
#define CACHED_OFFSETS_MAX 12000

struct plain {
	struct object object;
	name_t function;
};

void object_init(struct object *object, const struct object_ops *ops, const char *dso, bool kernel)
{
	*object = (struct object){
		.ops = ops,
		.references = 1,
		.dso = name_new(dso),
		.kernel = kernel,
		.is_unknown = !strcmp(dso, UNKNOWN_NAME),
	};
}

static void forget_frames(struct object *object)
{
	vec_foreach (frames, &object->stacks) {
		for (size_t i = 0; i < (*frames)->count; i++)
			symbol_info_release(&(*frames)->items[i]);
		free(*frames);
	}
	vec_free(&object->stacks);
	table_deinit(&object->frames);
	table_deinit(&object->functions);
}

static void forget_rules(struct object *object)
{
	table_foreach (struct unwind_rule *, rule, &object->distinct_rules)
		free(rule);
	table_deinit(&object->distinct_rules);
	table_deinit(&object->rules);
}

struct object *object_ref(struct object *object)
{
	if (object)
		object->references++;
	return object;
}

void object_unref(struct object *object)
{
	if (!object || --object->references)
		return;
	forget_frames(object);
	forget_rules(object);
	name_unref(object->dso);
	object->ops->destroy(object);
}

static name_t plain_symbol(struct object *object, uint64_t offset UNUSED)
{
	return name_ref(container_of(object, struct plain, object)->function);
}

static void plain_unwind(struct object *object UNUSED, uint64_t offset UNUSED,
			 struct unwind_rule *out UNUSED)
{
}

static void plain_destroy(struct object *object)
{
	struct plain *plain = container_of(object, struct plain, object);

	name_unref(plain->function);
	free(plain);
}

struct object *object_create_plain(const char *dso, const char *function, bool kernel)
{
	static const struct object_ops ops = { .symbol = plain_symbol,
					       .unwind = plain_unwind,
					       .destroy = plain_destroy };
	struct plain *plain = xcalloc(1, sizeof(*plain));

	object_init(&plain->object, &ops, dso, kernel);
	plain->function = name_new(function);
	return &plain->object;
}

bool object_open(struct object *object, uint64_t deadline_ns)
{
	while (!object->loaded && object->ops->open && !object->ops->open(object))
		if (sys_now_ns() >= deadline_ns)
			return false;
	return true;
}

bool object_load(struct object *object, uint64_t deadline_ns)
{
	while (!object->loaded) {
		object->loaded = !object->ops->step || object->ops->step(object);
		if (object->loaded) {
			forget_frames(object);
			forget_rules(object);
		}
		if (deadline_ns != NO_DEADLINE && sys_now_ns() >= deadline_ns)
			break;
	}
	return object->loaded;
}

void object_want_debug_info(struct object *object)
{
	if (!object->wants_debug_info && object->ops->line)
		object->loaded = false;
	object->wants_debug_info = true;
}

name_t location_dso(struct location location)
{
	struct object *object = location.object;
	name_t dso = object->ops->dso ? object->ops->dso(object, location.offset) : NULL;

	return dso ? dso : name_ref(object->dso);
}

uint64_t location_address(struct location location)
{
	struct object *object = location.object;

	return object->ops->address ? object->ops->address(object, location.offset)
				    : location.offset;
}

static bool find_function(struct location location, struct extent *out)
{
	struct object *object = location.object;

	return object->ops->function && object->ops->function(object, location.offset, out);
}

static struct inline_stack *add_stack(struct object *object, struct symbol_info function,
				      size_t inlined)
{
	struct inline_stack *frames =
		xcalloc(1, sizeof(*frames) + (1 + inlined) * sizeof(*frames->items));

	frames->items[frames->count++] = function;
	vec_push(&object->stacks, frames);
	return frames;
}

/* The stack of the function alone, which all of its addresses share. */
static struct inline_stack *function_stack(struct location location)
{
	struct object *object = location.object;
	struct extent function = { 0 };
	bool is_found = find_function(location, &function);
	uint64_t key = hash_mix(hash_mix(0, function.start), function.size),
		 offset = location.offset;
	struct inline_stack *frames = is_found ? table_get(&object->functions, key) : NULL;

	if (frames)
		return frames;

	struct symbol_info info = { .symbol = object->ops->symbol(object, offset),
				    .dso = location_dso(location) };

	if (is_found) {
		info.address = name_printf("0x%" PRIx64, function.start);
		offset -= location_address(location) - function.start;
	}
	info.named = info.symbol;
	if (!info.named)
		info.symbol = name_printf("0x%" PRIx64, offset);
	frames = add_stack(object, info, 0);
	if (is_found)
		table_add(&object->functions, key, frames);
	return frames;
}

static struct inline_stack *with_inlined(struct object *object, struct symbol_info function,
					 const struct inlined_list *inlined)
{
	struct inline_stack *frames = add_stack(object, function, inlined->count);

	name_ref(function.symbol);
	name_ref(function.dso);
	name_ref(function.address);
	vec_foreach (call, inlined)
		frames->items[frames->count++] = (struct symbol_info){ .symbol = call->name,
								       .address = call->declared,
								       .dso = name_ref(object->dso),
								       .named = true,
								       .inlined = true };
	return frames;
}

const struct inline_stack *location_frames(struct location location)
{
	struct object *object = location.object;

	object_load(object, NO_DEADLINE);

	struct inline_stack *frames = table_get(&object->frames, location.offset);
	AUTO_VEC struct inlined_list inlined = { 0 };

	if (frames)
		return frames;
	if (object->frames.count >= CACHED_MAX || object->stacks.count >= CACHED_MAX)
		forget_frames(object);
	else if (object->frames.count >= CACHED_OFFSETS_MAX && !object->wants_debug_info)
		table_deinit(&object->frames);
	if (object->wants_debug_info && object->ops->inlined)
		object->ops->inlined(object, location.offset, &inlined);
	frames = function_stack(location);
	if (inlined.count)
		frames = with_inlined(object, frames->items[0], &inlined);
	table_add(&object->frames, location.offset, frames);
	return frames;
}

static bool is_same_rule(const void *rule, const void *wanted)
{
	return memcmp(rule, wanted, sizeof(struct unwind_rule)) == 0;
}

/* Most addresses have one of a few rules. */
static struct unwind_rule *share_rule(struct object *object, const struct unwind_rule *found)
{
	uint64_t key = hash_bytes(found, sizeof(*found));
	struct unwind_rule *rule = table_find(&object->distinct_rules, key, is_same_rule, found);

	if (!rule) {
		rule = memcpy(xcalloc(1, sizeof(*rule)), found, sizeof(*rule));
		table_add(&object->distinct_rules, key, rule);
	}
	return rule;
}

const struct unwind_rule *location_unwind_rule(struct location location)
{
	static const struct unwind_rule frame_pointer = { .kind = UNWIND_FRAME_POINTER };
	struct object *object = location.object;

	if (!object->ops->unwind)
		return &frame_pointer;

	struct unwind_rule *rule = table_get(&object->rules, location.offset);

	if (rule)
		return rule;

	struct unwind_rule found;

	memset(&found, 0, sizeof(found)); /* the padding is hashed and compared too */
	object->ops->unwind(object, location.offset, &found);
	if (object->rules.count == CACHED_OFFSETS_MAX)
		forget_rules(object);
	rule = share_rule(object, &found);
	table_add(&object->rules, location.offset, rule);
	return rule;
}

struct symbol_info location_describe(struct location location)
{
	struct symbol_info info = location_frames(location)->items[0];

	name_ref(info.symbol);
	name_ref(info.dso);
	name_ref(info.address);
	return info;
}

void symbol_info_release(struct symbol_info *info)
{
	name_unref(info->symbol);
	name_unref(info->dso);
	name_unref(info->address);
}

struct object *location_snapshot(struct location location)
{
	struct symbol_info info = location_describe(location);
	struct object *snapshot =
		info.named ? object_create_plain(info.dso, info.symbol, location.object->kernel)
			   : NULL;

	symbol_info_release(&info);
	return snapshot;
}

bool location_line(struct location location, struct source_line *out)
{
	struct object *object = location.object;

	*out = (struct source_line){ 0 };
	if (!object->ops->line)
		return false;
	object_want_debug_info(object);
	object_load(object, NO_DEADLINE);
	return object->ops->line(object, location.offset, out);
}

void location_disassemble(struct location location, struct instruction_list *out)
{
	struct extent function;

	if (location.object->ops->disassemble && find_function(location, &function))
		location.object->ops->disassemble(location.object, function, out);
}
