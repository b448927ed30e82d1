/* Failures travel up as a GError; its code is the program's exit status. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define EVTR_ERROR g_quark_from_static_string("evtranalyze")

enum error_code {
	ERROR_FAILED = 1, /* the trace or the system is at fault */
	ERROR_USAGE = 2,  /* the command line is wrong */
	ERROR_LIMIT = 3,  /* a --fail-if limit was passed */
};

/* Sets *err, unless err is NULL or already holds an error. */
void error_set(GError **err, enum error_code code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Returns false, as the value of the macros below. */
static inline bool
error_result(void)
{
	return false;
}

/* Each macro sets *err and yields false, for `return fail(err, ...)`. */
#define fail(err, ...) (error_set(err, ERROR_FAILED, __VA_ARGS__), error_result())
#define misuse(err, ...) (error_set(err, ERROR_USAGE, __VA_ARGS__), error_result())
/* This yields NULL instead. */
#define fail_null(err, ...) (error_set(err, ERROR_FAILED, __VA_ARGS__), NULL)
