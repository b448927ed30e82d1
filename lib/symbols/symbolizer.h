/*
 * A symbolizer names the frames of one trace. It opens no file until a frame in it is asked for,
 * and looks each distinct frame up once. Once the trace is open, any thread may use it.
 */
#pragma once

#include "lib/symbols/elf_file.h"
#include "lib/symbols/kernel_image.h"
#include "lib/trace/fields.h"
#include "lib/trace/reader.h"

/* A reader fills these in as it opens the trace. */
struct traced_code {
	struct mappings mappings;
	struct kernel_image kernel;
	/* This returns the kernel symbols that the trace carries, or NULL. It is optional. */
	const struct symbols *(*symbols)(void *self);
	void *self;
};

/* Makes a symbolizer for a trace that was written no later than `recorded`. */
struct symbolizer *symbolizer_new(const struct trace_info *info, time_t recorded);
/* Frees a symbolizer. */
void symbolizer_free(struct symbolizer *symbolizer);
/* Returns what the trace says of its code. */
struct traced_code *symbolizer_code(struct symbolizer *symbolizer);
/* Takes --kallsyms and --symfs, before any frame is named. NULL changes nothing. */
void symbolizer_use(struct symbolizer *symbolizer, const struct symbols *kallsyms,
		    const char *symfs);

/* Returns the name of a frame's function, not yet safe to print, or 0 if it is not known. */
name_id symbolizer_function(struct symbolizer *symbolizer, const struct frame *frame);
/* Returns that, or else its module and offset, or else its address. */
name_id symbolizer_label(struct symbolizer *symbolizer, const struct frame *frame);
/* Writes the labels of frames as an array. It fills in their symbols. */
void field_frames(struct field_list *list, const char *name, struct symbolizer *symbolizer,
		  struct frame *frames, size_t count);

/* Unwinds a thread's user stack into at most `room` frames, and returns their number. */
size_t symbolizer_unwind(struct symbolizer *symbolizer, struct process_view process,
			 struct thread_image thread, struct frame *frames, size_t room);

/* Returns a sentence on the modules that were looked for and not found, or NULL. */
char *symbolizer_missing_text(struct symbolizer *symbolizer);
