/*
 * Names, each kept once and until the program ends, and known by a small number. GLib's quarks
 * would do, but they leak their whole table every 2,048 names, which comes to gigabytes at a
 * million. Any thread.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

/* They count up from 1; 0 is no name. */
typedef uint32_t name_id;

#define NAME_PAGE_BITS 16

extern const char **name_pages[1 << (31 - NAME_PAGE_BITS)];

/* 0 for NULL. */
name_id name_for(const char *text);
/* The name in at most `size` bytes from a trace, up to any NUL; 0 if it is empty or "<...>". */
name_id name_intern(const void *text, size_t size);

/* NULL for 0. */
static inline const char *
name_text(name_id name)
{
	return name_pages[name >> NAME_PAGE_BITS][name & ((1U << NAME_PAGE_BITS) - 1)];
}

/* The kept copy, so equal texts have equal addresses. */
static inline const char *
text_intern(const char *text)
{
	return name_text(name_for(text));
}
