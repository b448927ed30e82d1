/*
 * Compiles and prints a probe's printf format. The format comes from the file, so it never reaches
 * the C library. Arguments are packed without padding, and a word has 4 or 8 bytes.
 */
#pragma once

#include "lib/base/cursor.h"
#include "lib/read/evtr/strings.h"

enum word_size {
	WORD_4,
	WORD_8,
	WORD_SIZES
};

struct literal {
	GString *raw, *safe;
};

/*
 * An argument is the top of the eight bytes that end where it does, so that loading it takes no
 * branch on its size. The probe's head lies before the first, so those bytes are always there.
 */
struct argument_place {
	uint16_t end;
	uint8_t size;
	uint8_t shift;
};

struct conversion {
	struct literal before;
	struct argument_place places[WORD_SIZES];
	char letter;
	bool plain; /* no flag, width or precision */
	bool left, zeros, alternate;
	char positive; /* what stands before a number that is not negative, or 0 */
	uint16_t width;
	int16_t precision; /* -1 if there is none */
};

struct printf_format {
	struct literal whole; /* as it is printed without arguments */
	struct conversion *conversions;
	size_t count;
	struct literal after;
	size_t data_size[WORD_SIZES];
	bool has_strings;
};

/* This holds the arguments of one probe. */
struct arguments {
	const struct printf_format *format;
	const struct evtr_strings *strings;
	const uint8_t *data; /* after the head; NULL if there are too few bytes for the format */
	enum word_size word;
};

/* Compiles a format. */
void printf_compile(struct printf_format *format, const char *text);
/* Frees the memory of a compiled format. */
void printf_clear(struct printf_format *format);
/* Appends the formatted probe. With `safe`, it escapes what a terminal would act on. */
void printf_append(GString *out, const struct arguments *arguments, bool safe);

/* Tells whether a conversion takes a signed integer. */
static inline bool
conversion_is_signed(const struct conversion *conversion)
{
	return conversion->letter == 'd' || conversion->letter == 'i';
}

/* Tells whether a conversion takes a floating-point number. */
static inline bool
conversion_is_real(const struct conversion *conversion)
{
	return g_ascii_tolower(conversion->letter) >= 'e' &&
	       g_ascii_tolower(conversion->letter) <= 'g';
}

/* Returns where an argument lies in the data. */
static inline struct argument_place
argument_place(const struct arguments *arguments, size_t index)
{
	return arguments->format->conversions[index].places[arguments->word];
}

/* Returns the unsigned number at a place in a probe's data. */
static inline uint64_t
argument_at(const uint8_t *data, struct argument_place place)
{
	return load_u64(data + place.end - 8, false) >> place.shift;
}

/* Returns the signed number there. */
static inline int64_t
signed_argument_at(const uint8_t *data, struct argument_place place)
{
	return (int64_t)load_u64(data + place.end - 8, false) >> place.shift;
}

/* Returns an argument as an unsigned number. */
static inline uint64_t
argument_unsigned(const struct arguments *arguments, size_t index)
{
	return argument_at(arguments->data, argument_place(arguments, index));
}

/* Returns an argument as a signed number. */
static inline int64_t
argument_signed(const struct arguments *arguments, size_t index)
{
	return signed_argument_at(arguments->data, argument_place(arguments, index));
}

/* Returns an argument as a floating-point number. */
double argument_real(const struct arguments *arguments, size_t index);

/* Returns the string that an argument refers to, or NULL if its id is 0. */
static inline const struct evtr_string *
argument_string(const struct arguments *arguments, size_t index)
{
	return evtr_strings_get(arguments->strings, EVTR_ARGUMENTS,
				argument_unsigned(arguments, index));
}

/* Returns that string as a name, or 0. */
static inline name_id
argument_name(const struct arguments *arguments, size_t index)
{
	const struct evtr_string *string = argument_string(arguments, index);

	return string ? string->name : 0;
}
