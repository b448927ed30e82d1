/*
 * Interns names: each is kept once, until the program ends, under a small number. GLib's quarks
 * would do, but they leak their whole table every 2,048 names, which comes to gigabytes at a
 * million. Any thread may call these functions.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Ids count up from 1, and 0 means no name. */
typedef uint32_t name_id;

/* name_intern() cuts a longer name. */
#define MAX_INTERNED_LENGTH 4096
#define NAME_PAGE_BITS 16

extern const char **name_pages[1 << (31 - NAME_PAGE_BITS)];

/* Interns a string. NULL gives 0. */
name_id name_for(const char *text);
/* Interns at most `size` bytes from a trace, up to any NUL. An empty name or "<...>" gives 0. */
name_id name_intern(const void *text, size_t size);

/* Interns what printf() would print. It is never freed, so this is not for every event. */
const char *text_intern_printf(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Returns a name's text, or NULL for 0. */
static inline const char *
name_text(name_id name)
{
	return name_pages[name >> NAME_PAGE_BITS][name & ((1U << NAME_PAGE_BITS) - 1)];
}

/* Returns the interned copy of a string, so that equal strings have equal addresses. */
static inline const char *
text_intern(const char *text)
{
	return name_text(name_for(text));
}
