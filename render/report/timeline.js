
/* This file moves the timeline's view by mouse, touch and keys, and draws it. */

const ZOOM_STEP = 2, PAN_STEP = 0.25, CLICK_SLOP = 4, LEAST_VIEW = 100, LEAST_CELLS = 12;
/* What is framed has this much of its length on each side. */
const FRAME_MARGIN = 0.25;
const ADDED_GAP = 10;
/* A wheel that has only just scrolled the page goes on scrolling it. */
const SCROLL_REST_MS = 400;

class Timeline {
	view;
	chosen = null; /* { subject, colourIndex } */
	span = null; /* { panel, from, to }, as measured */
	moment = null; /* whose threads and critical path are shown */
	added = []; /* the texts that name the threads with an added row */
	cursor = null; /* { panel, row, piece }, where the keys are; there may be no piece */
	mark = null; /* the cursor's piece when a measurement by keys began */
	pointers = new Map();
	gesture = null;
	scrolledAt = -Infinity;

	/* onDraw(perPixel) is called after each change. */
	constructor(figure, data, onDraw) {
		const isSummed = data.panels.every(panel => !panel.stretches.length) &&
			data.panels.some(panel => panel.rows.some(row => row.bands.some(band => band.shares.length)));

		Object.assign(this, { figure, data, onDraw, panels: data.panels, length: data.panels[0].length });
		this.view = { from: 0, to: this.length };
		this.leastView = Math.min(Math.max(isSummed ? LEAST_CELLS * data.panels[0].grain : 0, LEAST_VIEW), this.length);
		this.canvas = Object.assign(element("canvas"), { tabIndex: 0, role: "application" });
		this.tooltip = Object.assign(element("div", "tooltip"), { hidden: true });
		figure.append(this.canvas);
		this.listen();
	}

	listen() {
		const on = (type, handler) => this.canvas.addEventListener(type, handler.bind(this), { passive: false });

		on("pointerdown", this.press);
		on("pointermove", this.move);
		on("pointerup", this.release);
		on("pointercancel", this.release);
		on("pointerleave", event => this.tooltip.hidden ||= event.pointerType !== "touch");
		on("dblclick", event => this.zoom(ZOOM_STEP, this.locate(event).part));
		on("wheel", this.wheel);
		addEventListener("scroll", event => {
			this.scrolledAt = event.timeStamp;
			this.tooltip.hidden = true;
		});
		new ResizeObserver(() => this.redraw()).observe(this.figure);
	}

	get shown() {
		return this.view.to - this.view.from;
	}

	get isZoomed() {
		return this.shown < this.length;
	}

	/* Finds which picture is showing, and its pixels for each of the page's. */
	measure() {
		const pictures = this.figure.querySelectorAll(":scope > svg");
		const size = pictures[0].getBoundingClientRect().width ? 0 : 1;
		const box = pictures[size].getBoundingClientRect();

		return { size, box, scale: pictures[size].viewBox.baseVal.width / box.width, data: this.data, view: this.view };
	}

	/* `part` is how far along the axis the event lies. `panel` and `row` may be undefined. */
	locate(event) {
		const scene = this.measure(), { size, box, scale } = scene;
		const x = (event.clientX - box.left) * scale, y = (event.clientY - box.top) * scale;
		const panel = this.panels.find(each => y >= each.axis[size][1] && y <= footOf(scene, each) + 2);
		const frame = frameOf(scene, panel ?? this.data.panels[0]), part = (x - frame.x) / frame.width;
		const row = panel?.rows.find(({ whole }) => y >= whole[size][1] - 1 && y < whole[size][1] + whole[size][3] + 2);

		return { panel, row, part, perPixel: frame.perPixel, time: frame.begin + part * this.shown,
			isInside: Boolean(panel) && part >= 0 && part <= 1,
			isOnAxis: Boolean(panel) && y < panel.axis[size][1] + panel.axis[size][3] };
	}

	show(from, length) {
		length = Math.min(Math.max(length, this.leastView), this.length);
		from = Math.min(Math.max(from, 0), this.length - length);
		this.view = { from, to: from + length };
		this.tooltip.hidden = true;
		this.redraw();
	}

	zoom(factor, part = 0.5) {
		const length = Math.min(Math.max(this.shown / factor, this.leastView), this.length);

		this.show(this.view.from + (this.shown - length) * Math.min(Math.max(part, 0), 1), length);
	}

	pan(part) {
		this.show(this.view.from + part * this.shown, this.shown);
	}

	zoomToSpan() {
		const span = this.span ?? (this.cursor?.piece && { ...this.cursor.piece, panel: this.cursor.panel });

		this.span = this.mark = null;
		if (span)
			this.show(span.from - span.panel.begin, span.to - span.from);
	}

	/* Measures a span, and shows it with a margin. */
	frame({ panel, from, to }) {
		this.span = this.spanOf(panel, from, to, 1);
		this.show(from - panel.begin - FRAME_MARGIN * (to - from), (1 + 2 * FRAME_MARGIN) * (to - from));
	}

	/* The moment may be undefined. */
	open(moment) {
		this.moment = moment;
		this.layOut();
		if (moment)
			this.frame({ panel: moment.panel, from: moment.times[0], to: moment.times[1] });
	}

	addRows(text) {
		this.added = [...new Set([...this.added, text])];
		this.layOut();
	}

	removeRows(text) {
		this.added = this.added.filter(each => each !== text);
		this.layOut();
	}

	/* Puts a panel above the picture for each trace that has added rows. */
	layOut() {
		this.panels = [...this.data.panels];
		for (const panel of [...this.data.panels].reverse()) {
			const threads = new Set([...this.moment?.panel === panel ? this.moment.threads.filter(thread => thread.isSelected) : [],
				...this.added.flatMap(text => findThreads(panel, text).slice(0, MOST_FOUND))]);

			if (threads.size)
				this.panels.unshift(addedPanel(panel, [...threads], this.top - ADDED_GAP));
		}
		this.cursor = this.mark = null;
		this.redraw();
	}

	/* Where the canvas begins, in the picture's pixels. */
	get top() {
		return Math.min(this.panels[0].axis[0][1], 0);
	}

	rowOf(thread) {
		return this.panels.flatMap(panel => panel.rows).find(row => row.thread === thread || (row === thread.row && row.threads === 1));
	}

	clear() {
		this.chosen = this.span = this.cursor = this.mark = null;
		this.redraw();
	}

	reset() {
		this.added = [];
		this.open(null);
		this.clear();
		this.show(0, this.length);
	}

	choose(subject) {
		const colours = this.data.panels.map(panel => panel.palette.findIndex(entry => entry.name === subject));

		this.chosen = subject ? { subject, colourIndex: Math.max(...colours) } : null;
		this.redraw();
	}

	toggle(subject) {
		this.choose(subject === this.chosen?.subject ? null : subject);
	}

	chooseNext() {
		const threads = [...new Set(this.panels.flatMap(panel => panel.rows).filter(row => row.kind === "thread").map(row => row.name))];

		this.choose(threads[threads.indexOf(this.chosen?.subject) + 1]);
	}

	click({ panel, row, time, perPixel, isInside }) {
		const found = row && isInside ? findingsAt(this.data, panel, row, time, perPixel) : [];

		this.span = this.cursor = this.mark = null;
		this.toggle(row?.kind === "thread" ? row.name : found.map(({ tag }) => subjectOf(panel, row, tag)).find(Boolean));
	}

	/* Moves the cursor to the piece for which `distance` is least, if that is finite for any. */
	moveCursor(panel, row, distance) {
		const bands = countsThreads(row) ? [] : row.bands.filter(band => band.source !== "kernel");
		let piece = row === this.cursor?.row ? this.cursor.piece : null, least = Infinity;

		for (const band of bands)
			for (const each of band.pieces)
				if (distance(each) < least && !isFrequency(panel, each.tag))
					least = distance(piece = each);
		this.cursor = { panel, row, piece };
		if (piece && (piece.to <= panel.begin + this.view.from || piece.from >= panel.begin + this.view.to))
			this.show(piece.from - panel.begin - this.shown / 2, this.shown);
		if (piece && this.mark?.trace === panel.trace)
			this.span = this.spanOf(panel, Math.min(this.mark.from, piece.from), Math.max(this.mark.to, piece.to), 1);
		this.redraw();
	}

	/* Goes to another row's slice at the same time. The first time is the middle of the view. */
	stepRow(step) {
		const rows = this.panels.flatMap(panel => panel.rows.map(row => ({ panel, row }))), { cursor, view } = this;
		const at = rows.findIndex(({ row }) => row === cursor?.row);
		const { panel, row } = rows[Math.min(Math.max(at + step, 0), rows.length - 1)];
		const middle = cursor?.piece ? (cursor.piece.from + cursor.piece.to) / 2 - cursor.panel.begin : (view.from + view.to) / 2;
		const time = panel.begin + Math.min(Math.max(middle, view.from), view.to);

		this.moveCursor(panel, row, ({ from, to }) => Math.max(from - time, time - to, 0));
	}

	stepSlice(step) {
		const { panel, row, piece } = this.cursor ?? {};

		if (piece)
			this.moveCursor(panel, row, ({ from }) => step * (from - piece.from) > 0 ? step * (from - piece.from) : Infinity);
		else
			this.stepRow(0);
	}

	/* Measures the cursor's slice, and on to those that it moves to, until this is called again. */
	toggleMark() {
		const { panel, piece } = this.cursor ?? {};

		this.mark = piece && !this.mark ? { ...piece, trace: panel.trace } : null;
		if (this.mark)
			this.span = this.spanOf(panel, piece.from, piece.to, 1);
		this.redraw();
	}

	toggleCursorsThread() {
		const { panel, row, piece } = this.cursor ?? {};

		this.toggle(row && subjectOf(panel, row, piece?.tag ?? {}));
	}

	/* Rounds a span to whole steps of a pixel or less, and clips it to the panel's window. */
	spanOf(panel, a, b, perPixel) {
		const step = 10 ** Math.max(Math.floor(Math.log10(perPixel)), 0);
		const [from, to] = [Math.min(a, b), Math.max(a, b)].map(time =>
			Math.min(Math.max(Math.round(time / step) * step, panel.begin), panel.end));

		return to > from ? { panel, from, to } : null;
	}

	/* A mouse measures on the rows and pans on the axis; a finger does the reverse. */
	press(event) {
		const start = this.locate(event), isTouch = event.pointerType === "touch";

		if (event.button > 1)
			return;
		this.canvas.setPointerCapture(event.pointerId);
		this.pointers.set(event.pointerId, start.part);
		this.gesture = { start, x: event.clientX, hasMoved: this.pointers.size > 1,
			pans: this.pointers.size > 1 || event.shiftKey || event.button === 1 || isTouch !== start.isOnAxis };
	}

	pinch(id, part) {
		const was = this.pointers.get(id), [, other] = [...this.pointers].find(([each]) => each !== id);

		if ((part - other) / (was - other) > 0)
			this.zoom((part - other) / (was - other), other);
	}

	move(event) {
		const { gesture } = this, now = this.locate(event);

		if (!this.pointers.has(event.pointerId)) {
			this.hover(event, now);
			return;
		}
		gesture.hasMoved ||= Math.abs(event.clientX - gesture.x) > CLICK_SLOP;
		if (!gesture.hasMoved)
			return;
		if (this.pointers.size > 1) {
			this.pinch(event.pointerId, now.part);
		} else if (gesture.pans) {
			this.pan(this.pointers.get(event.pointerId) - now.part);
		} else if (gesture.start.panel) {
			const { panel, part, perPixel } = gesture.start;
			const timeAt = at => panel.begin + this.view.from + Math.min(Math.max(at, 0), 1) * this.shown;

			this.span = this.spanOf(panel, timeAt(part), timeAt(now.part), perPixel);
			this.tooltip.hidden = true;
			this.redraw();
		}
		this.pointers.set(event.pointerId, now.part);
	}

	release(event) {
		if (this.pointers.delete(event.pointerId) && !this.gesture.hasMoved && event.type === "pointerup") {
			this.click(this.gesture.start);
			this.hover(event, this.gesture.start);
		}
	}

	wheel(event) {
		const { part, isInside } = this.locate(event);
		const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 33;
		const isSideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
		const isScrolling = event.timeStamp - this.scrolledAt < SCROLL_REST_MS || (event.deltaY > 0 && !this.isZoomed);

		if (!isInside || (isScrolling && !event.ctrlKey && !isSideways))
			return;
		event.preventDefault();
		if (isSideways)
			this.pan((event.deltaX || event.deltaY) * pixels / 800);
		else
			this.zoom(2 ** Math.min(Math.max(-event.deltaY * pixels / (event.ctrlKey ? 60 : 200), -1), 1), part);
	}

	key(event) {
		const actions = [
			[["+", "=", "w"], () => this.zoom(ZOOM_STEP)],
			[["-", "s"], () => this.zoom(1 / ZOOM_STEP)],
			[["arrowleft", "a"], () => this.pan(-PAN_STEP)],
			[["arrowright", "d"], () => this.pan(PAN_STEP)],
			[["0", "home"], () => this.reset()],
			[["enter"], () => this.zoomToSpan()],
			[["arrowup"], () => this.stepRow(-1)],
			[["arrowdown"], () => this.stepRow(1)],
			[["p"], () => this.stepSlice(-1)],
			[["n"], () => this.stepSlice(1)],
			[["m"], () => this.toggleMark()],
			[["h"], () => this.toggleCursorsThread()],
			[["t"], () => this.chooseNext()],
			[["escape"], () => this.clear()],
		];
		const [, action] = actions.find(([keys]) => keys.includes(event.key.toLowerCase())) ?? [];

		if (action && !event.ctrlKey && !event.metaKey && !event.altKey) {
			event.preventDefault();
			action();
		}
	}

	hover(event, { panel, row, time, perPixel, isInside, isOnAxis }) {
		const { tooltip, data } = this;

		this.canvas.style.cursor = isInside ? (isOnAxis ? "grab" : "crosshair") : row?.kind === "thread" ? "pointer" : "";
		tooltip.hidden = !row || !isInside;
		if (tooltip.hidden)
			return;

		const findings = findingsAt(data, panel, row, time, perPixel);
		const lines = findings.map(({ tag, text }) => {
			const swatch = element("i");

			swatch.style.background = panel.palette[tag.colourIndex]?.colour ?? "none";
			return element("div", "", swatch, text);
		});

		tooltip.replaceChildren(element("b", "", row.name), ` at ${momentText(time, perPixel, data.isTime)}`,
			...findings.every(({ tag }) => isFrequency(panel, tag)) ? [element("div", "", emptyText(data, panel, row, time))] : [],
			...lines);
		tooltip.style.left = "0";

		const { clientWidth, clientHeight } = document.documentElement;
		const fitsBelow = event.pointerType !== "touch" && event.clientY + 18 + tooltip.offsetHeight < clientHeight;

		tooltip.style.left = `${Math.max(Math.min(event.clientX + 14, clientWidth - tooltip.offsetWidth - 6), 0)}px`;
		tooltip.style.top = `${event.clientY + (fitsBelow ? 18 : -24 - tooltip.offsetHeight)}px`;
	}

	redraw() {
		this.request ??= requestAnimationFrame(() => {
			this.request = null;
			this.draw();
		});
	}

	/* Until there is something to change, the picture itself shows through. */
	draw() {
		const { canvas } = this, scene = this.measure();

		if (!scene.box.width)
			return;

		const above = -this.top / scene.scale, isChanged = this.isZoomed || this.chosen;

		this.figure.style.paddingTop = `${above}px`;
		canvas.width = Math.round(scene.box.width * devicePixelRatio);
		canvas.height = Math.round((above + scene.box.height) * devicePixelRatio);
		Object.assign(scene, { context: canvas.getContext("2d"), chosen: this.chosen, ratio: devicePixelRatio / scene.scale });
		scene.context.scale(scene.ratio, scene.ratio);
		scene.context.translate(0, -this.top);
		for (const panel of this.panels) {
			if (isChanged || panel.isAdded)
				paintPanel(scene, panel, this.isZoomed);
			paintStretches(scene, panel, frameOf(scene, panel));
			if (panel.isAdded && this.moment?.panel.trace === panel.trace)
				paintPath(scene, panel, this.moment.steps);
			if (this.span?.panel.trace === panel.trace)
				paintSpan(scene, panel, this.span);
		}
		if (this.cursor)
			paintCursor(scene, this.cursor);
		this.onDraw(frameOf(scene, this.panels[0]).perPixel);
	}
}
