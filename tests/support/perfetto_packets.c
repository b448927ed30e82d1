#include "tests/support/perfetto_packets.h"

#include <string.h>
#include <zlib.h>
#include <zstd.h>

#define PACKED_BYTES (400 * 1024)

void
pb_varint(GString *out, uint64_t value)
{
	for (; value > 127; value /= 128)
		g_string_append_c(out, (char)(value % 128 + 128));
	g_string_append_c(out, (char)value);
}

void
pb_number(GString *out, uint64_t field, uint64_t value)
{
	pb_varint(out, field * 8);
	pb_varint(out, value);
}

void
pb_bytes(GString *out, uint64_t field, const char *bytes, size_t size)
{
	pb_varint(out, field * 8 + 2);
	pb_varint(out, size);
	g_string_append_len(out, bytes, (gssize)size);
}

void
pb_text(GString *out, uint64_t field, const char *text)
{
	pb_bytes(out, field, text, strlen(text));
}

void
pb_message(GString *out, uint64_t field, GString *message)
{
	pb_bytes(out, field, message->str, message->len);
	g_string_truncate(message, 0);
}

static void
put_compressed(GString *out, GString *packets)
{
	uLongf size = MAX(ZSTD_compressBound(packets->len), compressBound(packets->len));
	g_autofree char *bytes = g_malloc(size);
	g_autoptr(GString) packet = g_string_new(NULL);

	if (tool_has("zstd"))
		size = ZSTD_compress(bytes, size, packets->str, packets->len, 3);
	else
		compress((Bytef *)bytes, &size, (const Bytef *)packets->str, packets->len);
	pb_bytes(packet, tool_has("zstd") ? 133 : 50, bytes, size);
	g_string_truncate(packets, 0);
	pb_message(out, 1, packet);
}

void
packets_write(GString *packets, bool last)
{
	static GString *unpacked;

	if (!unpacked)
		unpacked = g_string_new(NULL);
	if (tool_has("deflate") || tool_has("zstd")) {
		g_string_append_len(unpacked, packets->str, (gssize)packets->len);
		g_string_truncate(packets, 0);
		if (last || unpacked->len > PACKED_BYTES)
			put_compressed(packets, unpacked);
	}
	tool_write(packets->str, packets->len);
	g_string_truncate(packets, 0);
}

void
packet_put(GString *out, unsigned field, const GString *message, unsigned sequence, bool dropped)
{
	g_autoptr(GString) packet = g_string_new(NULL);

	pb_bytes(packet, field, message->str, message->len);
	pb_number(packet, 10, sequence);
	if (dropped)
		pb_number(packet, 42, 1);
	pb_message(out, 1, packet);
}

void
packet_write(GString *packet, uint64_t sequence)
{
	g_autoptr(GString) out = g_string_new(NULL);

	pb_number(packet, 10, sequence);
	pb_message(out, 1, packet);
	packets_write(out, false);
}

unsigned
interned_index(GPtrArray *names, const char *name)
{
	unsigned index = names->len;

	if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, &index))
		g_ptr_array_add(names, (void *)name);
	return index;
}
