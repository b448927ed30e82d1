/*
 * These functions build a binary file. Numbers are little-endian, unless the tool has the word
 * big-endian.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Returns whether the tool was given the word big-endian. */
bool is_big_endian(void);

/* Appends the low `size` bytes of a number. */
void put(GString *out, uint64_t value, size_t size);
/* Reads back what put() wrote. */
uint64_t number_at(const char *bytes, size_t size);

/* Appends the bytes. */
void put_all(GString *out, const GString *bytes);
/* Appends the bytes after their count, which takes `size` bytes. */
void put_sized(GString *out, const GString *bytes, size_t size);
/* Appends the text with its NUL. */
void put_string(GString *out, const char *text);
/* Appends the text in exactly `size` bytes, of which at least the last is a NUL. */
void put_char_array(GString *out, const char *text, size_t size);

/* Appends zeros until `out` has this length. */
void fill_to(GString *out, size_t length);
/* Appends zeros until the length of `out` is a multiple of this. */
void align(GString *out, size_t multiple);
