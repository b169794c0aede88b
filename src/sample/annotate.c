#include "sample/annotate.h"

#include <inttypes.h>

#include "base/nls.h"
#include "symbol/ranges.h"

struct function {
	const struct object *object;
	name_t address;
	struct instruction_list instructions;
};

enum { ROW_OF_FUNCTION, ROW_OF_LINE, ROW_OF_INSTRUCTION, ROWS_OF_PLACE };

struct place {
	struct location location;
	struct row *rows[ROWS_OF_PLACE];
};

void annotator_deinit(struct annotator *annotator)
{
	table_foreach (struct function *, function, &annotator->functions) {
		instruction_list_deinit(&function->instructions);
		name_unref(function->address);
		free(function);
	}
	table_foreach (struct place *, place, &annotator->places)
		free(place);
	table_deinit(&annotator->functions);
	table_deinit(&annotator->places);
}

/* The frame at the location that is the function asked for, which may be inlined; or NULL. */
static const struct symbol_info *find_chosen(const struct annotator *annotator,
					     struct location location)
{
	const struct inline_stack *frames = location_frames(location);

	for (const struct symbol_info *info = frames->items; info < frames->items + frames->count;
	     info++)
		if (function_matches(&annotator->demand->function, info->symbol, info->dso,
				     info->address))
			return info;
	return NULL;
}

static void note_gaps(struct frame *frame, const struct source_line *line, name_t instruction)
{
	if (line->is_newer)
		notes_add(
			&frame->notes, "source_changed",
			_("%s is newer than the program, so its text is not shown; build it again"),
			line->path);
	if (!instruction && !disassembler_is_present())
		notes_add(&frame->notes, "no_disassembler",
			  _("instructions are shown by address only; their text needs Capstone"));
}

/* text may be NULL. */
static void make_rows(struct annotator *annotator, const struct symbol_info *function,
		      struct location location, name_t text, struct row *rows[ROWS_OF_PLACE])
{
	CLEANUP(name_unref) name_t address = name_printf("0x%" PRIx64, location_address(location));
	struct identity id = identity_of(SCOPE_ANNOTATED);
	struct source_line line;

	id.symbol = function->symbol;
	id.dso = function->dso;
	id.kernel = location.object->kernel;
	rows[ROW_OF_FUNCTION] = frame_row(annotator->frame, &id);

	id.scope = SCOPE_LINE;
	id.line = location_line(location, &line) ? line.number : NO_ID;
	id.file = line.path;
	id.text = line.text;
	rows[ROW_OF_LINE] = frame_row(annotator->frame, &id);

	id.scope = SCOPE_INSTRUCTION;
	id.address = address;
	id.text = text;
	rows[ROW_OF_INSTRUCTION] = frame_row(annotator->frame, &id);
	note_gaps(annotator->frame, &line, text);
	source_line_release(&line);
}

static struct location moved_to(struct location location, uint64_t address)
{
	location.offset += address - location_address(location);
	return location;
}

static bool is_same_function(const void *item, const void *wanted)
{
	const struct function *a = item, *b = wanted;

	return a->object == b->object && a->address == b->address;
}

/* The first time, it makes rows for all of them. */
static const struct instruction_list *instructions_around(struct annotator *annotator,
							  const struct symbol_info *chosen,
							  struct location location)
{
	struct function wanted = { .object = location.object,
				   .address = location_frames(location)->items[0].address };
	uint64_t hash = hash_mix((uintptr_t)wanted.object, (uintptr_t)wanted.address);
	struct function *function =
		table_find(&annotator->functions, hash, is_same_function, &wanted);
	struct row *rows[ROWS_OF_PLACE];

	if (function)
		return &function->instructions;
	function = xcalloc(1, sizeof(*function));
	*function = wanted;
	name_ref(function->address);
	table_add(&annotator->functions, hash, function);
	location_disassemble(location, &function->instructions);
	vec_foreach (instruction, &function->instructions) {
		struct location own = moved_to(location, instruction->address);

		if (!chosen->inlined || find_chosen(annotator, own))
			make_rows(annotator, chosen, own, instruction->text, rows);
	}
	return &function->instructions;
}

/* A caller's location is the last byte of its call. */
static void find_rows(struct annotator *annotator, struct symbol_info chosen, struct place *place)
{
	/* Naming other locations may make the object forget this one's names. */
	CLEANUP(name_unref) name_t symbol = name_ref(chosen.symbol);
	CLEANUP(name_unref) name_t dso = name_ref(chosen.dso);
	struct symbol_info held = { .symbol = symbol, .dso = dso, .inlined = chosen.inlined };
	const struct instruction_list *list =
		instructions_around(annotator, &held, place->location);
	uint64_t address = location_address(place->location);
	size_t after = count_at_most(list->items, list->count, sizeof(*list->items), address);
	const struct instruction *one = after ? &list->items[after - 1] : NULL;

	if (one && address - one->address < one->size)
		make_rows(annotator, &held, moved_to(place->location, one->address), one->text,
			  place->rows);
	else
		make_rows(annotator, &held, place->location, NULL, place->rows);
}

static bool is_at(const void *item, const void *wanted)
{
	const struct location *a = &((const struct place *)item)->location, *b = wanted;

	return a->object == b->object && a->offset == b->offset;
}

static uint64_t hash_location(struct location location)
{
	return hash_mix((uintptr_t)location.object, location.offset);
}

static struct place *find_place(const struct annotator *annotator, struct location location)
{
	return table_find(&annotator->places, hash_location(location), is_at, &location);
}

/* In a recursion a stack counts once for each row: at its outermost call there. */
static bool was_counted(const struct annotator *annotator, const struct node *node, size_t which,
			const struct row *row)
{
	for (node = node->parent; node->kind == NODE_CALL; node = node->parent) {
		const struct place *place = find_place(annotator, node_location(node));

		if (place && place->rows[which] == row)
			return true;
	}
	return false;
}

void annotator_add(struct annotator *annotator, const struct node *node)
{
	struct location location = node_location(node);
	struct place *place = find_place(annotator, location);
	const struct symbol_info *chosen = place ? NULL : find_chosen(annotator, location);

	if (chosen) {
		place = xcalloc(1, sizeof(*place));
		place->location = location;
		table_add(&annotator->places, hash_location(location), place);
		find_rows(annotator, *chosen, place);
	}
	for (size_t i = 0; place && i < ROWS_OF_PLACE; i++) {
		struct row *row = place->rows[i];

		if (node->kind == NODE_CALL && annotator->demand->stacks &&
		    !was_counted(annotator, node, i, row))
			value_add_sums(&frame_inclusive(annotator->frame, row)->values[node->event],
				       node->total);
	}
}

void annotator_charge(struct annotator *annotator, const struct node *node, struct sums own)
{
	const struct place *place = find_place(annotator, node_location(node));

	for (size_t i = 0; place && i < ROWS_OF_PLACE; i++)
		value_add_sums(&place->rows[i]->values[node->event], own);
}
