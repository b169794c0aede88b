#include "sample/decoder.h"

#include "model/machine.h"

void decoder_deinit(struct decoder *decoder)
{
	vec_foreach (recorded, &decoder->attrs) {
		name_unref(recorded->name);
		vec_free(&recorded->ids);
	}
	vec_free(&decoder->attrs);
	table_deinit(&decoder->attr_by_id);
}

size_t decoder_add_attr(struct decoder *decoder, const void *attr, size_t size, const char *name)
{
	size_t index = decoder->attrs.count;
	struct recorded_attr recorded = { .name = name_new(name),
					  .event = (int)index,
					  .sum_event = NO_ID };

	memcpy(&recorded.attr, attr, size < sizeof(recorded.attr) ? size : sizeof(recorded.attr));
	recorded.attr.size = sizeof(recorded.attr);
	vec_push(&decoder->attrs, recorded);
	return index;
}

void decoder_add_id(struct decoder *decoder, size_t attr, uint64_t id)
{
	if (table_get(&decoder->attr_by_id, id))
		return;
	table_add(&decoder->attr_by_id, id, (void *)(uintptr_t)(attr + 1));
	vec_push(&decoder->attrs.items[attr].ids, id);
}

int decoder_find_id(const struct decoder *decoder, uint64_t id)
{
	const void *found = table_get(&decoder->attr_by_id, id);

	return found ? (int)((uintptr_t)found - 1) : NO_ID;
}
