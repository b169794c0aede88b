/* Finds pmtop's own JSON Lines among other lines, and gathers their rows into frames. */
#include "base/nls.h"
#include "file/readers.h"

bool replay_recognize(const void *bytes, size_t length)
{
	static const char key[] = "\"type\":", value[] = "\"header\"";
	const char *end = (const char *)bytes + length;

	for (const char *at = bytes; (at = memmem(at, (size_t)(end - at), key, strlen(key)));) {
		at += strlen(key);
		at += at < end && *at == ' ';
		if ((size_t)(end - at) >= strlen(value) && memcmp(at, value, strlen(value)) == 0)
			return true;
	}
	return false;
}

#ifdef HAVE_JANSSON

#include "file/replay_decode.h"
#include "file/text_input.h"
#include "model/stacks.h"

struct replay {
	struct source source;
	struct text_input input;
	struct demand demand;
	bool is_of_function; /* the frame was stored for the function that is demanded */
	struct machine *machine;
	struct event_list *events;
	struct frame *frame;	/* until the next frame starts, more rows may come */
	struct frame *finished; /* not yet given */
	struct note_list notes; /* for the next frame */
	struct note_list notes_so_far;
	scope_set scopes_so_far; /* that had a row since the header */
};

static void finish_frame(struct replay *replay)
{
	struct frame *frame = replay->frame;

	if (!frame)
		return;
	/* Stacks give the callers of any function, not only of the one that was asked for then. */
	if (replay->demand.scopes & NEIGHBOUR_SCOPES && frame->rows[SCOPE_STACK].count) {
		frame_drop_rows(frame, SCOPE_CALLER, NULL, NULL);
		frame_drop_rows(frame, SCOPE_CALLEE, NULL, NULL);
		frame_sum_neighbours(frame, &replay->demand.function, replay->demand.scopes);
	}
	replay->scopes_so_far |= frame->scopes;
	replay->finished = steal(replay->frame);
}

static struct error *take_header(struct replay *replay, const json_t *line)
{
	finish_frame(replay);
	replay->scopes_so_far = 0;
	machine_unref(steal(replay->machine));
	event_list_unref(steal(replay->events));
	return decode_header(line, &replay->machine, &replay->events);
}

static void take_note(struct replay *replay, const json_t *line)
{
	const char *code = json_string_value(json_object_get(line, "code"));
	const char *text = json_string_value(json_object_get(line, "text"));

	if (code && text)
		notes_add(&replay->notes, code, "%s", text);
	/* The format stores this fact only as a note. */
	if (code && replay->events && !strcmp(code, "no_pmu"))
		replay->events->lacks_pmu = true;
}

/* A note is written once, so a total is given those of the intervals before it. */
static void start_frame(struct replay *replay, const json_t *line, enum frame_kind kind)
{
	finish_frame(replay);
	replay->frame = frame_create(replay->machine, replay->events);
	replay->frame->kind = kind;
	decode_frame(line, replay->frame);
	replay->is_of_function = decode_is_of_function(line, &replay->demand.function);
	if (kind != FRAME_INTERVAL)
		notes_add_all(&replay->frame->notes, &replay->notes_so_far);
	notes_add_all(&replay->frame->notes, &replay->notes);

	notes_add_all(&replay->notes_so_far, &replay->notes);
	notes_deinit(&replay->notes);
}

static struct error *take_row(struct replay *replay, const json_t *line, enum frame_kind kind)
{
	enum scope scope = decode_scope(line);

	if (scope == SCOPE_ALL && replay->events)
		start_frame(replay, line, kind);
	if (!replay->frame || decode_frame_number(line) != replay->frame->number ||
	    replay->frame->kind != kind)
		return error_new(ERROR_FORMAT,
				 _("a row must follow a header and its frame's \"all\" row"));
	/* A later version may have more scopes. The "all" row holds their counts too. */
	if (scope == SCOPE_COUNT) {
		notes_add(&replay->frame->notes, "unknown_scope", "%s",
			  _("rows of a scope that this version does not know are skipped"));
		return NULL;
	}
	/* Front ends make the call tree from the stacks. */
	if (scope == SCOPE_CALL ||
	    (SCOPE_BIT(scope) & (NEIGHBOUR_SCOPES | ANNOTATION_SCOPES) && !replay->is_of_function))
		return NULL;
	TRY(text_input_check_size(replay->frame->index.count, replay->frame->events->events.count));
	return decode_row(line, replay->frame);
}

/* A later version may add types, and a command may print JSON too. Neither has a row's keys. */
static struct error *take_object(struct replay *replay, const json_t *line)
{
	const char *type = json_string_value(json_object_get(line, "type"));

	if (!type)
		type = "";
	if (strcmp(type, "header") == 0)
		return take_header(replay, line);
	if (strcmp(type, "note") == 0)
		take_note(replay, line);
	for (enum frame_kind kind = 0; kind < FRAME_KIND_COUNT; kind++)
		if (strcmp(type, frame_kind_name(kind)) == 0)
			return take_row(replay, line, kind);
	if (json_object_get(line, "scope") && json_object_get(line, "events"))
		return error_new(ERROR_FORMAT,
				 _("a row's type must be row, total or run, not '%.40s'"), type);
	return NULL;
}

/* With a command, its own messages may stand between pmtop's lines, and before them. */
static struct error *take_line(struct replay *replay, const char *text)
{
	const char *own = strstr(text, "{\"type\":"), *start = own ? own : strchr(text, '{');
	json_error_t problem;

	if (!start)
		return NULL;

	json_auto_t *line = json_loads(start, 0, &problem);

	if (!line && json_error_code(&problem) == json_error_numeric_overflow)
		line = json_loads(start, JSON_DECODE_INT_AS_REAL, &problem);
	if (line)
		return take_object(replay, line);
	if (replay->input.unfinished && replay->frame) {
		text_input_note_truncated(&replay->frame->notes);
		replay->frame->is_damaged = true;
		return NULL;
	}
	if (!own && !strstr(start, "\"scope\":"))
		return NULL;
	return error_new(ERROR_FORMAT, _("invalid JSON: %s"), problem.text);
}

static struct error *replay_read(struct source *source, struct frame **out)
{
	struct replay *replay = container_of(source, struct replay, source);
	bool has_ended = false;

	for (char *text; !replay->finished;) {
		TRY(text_input_next(&replay->input, &text));
		has_ended = !text;
		if (has_ended) {
			finish_frame(replay);
			break;
		}
		TRY(text_input_blame(&replay->input, take_line(replay, text)));
	}
	if (!replay->events)
		return error_new(ERROR_FORMAT,
				 _("no header found; each JSON object needs a line of its own"));
	*out = steal(replay->finished);
	if (!*out)
		return NULL;
	/* An interval may lack rows only because nothing ran, so the last speaks for all. */
	if (has_ended && (*out)->kind == FRAME_INTERVAL)
		(*out)->scopes |= replay->scopes_so_far;
	text_input_apply_demand(&replay->input, *out, has_ended || (*out)->kind == FRAME_TOTAL);
	return NULL;
}

static void replay_destroy(struct source *source)
{
	struct replay *replay = container_of(source, struct replay, source);

	machine_unref(replay->machine);
	event_list_unref(replay->events);
	frame_unref(replay->frame);
	frame_unref(replay->finished);
	notes_deinit(&replay->notes);
	notes_deinit(&replay->notes_so_far);
	text_input_deinit(&replay->input);
	demand_copy(&replay->demand, &(struct demand){ 0 });
	free(replay);
}

struct error *replay_source_create(struct stream *stream, const struct source_config *config,
				   const struct demand *demand, struct source **out)
{
	static const struct source_ops ops = { .read = replay_read, .destroy = replay_destroy };
	struct replay *replay = xcalloc(1, sizeof(*replay));

	replay->source.ops = &ops;
	text_input_init(&replay->input, stream, config, demand);
	demand_copy(&replay->demand, demand);
	/* One note is enough for a missing annotation, and calls are never stored ones. */
	replay->input.required &=
		~(SCOPE_BIT(SCOPE_ANNOTATED) | SCOPE_BIT(SCOPE_LINE) | SCOPE_BIT(SCOPE_CALL));
	*out = &replay->source;
	return NULL;
}

#else

struct error *replay_source_create(struct stream *stream UNUSED,
				   const struct source_config *config UNUSED,
				   const struct demand *demand UNUSED, struct source **out UNUSED)
{
	return error_new(ERROR_UNSUPPORTED, _("this build cannot read JSON, as it lacks jansson"));
}

#endif
