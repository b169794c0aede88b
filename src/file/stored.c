#include "file/stored.h"

#include "base/nls.h"

#define VALUES_MAX (1 << 22)

struct error *stored_check_size(size_t rows, size_t events)
{
	if ((uint64_t)rows * events <= VALUES_MAX)
		return NULL;
	return error_new(ERROR_FORMAT, _("rows times events may be at most %d"), VALUES_MAX);
}

void stored_note_truncated(struct note_list *notes)
{
	notes_add(notes, "truncated", "%s",
		  _("the file is cut off, so its last counts are missing"));
}

void stored_note_lacking(struct frame *frame, scope_set wanted)
{
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		if (wanted & ~frame->scopes & SCOPE_BIT(scope))
			notes_add(&frame->notes, "rows_not_stored",
				  _("the file has no '%s' rows; ask for them when recording"),
				  scope_name(scope));
}

static bool lies_outside(const struct row *row, void *context)
{
	const struct identity *focus = context;

	return !(SCOPE_BIT(focus->scope) & TASK_SCOPES) || !focus_has_task(focus, &row->id);
}

void stored_keep_focus(struct frame *frame, const struct identity *focus)
{
	if (focus->scope == SCOPE_ALL)
		return;
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		if (SCOPE_BIT(scope) & (TASK_SCOPES | CODE_SCOPES))
			frame_drop_rows(frame, scope, lies_outside, (void *)focus);
}
