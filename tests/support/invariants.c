#include "tests/support/invariants.h"

#include <libxml/parser.h>
#include <stdbool.h>
#include <stdint.h>
#ifdef HAVE_yajl
#include <yajl/yajl_parse.h>
#endif

/* A fuzzer would spend its time on the comparisons here. */
#ifdef __clang__
__attribute__((no_sanitize("coverage")))
#endif
const char *
text_fault(const char *text, size_t length)
{
	const uint8_t *bytes = (const uint8_t *)text;

	if (!g_utf8_validate_len(text, length, NULL))
		return "text is not UTF-8";
	for (size_t i = 0; i < length; i++)
		if ((bytes[i] < ' ' && bytes[i] != '\n' && bytes[i] != '\t') || bytes[i] == 0x7f ||
		    (bytes[i] == 0xc2 && bytes[i + 1] < 0xa0))
			return "text has a control character";
	return NULL;
}

static bool
is_json(const char *text G_GNUC_UNUSED, size_t length G_GNUC_UNUSED)
{
	bool valid = true;
#ifdef HAVE_yajl
	yajl_handle parser = yajl_alloc(NULL, NULL, NULL);

	yajl_config(parser, yajl_allow_multiple_values, 1);
	valid = yajl_parse(parser, (const unsigned char *)text, length) == yajl_status_ok &&
		yajl_complete_parse(parser) == yajl_status_ok;
	yajl_free(parser);
#endif
	return valid;
}

static bool
is_xml(const char *text, size_t length)
{
	xmlDoc *document = xmlReadMemory(text, (int)length, NULL, NULL, XML_PARSE_NONET);
	const bool valid = document;

	xmlFreeDoc(document);
	return valid;
}

const char *
output_fault(const char *bytes, size_t length, enum output_kind kind)
{
	if (!length || kind == OUTPUT_BINARY)
		return NULL;
	if (kind == OUTPUT_JSON && !is_json(bytes, length))
		return "the output is not JSON";
	if (kind == OUTPUT_XML && !is_xml(bytes, length))
		return "the output is not XML";
	return text_fault(bytes, length);
}

const char *
messages_fault(const char *messages, size_t length, int status)
{
	if (!length)
		return status ? "it failed with no message" : NULL;
	if (!g_str_has_prefix(messages, "evtranalyze: "))
		return "a message is not the program's own";
	return text_fault(messages, length);
}
