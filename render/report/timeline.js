
/* This file moves the timeline's view by mouse, touch and keys, and describes what it shows. */

const ZOOM_STEP = 2, PAN_STEP = 0.25, CLICK_SLOP = 4, LEAST_VIEW = 100, LEAST_CELLS = 12;
/* A wheel that has only just scrolled the page goes on scrolling it. */
const SCROLL_REST_MS = 400;

class Timeline {
	view;
	chosen = null; /* { subject, colourIndex } */
	span = null; /* { panel, from, to }, as measured */
	pointers = new Map();
	gesture = null;
	scrolledAt = -Infinity;

	constructor(figure, data) {
		this.figure = figure;
		this.data = data;
		this.length = data.panels[0].length;
		this.view = { from: 0, to: this.length };
		this.leastView = Math.min(Math.max(data.exact ? 0 : LEAST_CELLS * data.panels[0].grain, LEAST_VIEW), this.length);
		this.build();
		this.listen();
		this.draw();
	}

	build() {
		const named = (label, title, action) => Object.assign(button(label, action), { title, ariaLabel: title });
		const hint = matchMedia("(pointer: coarse)").matches
			? "Pinch to zoom, and swipe to pan. Drag along the times to measure. Tap a thread to highlight it."
			: "Scroll to zoom, Shift and drag to pan, drag to measure, click a thread to highlight it. Keys: + − ← → 0 T Esc";

		this.canvas = Object.assign(element("canvas"), { tabIndex: 0, ariaLabel: `Timeline. ${hint}` });
		this.tooltip = Object.assign(element("div", "tooltip"), { hidden: true });
		this.readout = element("div", "readout");
		this.buttons = {
			in: named("+", "Zoom in", () => this.zoom(ZOOM_STEP)),
			out: named("−", "Zoom out", () => this.zoom(1 / ZOOM_STEP)),
			left: named("←", "Earlier", () => this.pan(-PAN_STEP)),
			right: named("→", "Later", () => this.pan(PAN_STEP)),
			span: named("Zoom to span", "Zoom to the measured span", () => this.zoomToSpan()),
			reset: named("Reset", "Show everything", () => this.reset()),
		};
		this.figure.append(this.canvas);
		this.controls = element("div", "controls", ...Object.values(this.buttons), element("span", "note", hint));
		this.figure.before(this.controls);
		this.figure.after(this.readout, this.tooltip);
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
		on("keydown", this.key);
		this.controls.addEventListener("keydown", event => event.key === "Enter" || this.key(event));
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
		const panel = this.data.panels.find(each => y >= each.axis[size][1] && y <= footOf(scene, each) + 2);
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
		const { span } = this;

		this.span = null;
		if (span)
			this.show(span.from - span.panel.begin, span.to - span.from);
	}

	clear() {
		this.chosen = this.span = null;
		this.redraw();
	}

	reset() {
		this.clear();
		this.show(0, this.length);
	}

	choose(panel, subject) {
		this.chosen = subject && subject !== this.chosen?.subject
			? { subject, colourIndex: panel.palette.findIndex(entry => entry.name === subject) } : null;
		this.redraw();
	}

	chooseNext() {
		const threads = this.data.panels[0].rows.filter(row => row.kind === "thread").map(row => row.name);

		this.choose(this.data.panels[0], threads[threads.lastIndexOf(this.chosen?.subject) + 1]);
	}

	click({ panel, row, time, perPixel, isInside }) {
		const found = row && isInside ? findingsAt(this.data, panel, row, time, perPixel) : [];

		this.span = null;
		this.choose(panel, row?.kind === "thread" ? row.name
			: found.map(({ tag }) => subjectOf(panel, row, tag)).find(Boolean));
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

			swatch.style.background = panel.palette[tag.colourIndex].colour;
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
		const { canvas, buttons, view } = this, scene = this.measure();

		if (!scene.box.width)
			return;
		canvas.width = Math.round(scene.box.width * devicePixelRatio);
		canvas.height = Math.round(scene.box.height * devicePixelRatio);
		Object.assign(scene, { context: canvas.getContext("2d"), chosen: this.chosen, ratio: devicePixelRatio / scene.scale });
		scene.context.scale(scene.ratio, scene.ratio);
		for (const panel of this.isZoomed || this.chosen ? this.data.panels : [])
			paintPanel(scene, panel, this.isZoomed);
		if (this.span)
			paintSpan(scene, this.span);
		buttons.in.disabled = this.shown <= this.leastView * 1.001;
		buttons.out.disabled = !this.isZoomed;
		buttons.left.disabled = view.from <= 0;
		buttons.right.disabled = view.to >= this.length;
		buttons.span.disabled = !this.span;
		this.report(frameOf(scene, this.data.panels[0]).perPixel);
	}

	/* Says that the zoom has passed the page's detail, or returns null if it has not. */
	limitText(perPixel) {
		const [{ grain }] = this.data.panels, text = durationText(Math.max(grain, 1), this.data.isTime);
		const isSummed = this.data.panels.some(panel => panel.rows.some(row => row.bands.some(band => band.shares.length)));

		if (perPixel >= grain * 0.999 || !this.isZoomed || !isSummed)
			return null;
		return this.data.exact ? `Every slice is exact. Rows that count threads have no finer detail than ${text}.`
			: `The page's detail ends here: what is briefer than ${text} is summed. This command draws all of it.`;
	}

	report(perPixel) {
		const { data, view, span, chosen } = this;
		const spans = span ? [span] : data.panels.map(panel =>
			this.spanOf(panel, panel.begin + view.from, panel.begin + view.to, perPixel)).filter(Boolean);
		const { from, to } = spans.reduce((a, b) => b.to - b.from > a.to - a.from ? b : a, spans[0] ?? view);
		const moment = time => momentText(time, perPixel, data.isTime, to), limit = this.limitText(perPixel);

		this.readout.classList.toggle("active", Boolean(span || chosen || this.isZoomed));
		this.readout.replaceChildren(
			element("b", "extent", `${span ? "Measured" : "Showing"} ${durationText(to - from, data.isTime)}, ` +
				`from ${moment(from)} to ${moment(to)}. `),
			chosen ? element("b", "chosen", `Highlighted: ${chosen.subject}. `) : "",
			limit ? element("span", "limit", limit) : "",
			...spans.map(each => commandLine(commandText(data, each))));
	}
}

function commandLine(text) {
	const code = element("code", "command", text);
	const copy = button("Copy", () => {
		getSelection().selectAllChildren(code);
		navigator.clipboard?.writeText(text).then(() => copy.textContent = "Copied", () => {});
	});

	return element("div", "", code, copy);
}

{
	const data = unpack(document.getElementById("zoom-data").textContent);

	if (data.panels.some(panel => panel.end > panel.begin))
		new Timeline(document.getElementById("zoomable"), data);
}
