/* Formats the events of trace_printk(), which store a format's address and packed arguments. */
#pragma once

#include "lib/read/linux/kernel_text.h"

/* Appends what trace_printk() would have printed. */
void printk_expand(struct kernel_text *text, const char *format, struct cursor arguments,
		   unsigned long_size, GString *out);
