#include "lib/symbols/demangle.h"

#include <stdbool.h>
#include <string.h>

#ifdef HAVE_libiberty

#include <setjmp.h>
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

struct output {
	GString *text;
	jmp_buf too_long;
};

/* A short symbol can stand for gigabytes, and the demangler has no other way to be stopped. */
static void
append(const char *text, size_t length, void *self)
{
	struct output *output = self;

	if (output->text->len + length > MAX_INTERNED_LENGTH)
		longjmp(output->too_long, 1);
	g_string_append_len(output->text, text, (gssize)length);
}

/* Rust's older symbols are valid C++ too, so it goes first. */
static bool
append_demangled(GString *text, const char *symbol)
{
	struct output output = { .text = text };

	if (setjmp(output.too_long))
		return false;
	if (rust_demangle_callback(symbol, DMGL_NO_OPTS, append, &output))
		return true;
	g_string_truncate(text, 0);
	return cplus_demangle_v3_callback(symbol, DMGL_PARAMS, append, &output);
}

#else

static bool
append_demangled(GString *text G_GNUC_UNUSED, const char *symbol G_GNUC_UNUSED)
{
	return false;
}

#endif

name_id
demangle(const char *symbol)
{
	const size_t length = strcspn(symbol, "@");
	g_autofree char *bare = g_strndup(symbol, MIN(length, MAX_INTERNED_LENGTH));
	g_autoptr(GString) text = g_string_new(NULL);

	return name_intern(*bare == '_' && append_demangled(text, bare) ? text->str : bare,
			   SIZE_MAX);
}
