/*
 * Linked into the program where LeakSanitizer is. GLib outgrows its table of quarks every 2048
 * names, and never frees the old one, which another thread may be reading. No suppression can name
 * that, since the stack that is recorded ends at g_malloc(), like that of any leak of ours. So a
 * table is known by its size, which is exactly one step more than the quarks that exist just then.
 */
#include <glib.h>

#define QUARKS_PER_STEP 2048

void ignore_leak(const void *block) __asm__("__lsan_ignore_object");
void on_allocation(const void *block, size_t size) __asm__("__sanitizer_malloc_hook");

void
on_allocation(const void *block, size_t size)
{
	if (!size || size % (QUARKS_PER_STEP * sizeof(char *)))
		return;

	const GQuark count = (GQuark)(size / sizeof(char *) - QUARKS_PER_STEP);

	/* Quark 0 has no name. */
	if (count ? g_quark_to_string(count - 1) && !g_quark_to_string(count)
		  : !g_quark_to_string(1))
		ignore_leak(block);
}
