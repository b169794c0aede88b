/* The reverse of report/json.c, one line at a time. What a line lacks is left unknown. */
#pragma once

#include <jansson.h>

#include "model/frame.h"

struct error *decode_header(const json_t *line, struct machine **machine,
			    struct event_list **events);
/* SCOPE_COUNT for a scope that this version does not know. */
enum scope decode_scope(const json_t *line);
/* From the "all" row, which speaks for its frame. */
void decode_frame(const json_t *line, struct frame *frame);
bool decode_is_in_frame(const json_t *line, const struct frame *frame);
struct error *decode_row(const json_t *line, struct frame *frame);

static inline const char *decode_text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}
