#include "symbol/object.h"

#include <stdlib.h>

struct plain {
	struct object object;
	name_t function;
};

void object_init(struct object *object, const struct object_ops *ops, const char *dso, bool kernel)
{
	*object = (struct object){
		.ops = ops, .references = 1, .dso = name_new(dso), .kernel = kernel
	};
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
	name_unref(object->dso);
	object->ops->destroy(object);
}

static name_t plain_symbol(struct object *object, uint64_t offset UNUSED)
{
	return name_ref(container_of(object, struct plain, object)->function);
}

static void plain_destroy(struct object *object)
{
	struct plain *plain = container_of(object, struct plain, object);

	name_unref(plain->function);
	free(plain);
}

struct object *object_create_plain(const char *dso, const char *function, bool kernel)
{
	static const struct object_ops ops = { .symbol = plain_symbol, .destroy = plain_destroy };
	struct plain *plain = xcalloc(1, sizeof(*plain));

	object_init(&plain->object, &ops, dso, kernel);
	plain->function = name_new(function);
	return &plain->object;
}
