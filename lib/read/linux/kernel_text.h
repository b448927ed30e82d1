/* Looks up kernel addresses: function names in kallsyms, and strings in printk_formats. */
#pragma once

#include <stdatomic.h>

#include "lib/base/cursor.h"
#include "lib/base/idmap.h"
#include "lib/symbols/symbols.h"

/* A zeroed one is empty. Most commands need neither table, so each is built on first use. */
struct kernel_text {
	struct cursor kallsyms, printk_formats;
	/* If this is set, it is called first, to fill in the two texts above. */
	void (*fetch)(void *self);
	void *self;

	atomic_bool ready;
	struct symbols *symbols;
	struct idmap strings;
};

/* Returns the kernel's symbols, or NULL if the trace has none. Any thread may call it. */
const struct symbols *kernel_text_symbols(struct kernel_text *text);
/* Returns the string at an address, or NULL if the trace lacks it. Any thread may call it. */
const char *kernel_text_string(struct kernel_text *text, uint64_t address);

/* Frees the tables. */
void kernel_text_clear(struct kernel_text *text);
