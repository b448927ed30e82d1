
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

	/* Faded, the time that is not known would pass for idle. */
	if (!chosen || subjectOf(panel, row, tag) === chosen.subject || panel.palette[tag.colourIndex]?.role === "unknown")
		return true;
	if (row.kind === "thread")
		return row.name === panel.palette[chosen.colourIndex]?.name || row.thread?.name === chosen.subject ||
			tag.thread?.subject === chosen.subject;
	return row.kind !== "queue" && (tag.colourIndex === chosen.colourIndex || tag.name === chosen.subject);
}

/* A thread with no colour of its own is pale grey, which would not stand out when it is chosen. */
function paletteEntry(scene, panel, layer) {
	const entry = panel.palette[layer.colourIndex], { text, background } = scene.data.theme;

	return scene.chosen && layer.highlighted && entry.role === "other" ? { ...entry, colour: text, text: background } : entry;
}

/*
 * Returns a layer for each colour, in stacking order. A highlighted layer lies under its faded
 * part. `free` has the part of each column that wide pieces leave, from 0 to 1.
 */
function gatherLayers(scene, panel, row, band, frame, columns) {
	const perColumn = (frame.end - frame.begin) / columns;
	const layers = new Map(), layerOfTag = new Map();
	const free = { from: new Float64Array(columns + 1), to: new Float64Array(columns + 1).fill(1) };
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
	const cover = piece => {
		const left = Math.max((piece.from - frame.begin) / perColumn, 0);
		const right = Math.min((piece.to - frame.begin) / perColumn, columns);

		for (let column = Math.floor(left); column < right; column++) {
			if (left > column)
				free.to[column] = Math.min(free.to[column], left - column);
			else
				free.from[column] = Math.max(free.from[column], Math.min(right - column, 1));
		}
	};

	for (const piece of band.pieces) {
		if (piece.to <= frame.begin || piece.from >= frame.end)
			continue;
		if (piece.to - piece.from < perColumn || countsThreads(row)) {
			pour(layerOf(piece.tag).sums, piece.from, piece.to, piece.tag.level ?? 1);
			continue;
		}
		layerOf(piece.tag).pieces.push(piece);
		if (!band.overlaps)
			cover(piece);
	}
	forEachShare(panel, band, frame.begin, frame.end,
		(tag, from, to, density) => pour(layerOf(tag).sums, from, to, density));
	return { free, layers: [...layers].sort(([a], [b]) => a - b).map(([, layer]) => layer) };
}

/*
 * Returns the rectangles of a layer, as [left, right, foot, top]; heights are parts of the band's.
 * None reaches under a wide piece, since it would show through one that is faded.
 */
function stackLayer(band, layer, frame, free, tops) {
	const columns = tops.length, width = frame.width / columns;
	const depth = band.depths[layer.colourIndex] ?? 1;
	const boxes = [];

	for (let column = 0; column < columns; column++) {
		const room = free.to[column] - free.from[column];

		if (!layer.sums[column] || room <= 0)
			continue;

		const foot = tops[column], last = boxes.at(-1);
		const top = tops[column] = Math.min(foot + layer.sums[column] / room / band.full * depth, 1);
		const [left, right] = [free.from, free.to].map(edges => frame.x + (column + edges[column]) * width);

		if (last && Math.abs(last[1] - left) + Math.abs(last[2] - foot) + Math.abs(last[3] - top) < 1e-6)
			last[1] = right;
		else
			boxes.push([left, right, foot, top]);
	}
	return boxes;
}

/*
 * Returns marks for what is too little to see. They get a neutral colour, so that no thread's area
 * is more than its time.
 */
function subpixelTicks(frame, free, tops, height) {
	const width = frame.width / tops.length, top = Math.min(SUBPIXEL_HEIGHT / height, 1 / 3);

	return [...tops.keys()].filter(column => free.to[column] - free.from[column] === 1 &&
		tops[column] > 0 && tops[column] * height < LEAST_SEEN_HEIGHT)
		.map(column => [frame.x + column * width, frame.x + (column + 1) * width, 0, top]);
}

function labelPieces(scene, panel, band, layer, frame) {
	const [, y, , height] = band.boxes[scene.size];
	const font = height >= 16 ? "11px" : "10px";

	scene.context.font = `${font} ${scene.data.theme.font}`;
	for (const { begin, from, to, tag } of layer.pieces) {
		const x = frame.xOf(from), width = frame.xOf(to) - x;

		if (width >= 4 && from === begin && from > frame.begin && tag.name)
			fillBox(scene, scene.data.theme.background, 1, x, y, 0.6, height);
		if (height >= 12 && width > 16 && tag.name && scene.context.measureText(tag.name).width <= width - 6)
			write(scene, tag.name, x + 4, y + height / 2,
				layer.highlighted ? paletteEntry(scene, panel, layer).text : scene.data.theme.rule, "left", font);
	}
}

function paintBand(scene, panel, row, band, frame) {
	const { context } = scene;
	const [, y, , height] = band.boxes[scene.size];
	const columns = Math.round(frame.width * scene.ratio / Math.max(Math.floor(scene.ratio), 1));
	const { free, layers } = gatherLayers(scene, panel, row, band, frame, columns);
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
	const stacks = layers.map(layer => stackLayer(band, layer, frame, free, tops));
	const pieces = layers.map(layer => layer.pieces.map(piece =>
		[frame.xOf(piece.from), frame.xOf(piece.to), 0, piece.tag.level / band.full || (band.depths[layer.colourIndex] ?? 1)]));

	if (band.showsSubpixel)
		fill(scene.data.theme.rule, isHighlighted(scene, panel, row, {}) ? 1 : FADED, subpixelTicks(frame, free, tops, height));
	/* What is faded comes first, or it would dim the pixels that it shares with the highlight. */
	for (const highlighted of [false, true])
		for (const boxes of band.overlaps ? [pieces, stacks] : [stacks, pieces])
			layers.forEach((layer, i) => layer.highlighted === highlighted && paint(layer, boxes[i]));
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

/* Underlines the times at which the page has every slice, unless that is all of them. */
function paintStretches(scene, panel, frame) {
	const [, y, , height] = panel.axis[scene.size];

	for (const [from, to] of panel.summed.length ? panel.stretches : [])
		if (to > frame.begin && from < frame.end)
			fillBox(scene, scene.data.theme.quiet, 1, frame.xOf(from), y + height - 4, Math.max(frame.xOf(to) - frame.xOf(from), 1), 2);
}

function paintAddedName(scene, panel, row, frame) {
	const [, y, , height] = row.main[scene.size], { theme } = scene.data;
	const layer = { colourIndex: row.thread.colourIndex, highlighted: isHighlighted(scene, panel, row, {}) };
	let name = row.name;

	scene.context.font = `12px ${theme.font}`;
	while (scene.context.measureText(name).width > frame.x - 40)
		name = name === row.name && row.thread.name !== name ? row.thread.name : `${name.slice(0, -2)}…`;
	fillBox(scene, paletteEntry(scene, panel, layer).colour, 1, 16, y + height / 2 - 5, 10, 10);
	write(scene, name, 32, y + height / 2, theme.text, "left", "12px");
}

/* The line says that a thread with nothing above it slept, so a row has none where that is not known. */
function paintLife(scene, panel, row, frame) {
	const [, y, , height] = row.main[scene.size], { theme } = scene.data;
	const paint = (ranges, colour, ...box) => clipped({ from: row.life[0], to: row.life[1] }, ranges).forEach(({ from, to }) =>
		fillBox(scene, colour, 1, frame.xOf(from), box[0], frame.xOf(to) - frame.xOf(from), box[1]));

	paint(row.isPartial ? panel.stretches : [row.life], theme.rule, y + height, 1);
	if (row.isPartial)
		paint(panel.summed, theme.well, y, height);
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
	if (panel.isAdded)
		write(scene, scene.data.panels.length === 1 ? "Added rows" : `Added rows, ${panel.trace ? "after" : "before"}`,
			16, top + axisHeight / 2, theme.quiet, "left");
	for (const row of panel.rows) {
		const [, y, , rowHeight] = row.main[scene.size];

		if (panel.isAdded)
			paintAddedName(scene, panel, row, frame);
		if (row.life) {
			paintLife(scene, panel, row, frame);
			if (!isHighlighted(scene, panel, row, {}))
				fillBox(scene, theme.background, 0.6, 0, y - 1, frame.x - 6, rowHeight + 2);
		}
		for (const band of row.bands)
			paintBand(scene, panel, row, band, frame);
	}
}

/* Draws a critical path through those of its threads that have a row. */
function paintPath(scene, panel, steps) {
	const frame = frameOf(scene, panel), { text } = scene.data.theme;
	let last;

	for (const { from, to, thread } of steps) {
		const box = panel.rows.find(row => row.thread === thread)?.main[scene.size], y = box && box[1] + box[3] / 2;

		if (box && to > frame.begin && from < frame.end) {
			fillBox(scene, text, 1, frame.xOf(from), y - 1.5, frame.xOf(to) - frame.xOf(from), 3);
			if (last !== undefined && from > frame.begin)
				fillBox(scene, text, 1, frame.xOf(from) - 0.5, Math.min(y, last), 1, Math.abs(y - last));
		}
		last = y;
	}
}

/* Frames the slice that the keys are on, or else its row. */
function paintCursor(scene, { panel, row, piece }) {
	const frame = frameOf(scene, panel), [, y, , height] = row.whole[scene.size];
	const [left, right] = [piece?.from ?? frame.begin, piece?.to ?? frame.end].map(frame.xOf);

	Object.assign(scene.context, { strokeStyle: scene.data.theme.text, lineWidth: 2, globalAlpha: 1 });
	scene.context.strokeRect(left - 1, y - 1, right - left + 2, height + 2);
}

function paintSpan(scene, panel, span) {
	const { theme, isTime } = scene.data;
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
