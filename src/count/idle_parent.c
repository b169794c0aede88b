#include "count/idle_parent.h"

#include "base/nls.h"
#include "sys/clock.h"
#include "task/proc.h"

#define IDLE_PCT 2
#define BUSY_PCT 10
/* Of times that are cut down to clock ticks. */
#define TICKS_ERROR_NS (10 * NS_PER_MS)
/* A look reads a file for each descendant, so only the first few intervals all have one. */
#define EARLY_LOOKS 3
#define LOOK_GAP_NS (5 * NS_PER_S)

static void look(struct idle_parent *parent, const struct id_list *pids)
{
	uint64_t children_ns = descendants_read_times(&parent->tree).cpu_ns, now_ns = sys_now_ns();
	struct task_stat stat;

	vec_foreach (pid, pids)
		if (!task_read_stat(*pid, NO_ID, &stat))
			children_ns = excess(children_ns, stat.user_ns + stat.sys_ns);
	parent->has_busy_children =
		parent->looks++ && 100 * excess(children_ns, parent->children_ns + TICKS_ERROR_NS) >
					   BUSY_PCT * (now_ns - parent->looked_at_ns);
	parent->children_ns = children_ns;
	parent->looked_at_ns = now_ns;
}

void idle_parent_init(struct idle_parent *parent, const struct id_list *pids)
{
	descendants_init(&parent->tree, pids, false);
	look(parent, pids);
}

void idle_parent_deinit(struct idle_parent *parent)
{
	descendants_deinit(&parent->tree);
}

void idle_parent_check(struct idle_parent *parent, const struct id_list *pids, struct frame *frame)
{
	if (!frame_row_barely_ran(frame, frame_all(frame), IDLE_PCT))
		return;
	if ((parent->looks <= EARLY_LOOKS && !parent->has_busy_children) ||
	    sys_now_ns() - parent->looked_at_ns >= LOOK_GAP_NS) {
		descendants_update(&parent->tree);
		look(parent, pids);
	}
	if (parent->has_busy_children)
		notes_add(&frame->notes, "busy_descendants",
			  _("what -p names is idle, but its children are busy; add --descendants "
			    "to count them"));
}
