#include "lib/input/find_trace.h"

#include "lib/base/error.h"
#include "lib/base/names.h"
#include "lib/input/archive.h"

/* The search stops once there are more traces than a message lists. */
#define MAX_LISTED 8

/* LTTng writes SESSION/[archives/][CHUNK/](kernel|ust/...)/metadata. */
#define CHUNK "\\d{8}T\\d{6}[-+]\\d{4}(?:-\\d{8}T\\d{6}[-+]\\d{4})?-\\d+/"
#define DOMAIN "kernel/|ust/(?:uid/\\d+/\\d+-bit/|pid/[^/]+/|[^/]+/)"
#define CTF_FOLDER "^((?:.*?/)?\?)(?:(?:archives/)?" CHUNK ")?(" DOMAIN ")$"

/* These are the capture groups of CTF_FOLDER. */
enum folder_part {
	FOLDER_SESSION = 1,
	FOLDER_DOMAIN,
};

struct candidate {
	const char *path; /* a file's, or a folder's with its final slash; "" for the top */
	enum trace_files kind;
};

static char *
folder_of(const struct member_file *member)
{
	return g_strndup(member->path, (size_t)(member_name(member) - member->path));
}

/* Returns a copy of one part of the file's folder, or NULL if that is not in LTTng's layout. */
static char *
part_of_folder(const struct member_file *member, enum folder_part part)
{
	static GRegex *layout;
	g_autofree char *folder = folder_of(member);
	g_autoptr(GMatchInfo) match = NULL;

	if (!layout)
		layout = g_regex_new(CTF_FOLDER, G_REGEX_RAW, 0, NULL);
	return g_regex_match(layout, folder, 0, &match) ? g_match_info_fetch(match, (int)part)
							: NULL;
}

char *
lttng_domain_of(const struct member_file *member)
{
	char *domain = part_of_folder(member, FOLDER_DOMAIN);

	return domain ? domain : g_strdup("");
}

static char *
session_of(const struct member_file *metadata)
{
	char *session = part_of_folder(metadata, FOLDER_SESSION);

	return session ? session : folder_of(metadata);
}

static bool
is_ctf_metadata(const struct members *members, const struct member_file *member)
{
	g_autoptr(Input) input = input_open_member(members, member, NULL);
	g_autofree char *domain = part_of_folder(member, FOLDER_DOMAIN);

	/* A file in LTTng's place for metadata counts as metadata, however damaged it is. */
	if (domain || !input)
		return domain != NULL;

	struct cursor head = input_head(input);

	return cursor_match(&head, "\x57\x1d\xd1\x75", 4) ||
	       cursor_match(&head, "\x75\xd1\x1d\x57", 4) || cursor_match(&head, "\x1e", 1) ||
	       memmem(head.base, MIN(head.length, 16), "/* CTF ", 7) ||
	       memmem(head.base, head.length, "byte_order", 10); /* every trace block has this */
}

/* A README may quote a trace. */
static bool
is_document(const struct member_file *member)
{
	g_autofree char *name = g_ascii_strdown(member_name(member), -1);

	return g_str_has_prefix(name, "readme") || g_str_has_suffix(name, ".md");
}

struct search {
	const struct members *members;
	trace_test is_trace;
	GHashTable *sessions; /* maps each folder that holds CTF metadata to its session */
	struct candidate candidates[MAX_LISTED + 1];
	size_t count;
	GError *unreadable; /* the error of the first file that could not be opened */
};

static void
add_candidate(struct search *search, const char *path, enum trace_files kind)
{
	for (size_t i = 0; i < search->count; i++)
		if (strcmp(search->candidates[i].path, path) == 0)
			return;
	if (search->count <= MAX_LISTED)
		search->candidates[search->count++] = (struct candidate){ text_intern(path), kind };
}

static void
find_sessions(struct search *search)
{
	for (size_t i = 0; i < search->members->list->len; i++) {
		const struct member_file *member = members_at(search->members, i);

		if (strcmp(member_name(member), "metadata") != 0 ||
		    !is_ctf_metadata(search->members, member))
			continue;

		char *session = session_of(member);

		g_hash_table_insert(search->sessions, folder_of(member), session);
		add_candidate(search, session, TRACE_FILES_SESSION);
	}
}

/* Returns the session whose trace or index holds this file, or NULL. */
static const char *
session_holding(const struct search *search, const struct member_file *member)
{
	g_autofree char *folder = folder_of(member);

	if (g_str_has_suffix(folder, "index/") && g_str_has_suffix(member->path, ".idx"))
		folder[strlen(folder) - strlen("index/")] = '\0';
	return g_hash_table_lookup(search->sessions, folder);
}

static bool
is_part(const struct members *members, const struct member_file *member)
{
	const char *name = member_name(member);

	return (strcmp(name, "data") == 0 || g_str_has_prefix(name, "data.")) &&
	       members_beside(members, member, "data") && members_beside(members, member, "data.0");
}

static void
consider_file(struct search *search, const struct member_file *member)
{
	const bool part = is_part(search->members, member);

	if (!member->size || is_document(member) || session_holding(search, member) ||
	    (part && strcmp(member_name(member), "data") != 0))
		return;

	g_autoptr(GError) error = NULL;
	g_autoptr(Input) input = input_open_member(search->members, member, &error);
	g_autofree char *folder = folder_of(member);

	if (!input)
		error_set(&search->unreadable, ERROR_FAILED, "%s: %s", member->path,
			  error->message);
	else if (input_is_archive(input) || search->is_trace(input, NULL))
		add_candidate(search, part ? folder : member->path,
			      part ? TRACE_FILES_PARTS : TRACE_FILES_ONE);
}

static bool
belongs_to(const struct search *search, const struct member_file *member,
	   const struct candidate *trace)
{
	g_autofree char *folder = folder_of(member);

	if (trace->kind == TRACE_FILES_SESSION)
		return session_holding(search, member) != NULL;
	if (trace->kind == TRACE_FILES_PARTS)
		return strcmp(folder, trace->path) == 0 && is_part(search->members, member);
	return strcmp(member->path, trace->path) == 0;
}

static void
keep_only(const struct search *search, struct members *members, const struct candidate *trace)
{
	g_autofree bool *kept = g_new(bool, members->list->len);
	void **list = members->list->pdata;
	int count = 0;

	for (size_t i = 0; i < members->list->len; i++)
		kept[i] = belongs_to(search, list[i], trace);
	for (size_t i = 0; i < members->list->len; i++) {
		void *member = list[i];

		if (!kept[i])
			continue;
		list[i] = list[count];
		list[count++] = member;
	}
	g_ptr_array_set_size(members->list, count);
}

static bool
refuse_several(const struct search *search, GError **err)
{
	g_autoptr(GString) names = g_string_new(NULL);

	for (size_t i = 0; i < search->count; i++) {
		const char *path = search->candidates[i].path;

		g_string_append_printf(names, "%s%s", i ? ", " : "",
				       i == MAX_LISTED ? "..."
				       : *path	       ? path
						       : "./");
	}
	return fail(err, "it holds several traces, so %sname one: %s",
		    search->members->root ? "" : "unpack it and ", names->str);
}

static bool
refuse_none(const struct search *search, GError **err)
{
	const struct members *members = search->members;
	g_autoptr(GError) cause = NULL;

	if (search->unreadable)
		return fail(err, "%s", search->unreadable->message);
	if (members->list->len == 1) {
		g_autoptr(Input) input = input_open_member(members, members_at(members, 0), &cause);

		if (!input || !search->is_trace(input, &cause))
			return fail(err, "%s: %s", members_at(members, 0)->path, cause->message);
	}
	return fail(err, "%s, with no trace in a format that is read here",
		    members->root ? "a directory" : "an archive");
}

bool
find_trace(struct members *members, trace_test is_trace, enum trace_files *kind, GError **err)
{
	g_autoptr(GHashTable) sessions =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	struct search search = { members, is_trace, .sessions = sessions };

	find_sessions(&search);
	for (size_t i = 0; i < members->list->len && search.count <= MAX_LISTED; i++)
		consider_file(&search, members_at(members, i));
	if (search.count == 1) {
		*kind = search.candidates[0].kind;
		keep_only(&search, members, &search.candidates[0]);
	} else {
		(search.count ? refuse_several : refuse_none)(&search, err);
	}
	g_clear_error(&search.unreadable);
	return search.count == 1;
}
