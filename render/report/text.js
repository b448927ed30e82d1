
/* This file formats times, commands and what lies under the pointer. */

const PARTS_NAMED = 5;

function unitFor(value, isTime) {
	const names = isTime ? ["ns", "µs", "ms", "s"] : ["cycles", "kcycles", "Mcycles", "Gcycles"];
	const power = [999.5, 999.5e3, 999.5e6].filter(least => value >= least).length;

	return { size: 1000 ** power, name: names[power] };
}

function durationText(value, isTime) {
	const { size, name } = unitFor(value, isTime);
	const shown = value / size;

	return `${shown.toFixed(size === 1 || shown >= 99.95 ? 0 : shown >= 9.995 ? 1 : 2)} ${name}`;
}

/* Formats a time finely enough to tell `grain` apart, in the unit that suits `largest`. */
function momentText(value, grain, isTime, largest = value) {
	const { size, name } = unitFor(largest, isTime);
	const decimals = Math.ceil(Math.log10(size / Math.max(grain, 1)) - 1e-9);

	return `${(value / size).toFixed(Math.max(decimals, 0))} ${name}`;
}

function roundStep(least) {
	const power = 10 ** Math.floor(Math.log10(least));

	return power * [1, 2, 5, 10].find(times => times * power >= least);
}

/* Formats a time with every digit, so that the command selects just what was measured. */
function boundText(ns) {
	const [decimals, unit] = ns >= 1e9 ? [9, "s"] : [6, "ms"];
	const digits = BigInt(ns).toString().padStart(decimals + 1, "0");

	return `${digits.slice(0, -decimals)}.${digits.slice(-decimals)}`.replace(/\.?0*$/, "") + unit;
}

function commandText(data, { panel, from, to }) {
	const cycle = offset => BigInt(panel.origin) + BigInt(offset);
	const interval = data.isTime ? `${boundText(from)}:${boundText(to)}` : `c${cycle(from)}:${cycle(to)}`;

	return `${panel.command} -i ${interval} -o zoom.svg`;
}

function isFrequency(panel, tag) {
	return panel.palette[tag.colourIndex]?.role === "frequency";
}

function stateText(panel, row, tag) {
	const entry = panel.palette[tag.colourIndex];
	const isRunning = entry.role === "thread" || entry.role === "other";

	if (entry.role === "kernel")
		return entry.name;
	if (row.kind === "thread" && isRunning)
		return tag.cpu >= 0 ? `running on CPU ${tag.cpu}` : "running";
	if (row.kind === "thread" && entry.role === "waiting")
		return (tag.cpu >= 0 ? `waiting for CPU ${tag.cpu}` : entry.name) +
			(tag.subject || (entry.name === "throttled" && tag.cpu >= 0 ? ", throttled" : "")) +
			(tag.name ? `; woken by ${tag.name}` : "");
	if (isRunning)
		return `${tag.subject || entry.name}: running`;
	return tag.subject && entry.role !== "unknown" ? `${entry.name}: ${tag.subject}` : entry.name;
}

function emptyText(data, panel, row, time) {
	if (time > panel.end)
		return "after this trace's end";
	if (row.life && (time < row.life[0] || time > row.life[1]))
		return time < row.life[0] ? "not yet started" : "exited";
	if (row.isPartial && isSummedAt(panel, time))
		return `not in this page, which here has only its slices over ${durationText(panel.grain, data.isTime)} ` +
			`and its waits over ${durationText(panel.leastStall, data.isTime)}`;
	if (data.picksCpus && row.kind === "thread")
		return "not on the selected CPUs";
	return { cpu: "idle", cpus: "idle", queue: "none waiting", entity: "no data",
		thread: panel.hasWakeups ? "sleeping" : "off CPU" }[row.kind];
}

function pieceText(data, panel, row, { tag, begin, end }, perPixel) {
	return `${stateText(panel, row, tag)}, for ${durationText(end - begin, data.isTime)} ` +
		`from ${momentText(begin, perPixel, data.isTime)}`;
}

function cursorText(data, { panel, row, piece }, perPixel) {
	return `${row.name}: ${piece ? pieceText(data, panel, row, piece, Math.min(perPixel, piece.end - piece.begin))
		: countsThreads(row) ? "this row counts threads, and has no slices" : "the page has no single slice of it"}`;
}

/*
 * Returns what fills the pixel at a time, or the cell if the page has no finer detail, as parts of
 * that, largest first. A longer slice that reaches into it counts too, or the parts would not add up.
 */
function subpixelFindings(data, panel, row, band, time, perPixel) {
	const isSummed = band.shares.length && (!band.source || isSummedAt(panel, time));
	const inCell = isSummed && panel.grain > perPixel;
	const start = inCell ? time - (time - panel.begin) % panel.grain : time - perPixel / 2;
	const from = Math.max(start, panel.begin), to = Math.min(start + (inCell ? panel.grain : perPixel), panel.end);
	const found = new Map(), length = to - from;
	const visit = (tag, left, right, density) => {
		const text = isFrequency(panel, tag) ? "frequency"
			: stateText(panel, row, countsThreads(row) ? { colourIndex: tag.colourIndex } : tag);

		if (!found.has(text))
			found.set(text, { tag, text, part: 0 });
		found.get(text).part += (Math.min(right, to) - Math.max(left, from)) * density / length;
	};
	const amount = part => countsThreads(row) ? `${part.toFixed(1)} threads on average over`
		: `${part < 0.02 ? "under 2" : `${isSummed ? "about " : ""}${Math.round(100 * Math.min(part, 1))}`}% of`;

	if (length <= 0)
		return [];
	forEachShare(panel, band, from + length / 1e6, to - length / 1e6, visit);
	for (const piece of piecesIn(band, from, to))
		visit(piece.tag, piece.from, piece.to, piece.tag.level ?? 1);

	const parts = [...found.values()].sort((a, b) => b.part - a.part);
	const rest = parts.length > PARTS_NAMED ? parts.splice(PARTS_NAMED - 1) : [];

	if (rest.length)
		parts.push({ tag: {}, text: `${rest.length} more`, part: rest.reduce((sum, { part }) => sum + part, 0) });
	return parts.map(({ tag, text, part }) => ({ tag,
		text: `${text}, ${isFrequency(panel, tag) ? `about ${part.toFixed(2)} GHz over` : amount(part)} ${durationText(length, data.isTime)}` }));
}

/* Returns { tag, text } for each thing in the row at that time. The main band comes first. */
function findingsAt(data, panel, row, time, perPixel) {
	return row.bands.flatMap(band => {
		const wide = countsThreads(row) ? [] : piecesIn(band, time, time).filter(piece => piece.end - piece.begin >= perPixel);

		return wide.length ? wide.map(piece => ({ tag: piece.tag, text: pieceText(data, panel, row, piece, perPixel) }))
			: subpixelFindings(data, panel, row, band, time, perPixel);
	});
}
