/* The text behind kernel addresses: function names, and the strings of printk_formats. */
#pragma once

#include <stdatomic.h>

#include "lib/base/cursor.h"
#include "lib/trace/symbols.h"

/* All zeros is empty. Most runs need neither table, so both are made on first use. */
struct kernel_text {
	struct cursor kallsyms, printk_formats;
	/* Optional: called first, to fill in those two. */
	void (*fetch)(void *self);
	void *self;

	atomic_bool ready;
	struct symbols *symbols;
	GHashTable *strings;
};

/* Any thread. Each gives NULL for what the trace does not have. */
const struct symbols *kernel_text_symbols(struct kernel_text *text);
const char *kernel_text_string(struct kernel_text *text, uint64_t address);

void kernel_text_clear(struct kernel_text *text);
