/* Declares a VCD's signals, and lists them in the same order in a save file for GTKWave. */
#pragma once

#include "lib/base/put.h"
#include "lib/export/export.h"

/* A signal's identifier code, which its values refer to. A zeroed code means no signal. */
struct code {
	char text[7];
	uint8_t length;
};

struct signals {
	GString *vcd, *save;
	GString *path; /* the open scopes, each with its dot */
	uint32_t count;
};

/* Writes the headers of both files. The window is in nanoseconds. */
void signals_begin(struct signals *signals, const struct export_job *job, struct range window);
/* Ends the declarations, and frees the memory. */
void signals_end(struct signals *signals);

/* Opens a scope. Here and below, a name may be any text. */
void signals_open_scope(struct signals *signals, const char *name);
/* Closes the innermost scope. */
void signals_close_scope(struct signals *signals);
/* Declares a signal whose values are text. */
struct code signals_add_text(struct signals *signals, const char *name);
/* Declares a signal of one bit. */
struct code signals_add_wire(struct signals *signals, const char *name);

/* Appends any text as a text signal's value must be spelled. */
void append_signal_text(GString *out, const char *text);

/* Ends a line that gives a value. It takes room for a whole struct code. */
static inline char *
put_code(char *to, struct code code)
{
	memcpy(to, &code, sizeof(code));
	to[code.length] = '\n';
	return to + code.length + 1;
}
