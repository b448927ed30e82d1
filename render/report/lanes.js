
"use strict";

/* This file unpacks what zoom_data.c wrote, and finds what a band holds in a stretch of time. */

function numbersOf(data, text) {
	const high = data.digits.length - data.lastDigits;
	const numbers = [];
	let sum = 0;

	for (let i = 0; i < text.length; i++) {
		const digit = data.digitOfCode[text.charCodeAt(i)];

		if (digit >= data.lastDigits) {
			sum = sum * high + digit - data.lastDigits;
		} else {
			numbers.push(sum * data.lastDigits + digit);
			sum = 0;
		}
	}
	return numbers;
}

function stepOf(number) {
	return number % 2 ? (1 - number) / 2 : number / 2;
}

/* A piece's `from` and `to` are the part of it that is drawn. */
function pieceOf(panel, begin, end, tag) {
	return { begin, end, from: Math.max(begin, panel.begin), to: Math.min(end, panel.end), tag };
}

function unpackPieces(data, panel, text) {
	const numbers = numbersOf(data, text);
	const pieces = [];

	for (let i = 0, end = 0; i < numbers.length; i += 3) {
		const begin = end + stepOf(numbers[i]);

		end = begin + numbers[i + 1];
		pieces.push(pieceOf(panel, begin, end, panel.tags[numbers[i + 2]]));
	}
	return pieces;
}

/* A share that was rounded to 0 keeps a tiny value, so that it can still be found. */
function unpackShares(data, panel, text) {
	const [REPEAT, NOTHING, SOMETHING] = [0, 1, 2], TRACE = 1e-9;
	const numbers = numbersOf(data, text);
	const shares = new Float32Array(Math.ceil(panel.cells));

	for (let i = 0, cell = 0; i < numbers.length; i++) {
		if (numbers[i] === REPEAT)
			shares.fill(shares[cell - 1], cell, cell += numbers[++i]);
		else
			shares[cell++] = numbers[i] === NOTHING ? 0 : (numbers[i] - SOMETHING) / data.steps || TRACE;
	}
	return shares;
}

/* No piece fits inside a cell that has shares, so what pieces leave free of one is a single stretch. */
function findFreeStretches(panel, band) {
	const cells = Math.ceil(panel.cells);
	const edge = cell => Math.min(panel.begin + cell * panel.grain, panel.end);

	band.freeFrom = Float64Array.from({ length: cells }, (_, cell) => edge(cell));
	band.freeTo = Float64Array.from({ length: cells }, (_, cell) => edge(cell + 1));
	for (const { from, to } of band.overlaps ? [] : band.pieces) {
		const first = Math.floor((from - panel.begin) / panel.grain);
		const last = Math.floor((to - panel.begin) / panel.grain);

		if (first < last) {
			band.freeTo[first] = Math.min(band.freeTo[first], from);
			band.freeFrom[last] = Math.max(band.freeFrom[last], to);
		}
	}
}

function unpackPanel(data, panel) {
	Object.assign(panel, { grain: panel.length / panel.cells, summed: [[panel.begin, panel.end]],
		stretches: [], threads: [], moments: [] });
	panel.tags = panel.tags.map(([colourIndex, cpu, name, subject, level]) => ({ colourIndex, cpu, name, subject, level }));
	for (const band of panel.rows.flatMap(row => row.bands)) {
		band.pieces = unpackPieces(data, panel, band.pieces);
		band.shares = Object.entries(band.shares).map(([colourIndex, text]) =>
			({ tag: { colourIndex: Number(colourIndex) }, cells: unpackShares(data, panel, text) }));
		if (band.shares.length)
			findFreeStretches(panel, band);
	}
}

function unpack(json) {
	const data = JSON.parse(json);

	data.digitOfCode = new Uint8Array(128);
	[...data.digits].forEach((digit, value) => data.digitOfCode[digit.charCodeAt(0)] = value);
	for (const panel of data.panels)
		unpackPanel(data, panel);
	return data;
}

/* Such a row is as high as the number of its threads, whose pieces overlap. */
function countsThreads(row) {
	return row.kind === "queue" || row.kind === "cpus" || row.threads > 1;
}

function isSummedAt(panel, time) {
	return panel.summed.some(([from, to]) => time >= from && time < to);
}

function piecesIn(band, from, to) {
	return band.pieces.filter(piece => piece.to > from && piece.from < to);
}

/* Calls visit(tag, from, to, density) for each summed stretch; a density of 1 is all of its time. */
function forEachShare(panel, band, from, to, visit) {
	for (const [begin, end] of band.source ? panel.summed : [[from, to]]) {
		const least = Math.max(begin, from), most = Math.min(end, to);
		const first = Math.max(Math.floor((least - panel.begin) / panel.grain), 0);
		const last = Math.min(Math.ceil((most - panel.begin) / panel.grain), Math.ceil(panel.cells));

		for (const { tag, cells } of band.shares) {
			for (let cell = first; cell < last; cell++) {
				const left = Math.max(band.freeFrom[cell], least), right = Math.min(band.freeTo[cell], most);

				if (cells[cell] && right > left)
					visit(tag, left, right, cells[cell] * panel.grain / (band.freeTo[cell] - band.freeFrom[cell]));
			}
		}
	}
}

/* Returns a stretch's subject: a thread, a group, an interrupt, a tag, a state, or null. */
function subjectOf(panel, row, tag) {
	const entry = panel.palette[tag.colourIndex];

	if (row.kind === "thread")
		return row.name;
	if (!entry || entry.role === "frequency" || row.kind === "queue")
		return null;
	return tag.subject || (entry.role === "thread" || entry.role === "state" ? entry.name : null);
}
