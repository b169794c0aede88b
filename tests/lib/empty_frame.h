#pragma once

#include "base/units.h"
#include "model/binding.h"
#include "model/frame.h"

/* One second of these events, with nothing counted yet. */
static inline struct frame *empty_frame(const struct event_info *infos, size_t count)
{
	CLEANUP(machine_unref) struct machine *machine = machine_create();
	CLEANUP(event_list_unref) struct event_list *events = event_list_create();

	for (size_t i = 0; i < count; i++)
		event_list_add(events, &infos[i]);
	event_list_finish(events);

	struct frame *frame = frame_create(machine, events);

	frame->interval_ns = NS_PER_S;
	return frame;
}
