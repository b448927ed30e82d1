#include "render/convert.h"

#include <cairo-pdf.h>
#include <librsvg/rsvg.h>
#include <math.h>

#include "lib/base/lazy_dlopen.h"
#include "lib/base/put.h"

#define POINTS_PER_PIXEL 0.75
#define MAX_PNG_SIDE 32767 /* cairo's limit */
#define MAX_PNG_PIXELS 250e6

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cairo_surface_t, cairo_surface_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cairo_t, cairo_destroy)

/* clang-format off */
#define LIBRSVG_FUNCTIONS(each) \
	each(g_memory_input_stream_new_from_data) \
	each(g_object_unref) \
	each(rsvg_handle_new_from_stream_sync) \
	each(rsvg_handle_get_intrinsic_size_in_pixels) \
	each(rsvg_handle_render_document)
/* clang-format on */
LAZY_LIBRARY(LIBRARY_FILE("librsvg-2", 2), LIBRSVG_FUNCTIONS)

static void
document_free(RsvgHandle *handle)
{
	lazy.g_object_unref(handle);
}

typedef RsvgHandle Document;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Document, document_free)

static cairo_status_t
collect(void *out, const unsigned char *bytes, unsigned size)
{
	append_bytes(out, bytes, size);
	return CAIRO_STATUS_SUCCESS;
}

static bool
check(cairo_status_t status, GError **err)
{
	return status == CAIRO_STATUS_SUCCESS ||
	       fail(err, "cannot draw: %s", cairo_status_to_string(status));
}

static bool
check_library(bool done, const GError *cause, GError **err)
{
	return done || fail(err, "cannot draw: %s", cause->message);
}

static RsvgHandle *
load(const GString *svg, double scale, RsvgRectangle *page, GError **err)
{
	if (!lazy_load(err))
		return NULL;

	g_autoptr(GError) cause = NULL;
	GInputStream *stream =
		lazy.g_memory_input_stream_new_from_data(svg->str, (gssize)svg->len, NULL);
	RsvgHandle *handle = lazy.rsvg_handle_new_from_stream_sync(
		stream, NULL, RSVG_HANDLE_FLAG_UNLIMITED, NULL, &cause);

	lazy.g_object_unref(stream);
	if (!check_library(handle, cause, err))
		return NULL;
	*page = (RsvgRectangle){ 0 };
	lazy.rsvg_handle_get_intrinsic_size_in_pixels(handle, &page->width, &page->height);
	page->width *= scale;
	page->height *= scale;
	return handle;
}

static bool
render(RsvgHandle *handle, cairo_surface_t *surface, const RsvgRectangle *page, GError **err)
{
	g_autoptr(cairo_t) cairo = cairo_create(surface);
	g_autoptr(GError) cause = NULL;

	if (!check(cairo_status(cairo), err))
		return false;

	const bool rendered = lazy.rsvg_handle_render_document(handle, cairo, page, &cause);

	return check_library(rendered, cause, err);
}

static bool
check_png_size(const RsvgRectangle *page, GError **err)
{
	return (MAX(page->width, page->height) <= MAX_PNG_SIDE &&
		page->width * page->height <= MAX_PNG_PIXELS) ||
	       fail(err,
		    "%.0f by %.0f pixels is too large for a PNG; use a smaller --scale, or SVG",
		    page->width, page->height);
}

GString *
svg_to_png(const GString *svg, double scale, GError **err)
{
	RsvgRectangle page;
	g_autoptr(Document) handle = load(svg, scale, &page, err);

	if (!handle || !check_png_size(&page, err))
		return NULL;

	/* The size is rounded down, so that the background reaches every edge. */
	g_autoptr(cairo_surface_t) surface = cairo_image_surface_create(
		CAIRO_FORMAT_RGB24, (int)(page.width + 1e-6), (int)(page.height + 1e-6));
	g_autoptr(GString) png = g_string_new(NULL);

	if (!render(handle, surface, &page, err) ||
	    !check(cairo_surface_write_to_png_stream(surface, collect, png), err))
		return NULL;
	return g_steal_pointer(&png);
}

GString *
svg_to_pdf(const GString *svg, GError **err)
{
	RsvgRectangle page;
	g_autoptr(Document) handle = load(svg, POINTS_PER_PIXEL, &page, err);

	if (!handle)
		return NULL;

	g_autoptr(GString) pdf = g_string_new(NULL);
	g_autoptr(cairo_surface_t) surface =
		cairo_pdf_surface_create_for_stream(collect, pdf, page.width, page.height);

	/* The date is left out, so that the same picture gives the same bytes. */
	cairo_pdf_surface_set_metadata(surface, CAIRO_PDF_METADATA_CREATE_DATE, "");
	if (!render(handle, surface, &page, err))
		return NULL;
	cairo_surface_finish(surface);
	return check(cairo_surface_status(surface), err) ? g_steal_pointer(&pdf) : NULL;
}
