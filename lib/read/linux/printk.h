/* What trace_printk() would have printed, from its format and its packed arguments. */
#pragma once

#include "lib/read/linux/kernel_text.h"

void printk_expand(struct kernel_text *text, const char *format, struct cursor arguments,
		   unsigned long_size, GString *out);
