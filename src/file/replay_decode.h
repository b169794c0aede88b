/* The reverse of report/json.c, one object at a time. What an object lacks is left unknown. */
#pragma once

#include "model/frame.h"

#ifdef HAVE_JANSSON

#include <jansson.h>

struct error *decode_header(const json_t *line, struct machine **machine,
			    struct event_list **events);
/* SCOPE_COUNT for a scope that this version does not know. */
enum scope decode_scope(const json_t *line);
uint64_t decode_frame_number(const json_t *line);
/* From the "all" row, which speaks for its frame. */
void decode_frame(const json_t *line, struct frame *frame);
/* Whether the callers, callees and lines in the frame of this "all" row are the function's. */
bool decode_is_of_function(const json_t *line, const struct function_id *function);
struct error *decode_row(const json_t *line, struct frame *frame);

#endif
