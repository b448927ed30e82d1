/* Declares a VCD's signals, and lists them in the same order in a save file for GTKWave. */
#pragma once

#include "lib/base/put.h"
#include "lib/export/export.h"

/* The short name by which a value says which signal it is of. All zeros is no signal. */
struct code {
	char text[7];
	uint8_t length;
};

struct signals {
	GString *vcd, *save;
	GString *path; /* the open scopes, each with its dot */
	uint32_t count;
};

/* The window is in nanoseconds. */
void signals_begin(struct signals *signals, const struct export_job *job, struct range window);
void signals_end(struct signals *signals);

/* Names may be any text. */
void signals_open_scope(struct signals *signals, const char *name);
void signals_close_scope(struct signals *signals);
struct code signals_add_text(struct signals *signals, const char *name);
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
