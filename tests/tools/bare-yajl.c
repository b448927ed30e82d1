/*
 * usage: bare-yajl <FILE
 *
 * Parses concatenated JSON and only counts its objects: a benchmark's floor.
 */
#include <stdio.h>
#include <yajl/yajl_parse.h>

#include "tests/support/tool.h"

static int
count_object(void *count)
{
	++*(size_t *)count;
	return true;
}

int
main(void)
{
	static const yajl_callbacks callbacks = { .yajl_start_map = count_object };
	static unsigned char bytes[64 * 1024];
	size_t count = 0;
	yajl_handle parser = yajl_alloc(&callbacks, NULL, &count);

	yajl_config(parser, yajl_allow_multiple_values, true);
	for (size_t got = sizeof(bytes); got == sizeof(bytes);) {
		got = fread(bytes, 1, sizeof(bytes), stdin);
		if (yajl_parse(parser, bytes, got) != yajl_status_ok)
			tool_die("not JSON");
	}
	if (yajl_complete_parse(parser) != yajl_status_ok)
		tool_die("cut short");
	yajl_free(parser);
	printf("%zu\n", count);
	return 0;
}
