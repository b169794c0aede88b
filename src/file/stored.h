/* What the readers of frames that were stored whole, as text, have in common. */
#pragma once

#include "model/frame.h"

/* Refuses a frame that would take too much memory. */
struct error *stored_check_size(size_t rows, size_t events);
void stored_note_truncated(struct note_list *notes);
/* Says which of the wanted kinds of row the frame lacks. */
void stored_note_lacking(struct frame *frame, scope_set wanted);
/* Drops the task and code rows that are not known to lie within the focus. */
void stored_keep_focus(struct frame *frame, const struct identity *focus);
