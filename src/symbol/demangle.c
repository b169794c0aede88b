#include "symbol/demangle.h"

#include <string.h>

#ifdef HAVE_IBERTY

/* Keeps out libiberty.h, whose xcalloc and the like are not ours. */
#define LIBIBERTY_H
#include <libiberty/ansidecl.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdbool.h>

#define DEMANGLED_MAX 4096

struct output {
	char text[DEMANGLED_MAX];
	size_t length;
	jmp_buf too_long;
};

/* A short name can expand exponentially, and the demangler has no other way to be stopped. */
static void append(const char *piece, size_t length, void *context)
{
	struct output *output = context;

	if (length > DEMANGLED_MAX - output->length)
		longjmp(output->too_long, 1);
	memcpy(output->text + output->length, piece, length);
	output->length += length;
}

/* Rust goes first, since its older names are valid C++ names as well. */
static bool expand(const char *symbol, struct output *output)
{
	if (setjmp(output->too_long))
		return false;
	output->length = 0;
	if (rust_demangle_callback(symbol, DMGL_NO_OPTS, append, output))
		return true;
	output->length = 0;
	return cplus_demangle_v3_callback(symbol, DMGL_NO_OPTS, append, output);
}

static name_t readable(const char *symbol)
{
	struct output output;

	return expand(symbol, &output) ? name_new_n(output.text, output.length) : name_new(symbol);
}

#else

static name_t readable(const char *symbol)
{
	return name_new(symbol);
}

#endif

name_t demangle(const char *symbol)
{
	AUTO_FREE char *unversioned = xstrndup(symbol, strcspn(symbol, "@"));

	return readable(unversioned);
}
