#include "model/expression.h"

#include <ctype.h>
#include <math.h>

#include "base/nls.h"
#include "base/table.h"
#include "base/text.h"

#define DEPTH_MAX 256
#define QUOTED_LENGTH 24

enum level {
	LEVEL_IF,
	LEVEL_OR,
	LEVEL_XOR,
	LEVEL_AND,
	LEVEL_COMPARISON,
	LEVEL_SUM,
	LEVEL_PRODUCT,
	LEVEL_OPERAND,
};

static const struct {
	const char *token;
	enum level level;
	const char *word; /* may stand for the token */
} operators[] = {
	[OP_OR] = { "|", LEVEL_OR, "or" },
	[OP_XOR] = { "^", LEVEL_XOR, NULL },
	[OP_AND] = { "&", LEVEL_AND, "and" },
	[OP_AT_MOST] = { "<=", LEVEL_COMPARISON, NULL },
	[OP_AT_LEAST] = { ">=", LEVEL_COMPARISON, NULL },
	[OP_LESS] = { "<", LEVEL_COMPARISON, NULL },
	[OP_GREATER] = { ">", LEVEL_COMPARISON, NULL },
	[OP_ADD] = { "+", LEVEL_SUM, NULL },
	[OP_SUBTRACT] = { "-", LEVEL_SUM, NULL },
	[OP_MULTIPLY] = { "*", LEVEL_PRODUCT, NULL },
	[OP_DIVIDE] = { "/", LEVEL_PRODUCT, NULL },
	[OP_MODULO] = { "%", LEVEL_PRODUCT, NULL },
	[OP_MAX] = { "max", LEVEL_OPERAND, NULL },
	[OP_MIN] = { "min", LEVEL_OPERAND, NULL },
	[OP_IF] = { "if", LEVEL_IF, NULL },
};

/* A name whose value is known, so that a metric is parsed once however often it is used. */
struct known_name {
	unsigned int step;
	bool is_parsed;
	char name[];
};

struct parser {
	const char *at;
	expression_lookup_fn *lookup;
	void *context;
	struct expression all; /* with the steps and names of branches that are not taken */
	struct table known;
	unsigned int depth;
};

static struct error *parse_level(struct parser *parser, enum level level, unsigned int *out);

double operation_apply(enum operation operation, double a, double b)
{
	switch (operation) {
	case OP_OR:
		return a != 0 || b != 0;
	case OP_XOR:
		return (a != 0) != (b != 0);
	case OP_AND:
		return a != 0 && b != 0;
	case OP_AT_MOST:
		return a <= b;
	case OP_AT_LEAST:
		return a >= b;
	case OP_LESS:
		return a < b;
	case OP_GREATER:
		return a > b;
	case OP_ADD:
		return a + b;
	case OP_SUBTRACT:
		return a - b;
	case OP_MULTIPLY:
		return a * b;
	case OP_DIVIDE:
		return b == 0 ? NAN : a / b;
	case OP_MODULO:
		return fmod(trunc(a), trunc(b));
	case OP_MAX:
		return fmax(a, b);
	case OP_MIN:
		return fmin(a, b);
	default:
		return NAN;
	}
}

static size_t operand_count(enum operation operation)
{
	return operation < OP_OR ? 0 : 2 + (operation == OP_IF);
}

static struct error *unexpected(const struct parser *parser)
{
	if (!*parser->at)
		return error_new(ERROR_FORMAT, _("the formula ends too soon"));
	return error_new(ERROR_FORMAT, _("cannot read the formula at '%.*s'"), QUOTED_LENGTH,
			 parser->at);
}

static struct error *too_long(void)
{
	return error_new(ERROR_FORMAT,
			 _("a formula may have at most %d terms, %d events and %d levels"),
			 EXPRESSION_STEPS_MAX, EXPRESSION_EVENTS_MAX, DEPTH_MAX);
}

static bool is_name_character(char character)
{
	return isalnum((unsigned char)character) || (character && strchr("_.:@\\", character));
}

static bool take(struct parser *parser, const char *token)
{
	size_t length = strlen(token);

	parser->at += strspn(parser->at, WHITE_SPACE);
	if (!starts_with(parser->at, token) ||
	    (isalpha((unsigned char)*token) && is_name_character(parser->at[length])))
		return false;
	parser->at += length;
	return true;
}

static struct error *expect(struct parser *parser, const char *token)
{
	return take(parser, token) ? NULL : unexpected(parser);
}

static bool is_same_step(const struct expression_step *a, const struct expression_step *b)
{
	return a->operation == b->operation && a->event == b->event && a->number == b->number &&
	       !memcmp(a->operands, b->operands, sizeof(a->operands));
}

static struct error *emit(struct parser *parser, struct expression_step step, unsigned int *out)
{
	struct expression *all = &parser->all;

	for (*out = 0; *out < all->steps.count; ++*out)
		if (is_same_step(&all->steps.items[*out], &step))
			return NULL;
	if (all->steps.count == EXPRESSION_STEPS_MAX)
		return too_long();
	vec_push(&all->steps, step);
	return NULL;
}

static struct error *emit_number(struct parser *parser, double number, unsigned int *out)
{
	return emit(parser, (struct expression_step){ .operation = OP_NUMBER, .number = number },
		    out);
}

static struct error *emit_name(struct parser *parser, enum operation operation, const char *name,
			       unsigned int *out)
{
	struct string_list *names = &parser->all.events;
	unsigned int index = 0;

	while (index < names->count && strcmp(names->items[index], name) != 0)
		index++;
	if (index == names->count)
		vec_push(names, xstrdup(name));
	return emit(parser, (struct expression_step){ .operation = operation, .event = index },
		    out);
}

static struct error *emit_binary(struct parser *parser, enum operation operation, unsigned int a,
				 unsigned int b, unsigned int *out)
{
	const struct expression_step *steps = parser->all.steps.items;

	if (steps[a].operation == OP_NUMBER && steps[b].operation == OP_NUMBER) {
		double number = operation_apply(operation, steps[a].number, steps[b].number);

		if (isfinite(number))
			return emit_number(parser, number, out);
	}
	return emit(parser,
		    (struct expression_step){ .operation = operation, .operands = { a, b } }, out);
}

static bool has_name(const void *item, const void *name)
{
	return !strcmp(((const struct known_name *)item)->name, name);
}

static struct known_name *find_known(const struct parser *parser, const char *name)
{
	return table_find(&parser->known, hash_bytes(name, strlen(name)), has_name, name);
}

static struct known_name *add_known(struct parser *parser, const char *name)
{
	size_t length = strlen(name);
	struct known_name *known = xcalloc(1, sizeof(*known) + length + 1);

	memcpy(known->name, name, length + 1);
	table_add(&parser->known, hash_bytes(name, length), known);
	return known;
}

static void read_name(struct parser *parser, struct buffer *out)
{
	if (*parser->at == '#' || *parser->at == '$')
		buffer_add(out, parser->at++, 1);
	for (; is_name_character(*parser->at); parser->at++) {
		parser->at += *parser->at == '\\' && parser->at[1];
		buffer_add(out, *parser->at == '@' ? "/" : parser->at, 1);
	}
}

/* The definitions of locals, then the result. */
static struct error *parse_text(struct parser *parser, unsigned int *out)
{
	for (const char *start = parser->at; take(parser, "$"); start = parser->at) {
		AUTO_VEC struct buffer name = { 0 };

		parser->at--;
		read_name(parser, &name);
		if (find_known(parser, buffer_text(&name)) || !take(parser, "=")) {
			parser->at = start;
			break;
		}

		struct known_name *local = add_known(parser, buffer_text(&name));

		TRY(parse_level(parser, LEVEL_IF, &local->step));
		TRY(expect(parser, ";"));
		local->is_parsed = true;
	}
	TRY(parse_level(parser, LEVEL_IF, out));
	return *parser->at ? unexpected(parser) : NULL;
}

static struct error *expand(struct parser *parser, const char *name, unsigned int *out)
{
	struct known_name *known = find_known(parser, name);

	if (known) {
		*out = known->step;
		return known->is_parsed ? NULL
					: error_new(ERROR_FORMAT,
						    _("%s is defined in terms of itself"), name);
	}

	AUTO_FREE char *text =
		parser->lookup && *name != '$' ? parser->lookup(parser->context, name) : NULL;
	const char *rest = parser->at;

	if (!text)
		return emit_name(parser, OP_UNKNOWN, name, out);
	known = add_known(parser, name);
	parser->at = text;

	struct error *error = error_prefix(parse_text(parser, out), "%s", name);

	parser->at = rest;
	known->step = *out;
	known->is_parsed = true;
	return error;
}

/* It is one name, so a dash is no minus there, and an event needs no brackets. */
static struct error *read_argument(struct parser *parser, struct buffer *out)
{
	if (take(parser, "[")) {
		size_t length = strcspn(parser->at, "]");

		buffer_add(out, parser->at, length);
		parser->at += length;
		return expect(parser, "]");
	}
	for (read_name(parser, out); *parser->at == '-' || *parser->at == '/';
	     read_name(parser, out))
		buffer_add(out, parser->at++, 1);
	return NULL;
}

static struct error *parse_name(struct parser *parser, unsigned int *out)
{
	AUTO_VEC struct buffer name = { 0 };

	read_name(parser, &name);
	if (!name.count)
		return unexpected(parser);
	if (take(parser, "(")) {
		buffer_puts(&name, "(");
		TRY(read_argument(parser, &name));
		TRY(expect(parser, ")"));
		buffer_puts(&name, ")");
	}
	return expand(parser, buffer_text(&name), out);
}

static struct error *parse_event(struct parser *parser, unsigned int *out)
{
	AUTO_FREE char *name = xstrndup(parser->at, strcspn(parser->at, "]"));

	parser->at += strlen(name);
	TRY(expect(parser, "]"));
	return emit_name(parser, OP_EVENT, name, out);
}

static struct error *parse_call(struct parser *parser, enum operation operation, unsigned int *out)
{
	unsigned int second = 0;

	TRY(expect(parser, "("));
	TRY(parse_level(parser, LEVEL_IF, out));
	TRY(expect(parser, ","));
	TRY(parse_level(parser, LEVEL_IF, &second));
	TRY(expect(parser, ")"));
	return emit_binary(parser, operation, *out, second, out);
}

static struct error *parse_number(struct parser *parser, unsigned int *out)
{
	char *end;
	double number = strtod(parser->at, &end);

	if (end == parser->at || !isfinite(number))
		return unexpected(parser);
	parser->at = end;
	return emit_number(parser, number, out);
}

static struct error *parse_operand(struct parser *parser, unsigned int *out)
{
	unsigned int zero = 0;

	if (take(parser, "(")) {
		TRY(parse_level(parser, LEVEL_IF, out));
		return expect(parser, ")");
	}
	if (take(parser, "-")) {
		TRY(emit_number(parser, 0, &zero));
		TRY(parse_level(parser, LEVEL_OPERAND, out));
		return emit_binary(parser, OP_SUBTRACT, zero, *out, out);
	}
	if (take(parser, "["))
		return parse_event(parser, out);
	if (take(parser, "max"))
		return parse_call(parser, OP_MAX, out);
	if (take(parser, "min"))
		return parse_call(parser, OP_MIN, out);
	/* perf makes it 0 for a divisor of 0, which would be a number that was not counted. */
	if (take(parser, "d_ratio"))
		return parse_call(parser, OP_DIVIDE, out);
	if (take(parser, "seconds"))
		return emit(parser, (struct expression_step){ .operation = OP_SECONDS }, out);
	if (take(parser, "clock_ns"))
		return emit(parser, (struct expression_step){ .operation = OP_CLOCK }, out);
	if (isdigit((unsigned char)*parser->at) || *parser->at == '.')
		return parse_number(parser, out);
	return parse_name(parser, out);
}

/* After the "if". Only the branch that a constant condition takes needs its events. */
static struct error *parse_choice(struct parser *parser, unsigned int *value)
{
	struct expression_step choice = { .operation = OP_IF, .operands = { *value } };

	TRY(parse_level(parser, LEVEL_OR, &choice.operands[1]));
	TRY(expect(parser, "else"));
	TRY(parse_level(parser, LEVEL_IF, &choice.operands[2]));

	const struct expression_step *condition = &parser->all.steps.items[choice.operands[1]];

	if (condition->operation != OP_NUMBER)
		return emit(parser, choice, value);
	if (condition->number == 0)
		*value = choice.operands[2];
	return NULL;
}

static bool take_operator(struct parser *parser, enum level loosest, enum operation *out)
{
	for (*out = OP_OR; *out <= OP_MODULO; ++*out)
		if (operators[*out].level >= loosest &&
		    (take(parser, operators[*out].token) ||
		     (operators[*out].word && take(parser, operators[*out].word))))
			return true;
	return false;
}

/* Reads as far as the operators of this level and the tighter ones reach. */
static struct error *parse_level(struct parser *parser, enum level level, unsigned int *out)
{
	enum operation operation;

	if (++parser->depth > DEPTH_MAX)
		return too_long();
	TRY(parse_operand(parser, out));
	while (take_operator(parser, level, &operation)) {
		unsigned int right = 0;

		TRY(parse_level(parser, operators[operation].level + 1, &right));
		TRY(emit_binary(parser, operation, *out, right, out));
	}
	if (level == LEVEL_IF && take(parser, "if"))
		TRY(parse_choice(parser, out));
	parser->depth--;
	return NULL;
}

/* Copies the steps that the result depends on. */
static struct error *keep_needed(const struct expression *all, unsigned int result,
				 struct expression *out)
{
	AUTO_FREE bool *needed = xcalloc(result + 1, sizeof(*needed));
	AUTO_FREE unsigned int *moved = xcalloc(result + 1, sizeof(*moved));

	needed[result] = true;
	for (size_t i = result + 1; i-- > 0;)
		for (size_t n = 0; needed[i] && n < operand_count(all->steps.items[i].operation);
		     n++)
			needed[all->steps.items[i].operands[n]] = true;
	for (size_t i = 0; i <= result; i++) {
		struct expression_step step = all->steps.items[i];

		if (!needed[i])
			continue;
		if (step.operation == OP_UNKNOWN)
			return error_new(ERROR_UNSUPPORTED, _("%s is not known here"),
					 all->events.items[step.event]);
		if (step.operation == OP_EVENT) {
			vec_push(&out->events, xstrdup(all->events.items[step.event]));
			step.event = (unsigned int)out->events.count - 1;
		}
		for (size_t n = 0; n < operand_count(step.operation); n++)
			step.operands[n] = moved[step.operands[n]];
		moved[i] = (unsigned int)out->steps.count;
		vec_push(&out->steps, step);
	}
	return out->events.count > EXPRESSION_EVENTS_MAX ? too_long() : NULL;
}

struct error *expression_parse(const char *text, expression_lookup_fn *lookup, void *context,
			       struct expression *out)
{
	struct parser parser = { .at = text, .lookup = lookup, .context = context };
	unsigned int result = 0;
	struct error *error = parse_text(&parser, &result);

	*out = (struct expression){ 0 };
	if (!error)
		error = keep_needed(&parser.all, result, out);
	table_foreach (struct known_name *, known, &parser.known)
		free(known);
	table_deinit(&parser.known);
	expression_deinit(&parser.all);
	return error;
}

void expression_deinit(struct expression *expression)
{
	vec_free(&expression->steps);
	string_list_deinit(&expression->events);
}

struct printer {
	const struct expression *expression;
	unsigned int *locals; /* for each step, its number once it has been defined; or 0 */
	struct buffer text;
};

static void print_number(struct buffer *text, double number)
{
	AUTO_FREE char *brief = xasprintf("%.15g", number);

	if (strtod(brief, NULL) == number)
		buffer_puts(text, brief);
	else
		buffer_printf(text, "%.17g", number);
}

static void print_step(struct printer *printer, unsigned int index, enum level context);

static void print_operation(struct printer *printer, const struct expression_step *step,
			    enum level context)
{
	const char *token = operators[step->operation].token;
	enum level level = operators[step->operation].level;
	struct buffer *text = &printer->text;

	if (level == LEVEL_OPERAND) {
		buffer_printf(text, "%s(", token);
		print_step(printer, step->operands[0], LEVEL_IF);
		buffer_puts(text, ", ");
		print_step(printer, step->operands[1], LEVEL_IF);
		buffer_puts(text, ")");
		return;
	}
	buffer_repeat(text, '(', level < context);
	print_step(printer, step->operands[0], level == LEVEL_IF ? LEVEL_OR : level);
	buffer_printf(text, " %s ", token);
	print_step(printer, step->operands[1], level + 1);
	if (step->operation == OP_IF) {
		buffer_puts(text, " else ");
		print_step(printer, step->operands[2], LEVEL_IF);
	}
	buffer_repeat(text, ')', level < context);
}

static void print_step(struct printer *printer, unsigned int index, enum level context)
{
	const struct expression_step *step = &printer->expression->steps.items[index];
	struct buffer *text = &printer->text;

	if (printer->locals[index])
		buffer_printf(text, "$%u", printer->locals[index]);
	else if (step->operation == OP_NUMBER)
		print_number(text, step->number);
	else if (step->operation == OP_EVENT)
		buffer_printf(text, "[%s]", printer->expression->events.items[step->event]);
	else if (step->operation < OP_OR)
		buffer_puts(text, step->operation == OP_SECONDS ? "seconds" : "clock_ns");
	else
		print_operation(printer, step, context);
}

/* What is used twice becomes a local: written out, some metrics would take megabytes. */
char *expression_text(const struct expression *expression)
{
	unsigned int count = (unsigned int)expression->steps.count, defined = 0;
	AUTO_FREE unsigned int *uses = xcalloc(count, sizeof(*uses));
	AUTO_FREE unsigned int *locals = xcalloc(count, sizeof(*locals));
	struct printer printer = { .expression = expression, .locals = locals };

	vec_foreach (step, &expression->steps)
		for (size_t n = 0; n < operand_count(step->operation); n++)
			uses[step->operands[n]]++;
	for (unsigned int i = 0; i < count; i++) {
		if (uses[i] < 2 || !operand_count(expression->steps.items[i].operation))
			continue;
		buffer_printf(&printer.text, "$%u = ", ++defined);
		print_step(&printer, i, LEVEL_IF);
		buffer_puts(&printer.text, "; ");
		locals[i] = defined;
	}
	print_step(&printer, count - 1, LEVEL_IF);
	return printer.text.items;
}
