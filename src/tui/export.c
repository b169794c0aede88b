#include "tui/export.h"

#include <errno.h>

#include "base/nls.h"
#include "tui/prompt.h"

struct export
{
	struct buffer path;
	bool asks_to_replace;
};

static bool check_stacks(struct ui *ui)
{
	const struct view *view = ui_view(ui);
	const struct frame *frame = view_shows_samples(view) ? view_stacks(view) : NULL;

	if (frame && frame->rows[SCOPE_STACK].count)
		return true;
	ui_say(ui, "%s",
	       view_can(view, SOURCE_CALLERS)
		       ? _("There are no stacks here to write: open the Flame view of the samples.")
		       : _("A file has stacks if it was recorded with --call-graph."));
	return false;
}

static struct error *write_stacks(const struct view *view, const struct export *export)
{
	const struct ui_setup *setup = &view->context->setup;
	const struct frame *frame = view_stacks(view);
	const struct call *zoom = view->query.type == &flame_view ? view->zoom : NULL;
	AUTO_FREE char *focus =
		view->query.focus.scope == SCOPE_ALL ? NULL : identity_label(&view->query.focus);

	return setup->export(setup->context, &(struct export_request){
						     export->path.items, export->asks_to_replace,
						     frame, view_event(view, frame), zoom, focus });
}

/* The dialog stays open after a mistake, for the name to be mended. */
static void try_writing(struct ui *ui, struct export *export)
{
	if (!check_stacks(ui)) {
		ui_open_dialog(ui, NULL);
		return;
	}

	CLEANUP(error_free) struct error *error = write_stacks(ui_view(ui), export);

	export->asks_to_replace = error && error->errnum == EEXIST;
	if (!error) {
		ui_say(ui, _("Wrote %s."), export->path.items);
		ui_open_dialog(ui, NULL);
	} else if (!export->asks_to_replace) {
		ui_say(ui, "%s", error->text);
	}
}

static void handle_input(struct ui *ui, void *state, const struct input *input)
{
	struct export *export = state;

	if (export->asks_to_replace ? input_is(input, "y")
				    : input_is(input, "Enter") && export->path.count)
		try_writing(ui, export);
	else if (input_is(input, "Esc"))
		ui_open_dialog(ui, NULL);
	else if (export->asks_to_replace)
		export->asks_to_replace = false;
	else
		prompt_edit(&export->path, input);
}

static void draw(struct ui *ui UNUSED, void *state)
{
	const struct export *export = state;
	struct canvas canvas = canvas_in(screen_bar(), 0);

	if (export->asks_to_replace) {
		canvas_printf(&canvas, STYLE_TITLE, " %s  ", _("That file exists."));
		canvas_key_label(&canvas, "y", _("Replace it"));
		canvas_key_label(&canvas, "n", _("Another name"));
	} else {
		prompt_draw_field(&canvas, _("Write to (NAME.svg or NAME.pb.gz):"), &export->path);
		canvas_take(&canvas, 2);
		canvas_key_label(&canvas, "Enter", _("Done"));
	}
	canvas_key_label(&canvas, "Esc", _("Cancel"));
}

static void deinit(void *state)
{
	vec_free(&((struct export *)state)->path);
}

void export_open(struct ui *ui)
{
	static const struct dialog dialog = { sizeof(struct export), false, handle_input, draw,
					      deinit };

	if (check_stacks(ui))
		ui_open_dialog(ui, &dialog);
}
