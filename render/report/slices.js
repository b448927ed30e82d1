
/*
 * This file unpacks what slices.c wrote. A panel's `stretches` are where the page has every slice;
 * there they replace what the bands had, which is left only in the `summed` time between.
 */

const MOST_FOUND = 8;
const ADDED_AXIS = 20, ADDED_PITCH = 28, ADDED_BAR = 16, ADDED_STALLS = 7;

async function gunzip(base64) {
	const text = atob(base64), bytes = new Uint8Array(text.length);

	for (let i = 0; i < text.length; i++)
		bytes[i] = text.charCodeAt(i);
	return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/* Returns the parts of a piece that lie in the ranges. */
function clipped(piece, ranges) {
	const parts = [];

	for (const [from, to] of ranges) {
		if (piece.from >= from && piece.to <= to)
			return [piece];
		if (piece.to > from && piece.from < to)
			parts.push({ ...piece, from: Math.max(piece.from, from), to: Math.min(piece.to, to) });
	}
	return parts;
}

/* Calls visit(piece) for each span. Its tag also has its thread, and the sources that it is for. */
function forEachSpan(data, panel, packed, visit) {
	const tags = new Map(), ends = new Float64Array(panel.threads.length + 1);
	const tagOf = (kind, cpu, number, name) => {
		const [ofCpu, ofThread, colour] = packed.kinds[kind], thread = panel.threads[number - 1];

		return { ofCpu, ofThread, thread, cpu: cpu - 1, colourIndex: colour < 0 ? thread.colourIndex : colour,
			name: ofCpu && thread ? thread.name : packed.names[name - 1],
			subject: ofCpu && thread ? thread.subject : ofCpu && packed.names[name - 1] };
	};
	let end = 0;

	for (const chunk of packed.spans) {
		const [kinds, cpus, numbers, steps, lengths, names] = chunk.map(text => numbersOf(data, text));

		for (let i = 0; i < kinds.length; i++) {
			const key = ((cpus[i] * (packed.names.length + 1) + names[i]) * ends.length + numbers[i]) * packed.kinds.length + kinds[i];
			let tag = tags.get(key);

			if (!tag)
				tags.set(key, tag = tagOf(kinds[i], cpus[i], numbers[i], names[i]));
			end += stepOf(steps[i]);
			visit(pieceOf(panel, lengths[i] ? end - lengths[i] : ends[numbers[i]], end, tag));
			if (tag.ofThread !== "kernel")
				ends[numbers[i]] = end;
		}
	}
}

function addSlices(data, panel, packed) {
	const threadRows = panel.rows.filter(row => row.kind === "thread");
	const cpuRows = new Map(panel.rows.map(row => [row.kind === "cpu" ? row.cpu : row.kind, row]));
	const edges = [panel.begin, ...packed.stretches.flat(), panel.end];
	const add = (row, source, parts) => row?.bands.find(band => band.source === source)?.pieces.push(...parts);

	panel.stretches = packed.stretches;
	panel.summed = edges.flatMap((from, i) => i % 2 === 0 && edges[i + 1] > from ? [[from, edges[i + 1]]] : []);
	panel.listsAll = packed.listsAll;
	panel.leastStall = packed.leastStall;
	panel.threads = packed.threads.map(([name, id, subject, colourIndex, row, isSelected, ...life]) => ({
		name, id, subject, colourIndex, isSelected, life, row: threadRows[row - 1],
		reasons: new Map(), running: [], kernel: [], stalls: [] }));
	panel.moments = packed.moments.map(moment => ({ ...moment, panel,
		threads: moment.threads.map(number => panel.threads[number - 1]),
		steps: moment.steps.map(([from, to, number]) => ({ from, to, thread: panel.threads[number - 1] })) }));
	for (const [number, begin, text] of packed.reasons)
		panel.threads[number - 1].reasons.set(begin, text);
	for (const band of panel.rows.flatMap(row => row.bands).filter(each => each.source))
		band.pieces = band.pieces.flatMap(piece => clipped(piece, panel.summed));
	forEachSpan(data, panel, packed, piece => {
		const { ofCpu, ofThread, thread, cpu, colourIndex } = piece.tag, { role } = panel.palette[colourIndex];

		if (role === "waiting" && thread.reasons.has(piece.begin))
			piece.tag = { ...piece.tag, subject: thread.reasons.get(piece.begin) };

		const parts = clipped(piece, panel.stretches);

		if (ofCpu) {
			add(cpuRows.get(cpu), ofCpu, parts);
			add(cpuRows.get("cpus"), ofCpu, parts);
		}
		if (role === "waiting")
			add(cpuRows.get("queue"), "waits", parts);
		if (ofThread && (role !== "unknown" || thread.row?.threads === 1))
			add(thread.row, ofThread, parts);
		if (ofThread)
			thread[ofThread].push(...ofThread === "stalls" ? [piece] : parts);
	});
}

/* Returns the threads that a text names: in full, by id, by name, or else by a part of that. */
function findThreads(panel, text) {
	const tests = [thread => thread.subject === text, thread => thread.id === text, thread => thread.name === text,
		thread => thread.subject.toLowerCase().includes(text.toLowerCase())];

	return tests.map(test => panel.threads.filter(thread => thread.isSelected && test(thread))).find(found => found.length) ?? [];
}

/* Where slices are summed, a thread without a row has only those that its CPUs kept whole. */
function bandsOf(panel, thread) {
	const band = (source, pieces, more) => ({ source, pieces, shares: [], full: 1, depths: {}, ...more });
	const blocked = panel.palette.findIndex(entry => entry.role === "blocked");

	if (thread.row?.threads === 1)
		return thread.row.bands.filter(each => each.source);

	const longer = panel.rows.filter(row => row.kind === "cpu").flatMap(row => row.bands[0]?.pieces ?? [])
		.filter(({ tag }) => !tag.thread && tag.subject === thread.subject);

	return [band("running", thread.running.concat(longer), { showsSubpixel: true }), band("kernel", thread.kernel),
		band("stalls", thread.stalls, { hangs: true, showsSubpixel: true, depths: { [blocked]: 0.5 } })];
}

/* Returns a panel of more rows, which ends at `foot`. It lies above the picture, where y is negative. */
function addedPanel(panel, threads, foot) {
	const top = foot - threads.length * ADDED_PITCH;
	const boxes = (y, height) => panel.axis.map(([x, , width]) => [x, y, width, height]);

	return { ...panel, isAdded: true, axis: boxes(top - ADDED_AXIS, ADDED_AXIS), rows: threads.map((thread, i) => {
		const y = top + i * ADDED_PITCH;
		const places = { running: boxes(y, ADDED_BAR), kernel: boxes(y + ADDED_BAR / 2, ADDED_BAR / 2),
			stalls: boxes(y + ADDED_BAR + 1, ADDED_STALLS) };

		return { kind: "thread", name: thread.subject, thread, threads: 1, life: thread.life,
			isPartial: thread.row?.threads !== 1, main: places.running, whole: boxes(y, ADDED_BAR + 1 + ADDED_STALLS),
			bands: (thread.bands ??= bandsOf(panel, thread)).map(band => ({ ...band, boxes: places[band.source] })) };
	}) };
}
