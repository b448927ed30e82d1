
/*
 * Paints a view over the picture, by the picture's own rule: a piece at least a column wide is
 * drawn as it is, and all that is narrower is summed into columns and stacked. Area is time.
 *
 * A scene is { context, data, size, ratio, view, chosen }. `size` is which of the two pictures is
 * showing, and `ratio` the canvas's pixels for each of that picture's. The view's `from` and `to`
 * count from the start of each panel's window, so that panels move together.
 */

const FADED = 0.14, LEAST_SEEN_HEIGHT = 0.7, SUBPIXEL_HEIGHT = 2;

function frameOf(scene, panel) {
	const [x, , width] = panel.axis[scene.size];
	const { from, to } = scene.view;
	const begin = panel.begin + from;

	return { x, width, begin, end: panel.begin + to, perPixel: (to - from) / width,
		xOf: time => x + Math.min(Math.max((time - begin) / (to - from), 0), 1) * width };
}

function footOf(scene, panel) {
	const [, y, , height] = panel.rows.at(-1).whole[scene.size];

	return y + height;
}

function hatchOf(scene, colour) {
	const tile = document.createElement("canvas");
	const side = tile.width = tile.height = Math.max(Math.round(5 * scene.ratio), 3);
	const context = tile.getContext("2d");

	context.fillStyle = scene.data.theme.background;
	context.fillRect(0, 0, side, side);
	context.fillStyle = colour;
	for (let i = 0; i < side; i++)
		context.fillRect(i, side - 1 - i, Math.ceil(side / 6), 1);

	const pattern = scene.context.createPattern(tile, "repeat");

	pattern.setTransform(new DOMMatrix().scale(1 / scene.ratio));
	return pattern;
}

function fillBox(scene, colour, opacity, ...box) {
	scene.context.fillStyle = colour;
	scene.context.globalAlpha = opacity;
	scene.context.fillRect(...box);
}

function write(scene, text, x, y, colour, align, font = "11px") {
	Object.assign(scene.context, { font: `${font} ${scene.data.theme.font}`, fillStyle: colour,
		textAlign: align, textBaseline: "middle", globalAlpha: 1 });
	scene.context.fillText(text, x, y + 0.5);
}

/* A name without an id selects every thread of that name, and a colour's name all that have it. */
function isHighlighted(scene, panel, row, tag) {
	const { chosen } = scene;

	if (!chosen || subjectOf(panel, row, tag) === chosen.subject)
		return true;
	if (row.kind === "thread")
		return row.name === panel.palette[chosen.colourIndex]?.name;
	return tag.colourIndex === chosen.colourIndex || tag.name === chosen.subject;
}

/* A thread with no colour of its own is pale grey, which would not stand out when it is chosen. */
function paletteEntry(scene, panel, layer) {
	const entry = panel.palette[layer.colourIndex], { text, background } = scene.data.theme;

	return scene.chosen && layer.highlighted && entry.role === "other" ? { ...entry, colour: text, text: background } : entry;
}

/*
 * Returns a layer for each colour, in stacking order. A highlighted layer lies under its faded
 * part.
 */
function gatherLayers(scene, panel, row, band, frame, columns) {
	const perColumn = (frame.end - frame.begin) / columns;
	const layers = new Map(), layerOfTag = new Map();
	const covered = new Float64Array(columns + 1);
	const layerOf = tag => {
		if (!layerOfTag.has(tag)) {
			const highlighted = isHighlighted(scene, panel, row, tag), key = 2 * tag.colourIndex + !highlighted;

			if (!layers.has(key))
				layers.set(key, { colourIndex: tag.colourIndex, highlighted, pieces: [], sums: new Float64Array(columns + 1) });
			layerOfTag.set(tag, layers.get(key));
		}
		return layerOfTag.get(tag);
	};
	const pour = (sums, from, to, density) => {
		const left = Math.max((from - frame.begin) / perColumn, 0);
		const right = Math.min((to - frame.begin) / perColumn, columns);

		for (let column = Math.floor(left); column < right; column++)
			sums[column] += (Math.min(right, column + 1) - Math.max(left, column)) * density;
	};

	for (const piece of piecesIn(band, frame.begin, frame.end)) {
		const isWide = piece.to - piece.from >= perColumn;

		if (isWide)
			layerOf(piece.tag).pieces.push(piece);
		if (!isWide || !band.overlaps)
			pour(isWide ? covered : layerOf(piece.tag).sums, piece.from, piece.to, isWide ? 1 : piece.tag.level ?? 1);
	}
	forEachShare(panel, band, frame.begin, frame.end,
		(tag, from, to, density) => pour(layerOf(tag).sums, from, to, density));
	return { covered, layers: [...layers].sort(([a], [b]) => a - b).map(([, layer]) => layer) };
}

/* Returns the rectangles of a layer, as [left, right, foot, top]; heights are parts of the band's. */
function stackLayer(band, layer, frame, covered, tops) {
	const columns = tops.length, width = frame.width / columns;
	const depth = band.depths[layer.colourIndex] ?? 1;
	const boxes = [];

	for (let column = 0, previous = -2; column < columns; column++) {
		if (!layer.sums[column])
			continue;

		const free = Math.max(1 - covered[column], 0.01), foot = tops[column], last = boxes.at(-1);
		const top = tops[column] = Math.min(foot + layer.sums[column] / free / band.full * depth, 1);
		const right = frame.x + (column + 1) * width;

		if (previous === column - 1 && Math.abs(last[2] - foot) + Math.abs(last[3] - top) < 1e-6)
			last[1] = right;
		else
			boxes.push([right - width, right, foot, top]);
		previous = column;
	}
	return boxes;
}

/*
 * Returns marks for what is too little to see. They get a neutral colour, so that no thread's area
 * is more than its time.
 */
function subpixelTicks(frame, covered, tops, height) {
	const width = frame.width / tops.length, top = Math.min(SUBPIXEL_HEIGHT / height, 1 / 3);

	return [...tops.keys()].filter(column => !covered[column] && tops[column] > 0 && tops[column] * height < LEAST_SEEN_HEIGHT)
		.map(column => [frame.x + column * width, frame.x + (column + 1) * width, 0, top]);
}

function labelPieces(scene, panel, band, layer, frame) {
	const [, y, , height] = band.boxes[scene.size];
	const font = height >= 16 ? "11px" : "10px";

	scene.context.font = `${font} ${scene.data.theme.font}`;
	for (const { from, to, tag } of layer.pieces) {
		const x = frame.xOf(from), width = frame.xOf(to) - x;

		if (width >= 4 && from > frame.begin && tag.name)
			fillBox(scene, scene.data.theme.background, 1, x - 0.3, y, 0.6, height);
		if (height >= 12 && width > 16 && tag.name && scene.context.measureText(tag.name).width <= width - 6)
			write(scene, tag.name, x + 4, y + height / 2,
				layer.highlighted ? paletteEntry(scene, panel, layer).text : scene.data.theme.rule, "left", font);
	}
}

function paintBand(scene, panel, row, band, frame) {
	const { context } = scene;
	const [, y, , height] = band.boxes[scene.size];
	const columns = Math.round(frame.width * scene.ratio / Math.max(Math.floor(scene.ratio), 1));
	const { covered, layers } = gatherLayers(scene, panel, row, band, frame, columns);
	const tops = new Float64Array(columns);
	const fill = (style, opacity, boxes) => {
		Object.assign(context, { fillStyle: style, globalAlpha: opacity });
		for (const [left, right, foot, top] of boxes)
			context.fillRect(left, y + height * (band.hangs ? foot : 1 - top), right - left, height * (top - foot));
	};
	const paint = (layer, boxes) => {
		const entry = paletteEntry(scene, panel, layer);

		fill(entry.role === "unknown" ? scene.hatch ??= hatchOf(scene, entry.colour) : entry.colour,
			entry.opacity * (layer.highlighted ? 1 : FADED), boxes);
	};
	const stacks = layers.map(layer => stackLayer(band, layer, frame, covered, tops));
	const paintPieces = () => layers.forEach(layer => paint(layer, layer.pieces.map(piece =>
		[frame.xOf(piece.from), frame.xOf(piece.to), 0, piece.tag.level / band.full || (band.depths[layer.colourIndex] ?? 1)])));

	if (band.showsSubpixel)
		fill(scene.data.theme.rule, scene.chosen ? FADED : 1, subpixelTicks(frame, covered, tops, height));
	if (band.overlaps)
		paintPieces();
	layers.forEach((layer, i) => paint(layer, stacks[i]));
	if (!band.overlaps)
		paintPieces();
	for (const layer of band.labelled ? layers : [])
		labelPieces(scene, panel, band, layer, frame);
}

function paintAxis(scene, panel, frame) {
	const { theme, isTime } = scene.data;
	const [, y, , height] = panel.axis[scene.size];
	const labelWidth = 7 * momentText(frame.end, frame.perPixel * 80, isTime).length + 16;
	const step = roundStep(Math.max(frame.perPixel * Math.max(labelWidth, 76), 1));

	for (let tick = Math.ceil(frame.begin / step); tick * step <= frame.end; tick++) {
		const x = frame.xOf(tick * step);

		fillBox(scene, theme.grid, 1, Math.min(x, frame.x + frame.width - 1), y + height - 3, 1,
			footOf(scene, panel) - y - height + 3);
		if (x + labelWidth / 2 < frame.x + frame.width + 32)
			write(scene, momentText(tick * step, step, isTime, frame.end), x, y + height / 2, theme.quiet, "center");
	}
}

function paintPanel(scene, panel, isZoomed) {
	const { theme } = scene.data;
	const frame = frameOf(scene, panel), right = frame.x + frame.width;
	const [, top, , axisHeight] = panel.axis[scene.size];
	const height = footOf(scene, panel) + 9 - top;

	fillBox(scene, theme.background, 1, frame.x - 60, top, frame.width + 84, axisHeight);
	fillBox(scene, theme.background, 1, frame.x - 6, top, frame.width + 12, height);
	/* The statistics beside the rows are of the whole window, so a zoomed view fades them. */
	if (isZoomed)
		fillBox(scene, theme.background, 0.6, right, top, scene.context.canvas.width / scene.ratio - right, height);
	for (const row of panel.rows.filter(each => each.kind !== "thread")) {
		const [x, y, , rowHeight] = row.main[scene.size];

		fillBox(scene, theme.well, 1, x, y, frame.xOf(panel.end) - x, rowHeight);
	}
	paintAxis(scene, panel, frame);
	for (const row of panel.rows) {
		const [, y, , rowHeight] = row.main[scene.size];

		if (row.life) {
			const [born, died] = row.life.map(frame.xOf);

			fillBox(scene, theme.rule, 1, born, y + rowHeight, died - born, 1);
			if (!isHighlighted(scene, panel, row, { colourIndex: 0 }))
				fillBox(scene, theme.background, 0.6, 0, y - 1, frame.x - 6, rowHeight + 2);
		}
		for (const band of row.bands)
			paintBand(scene, panel, row, band, frame);
	}
}

function paintSpan(scene, span) {
	const { panel } = span, { theme, isTime } = scene.data;
	const frame = frameOf(scene, panel);
	const [, y, , axisHeight] = panel.axis[scene.size];
	const left = frame.xOf(span.from), right = frame.xOf(span.to), height = footOf(scene, panel) - y;
	const text = durationText(span.to - span.from, isTime), half = 3.5 * text.length + 6;

	if (span.to < frame.begin || span.from > frame.end)
		return;
	fillBox(scene, theme.text, 0.08, left, y, right - left, height);
	for (const x of [left, right])
		fillBox(scene, theme.text, 1, x - 0.5, y, 1, height);
	fillBox(scene, theme.text, 1, (left + right) / 2 - half, y, 2 * half, axisHeight - 3);
	write(scene, text, (left + right) / 2, y + (axisHeight - 3) / 2, theme.background, "center", "bold 11px");
}
