#include "lib/read/text/frames.h"

#include "lib/base/text.h"
#include "lib/symbols/module.h"

/* No code is mapped below this, so a lower number is an offset, as perf printed until 6.2. */
#define LOWEST_CODE_ADDRESS 0x400000

/* Cuts "+0x5a" or "+0x5a/0xd0" off the end of a token, and gives the first number. */
static bool
cut_offset(struct token *text, uint64_t *offset)
{
	const char *plus = find_last_byte(text->at, '+', text->length),
		   *digits = plus ? plus + 1 : NULL;

	if (!plus || !token_starts(token_between(digits, token_end(*text)), "0x") ||
	    !take_hex(&digits, offset))
		return false;
	*text = token_between(text->at, plus);
	return true;
}

static module_id
module_at(struct token path, enum module_origin origin)
{
	g_autofree char *text = g_strndup(path.at, path.length);

	return module_intern(&(struct module){ .path = text, .origin = origin });
}

static struct frame
frame_named(struct token name, uint64_t address, module_id module)
{
	const char *at = name.at;
	uint64_t offset;

	cut_offset(&name, &offset);
	if (token_starts(name, "0x") && take_hex(&at, &address))
		name.length = 0;
	if (!name.length || token_is(name, "[unknown]"))
		return (struct frame){ .address = address, .module = module };
	return (struct frame){ .symbol = name_intern(name.at, name.length), .module = module };
}

/*
 * Parses " => schedule+0x5a/0xd0 <ffffffff81c3a2b0>" or "=> schedule (ffffffff81c3a2b0)", and in a
 * user stack " => /bin/sh[+0x5a]" too.
 */
static struct frame
ftrace_frame(const char *at, module_id module)
{
	uint64_t address = 0;

	at = skip_spaces(word_end(at + 1, ' '));

	const char *const end = word_end(at, ' '), *digits = at + (*at == '<');
	struct token word = token_between(at, end);

	if (take_hex(&digits, &address) && digits - at >= 8 && digits + (*at == '<') == end)
		return (struct frame){ .address = address, .module = module };
	if (module != MODULE_KERNEL && *at == '/' && cut_offset(&word, &address))
		return (struct frame){ address, 0,
				       module_at(token_between(at, token_end(word) - 1),
						 FROM_CODE_MAPPING) };
	return token_is(word, "??") ? (struct frame){ 0 } : frame_named(word, 0, module);
}

/* Cuts " (PATH)" off the end of a token, and returns PATH. It may hold parentheses of its own. */
static struct token
cut_module(struct token *text)
{
	const char *const end = token_end(*text);
	int depth = 0;

	for (const char *at = end; token_ends(*text, ")") && at-- > text->at;) {
		depth += (*at == ')') - (*at == '(');
		if (depth)
			continue;
		if (at > text->at && at[-1] != ' ')
			break; /* they are a function's parameters */
		*text = token_between(text->at, at - (at > text->at));
		return token_between(at + 1, end - 1);
	}
	return token_between(end, end);
}

/* Parses "\t7f3c2a1b commit+0x2a (/usr/bin/db)". -F can leave out either name, or add +dsoff. */
static struct frame
perf_frame(struct token line, const struct frame *caller)
{
	const char *at = skip_spaces(line.at + 1);
	uint64_t address, offset;

	take_hex(&at, &address);
	at = skip_spaces(at);

	struct token name = token_between(at, MAX(at, token_end(line))), path = cut_module(&name);

	if (token_is(name, "(cookie)"))
		return (struct frame){ 0 };
	if (address >> 63 || token_starts(path, "[kernel.") || token_find(path, "vmlinux") ||
	    token_ends(path, ".ko") || token_find(path, ".ko."))
		return frame_named(name, address, MODULE_KERNEL);
	if (token_is(path, "inlined"))
		return frame_named(name, address, caller ? caller->module : MODULE_UNKNOWN);
	if (!cut_offset(&path, &offset))
		offset = address < LOWEST_CODE_ADDRESS ? address : OFFSET_UNKNOWN;
	if (!path.length || token_is(path, "[unknown]"))
		return frame_named(name, address, MODULE_UNKNOWN);
	return frame_named(name, offset, module_at(path, FROM_FILE_START));
}

bool
frame_parse(struct token line, bool is_user_stack, const struct frame *caller, struct frame *frame)
{
	line = token_between(line.at, token_end(token_trim(line)));
	*frame = line_is_perf_frame(line.at)
			 ? perf_frame(line, caller)
			 : ftrace_frame(line.at, is_user_stack ? MODULE_UNKNOWN : MODULE_KERNEL);
	return frame->address || frame->symbol;
}
