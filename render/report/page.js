
/* This file puts the timeline's controls and words around it, and keeps its state in the URL. */

/* Browsers refuse to change the URL very often. */
const URL_REST_MS = 150;
const STATE_KEYS = ["show", "view", "measure", "row", "highlight"];

function commandLine(text) {
	const code = element("code", "command", text);
	const copy = button("Copy", () => {
		getSelection().selectAllChildren(code);
		navigator.clipboard?.writeText(text).then(() => copy.textContent = "Copied", () => {});
	});

	return element("div", "", code, copy);
}

function stateInUrl() {
	const state = new URLSearchParams(location.hash.slice(1));

	return STATE_KEYS.some(key => state.has(key)) ? state : null;
}

class Page {
	saved = "";

	constructor(figure, data) {
		this.data = data;
		this.timeline = new Timeline(figure, data, perPixel => this.update(perPixel));
		this.build(figure);
		this.link();
		figure.parentNode.addEventListener("keydown", event => this.key(event));
		addEventListener("hashchange", () => this.restore());
		this.restore();
		this.timeline.draw();
	}

	build(figure) {
		const { timeline } = this;
		const named = (label, title, action) => Object.assign(button(label, action), { title, ariaLabel: title });
		const hint = matchMedia("(pointer: coarse)").matches
			? "Pinch to zoom, and swipe to pan. Drag along the times to measure. Tap a thread to highlight it."
			: "Scroll to zoom, Shift and drag to pan, drag to measure, click a thread to highlight it. " +
				"Keys: + − zoom, ← → pan, ↑ ↓ row, N P slice, M measure, Enter zoom to it, H highlight, / find, Esc clear.";

		timeline.canvas.ariaLabel = `Timeline. ${hint}`;
		this.buttons = {
			in: named("+", "Zoom in", () => timeline.zoom(ZOOM_STEP)),
			out: named("−", "Zoom out", () => timeline.zoom(1 / ZOOM_STEP)),
			left: named("←", "Earlier", () => timeline.pan(-PAN_STEP)),
			right: named("→", "Later", () => timeline.pan(PAN_STEP)),
			span: named("Zoom to span", "Zoom to the measured span", () => timeline.zoomToSpan()),
			reset: named("Reset", "Show everything", () => timeline.reset()),
		};
		this.story = Object.assign(element("div", "story"), { hidden: true });
		this.readout = element("div", "readout");
		this.spoken = Object.assign(element("div", "slice"), { role: "status" });
		figure.before(element("div", "controls", ...Object.values(this.buttons), ...this.buildFinder()),
			element("p", "note hint", hint), this.story);
		figure.after(this.readout, timeline.tooltip);
		this.readout.append(this.spoken, this.details = element("div"));
	}

	buildFinder() {
		const list = Object.assign(element("datalist"), { id: "thread-names" });
		const label = "Find a thread by name or id";

		this.finder = Object.assign(element("input"), { type: "search", placeholder: label, ariaLabel: label,
			hidden: !this.data.panels.some(panel => panel.threads.length) });
		this.found = Object.assign(element("span", "note found"), { role: "status" });
		this.finder.setAttribute("list", list.id);
		this.finder.addEventListener("input", event => {
			const names = this.threadsFor(this.finder.value).slice(0, 50).map(thread => thread.subject);

			this.found.textContent = "";
			if (event.inputType?.match(/^insertText|^delete|Paste|Composition/))
				list.replaceChildren(...names.map(name => new Option(name)));
			else if (this.finder.value)
				this.find();
		});
		return [this.finder, list, this.found];
	}

	threadsFor(text) {
		return this.data.panels.flatMap(panel => findThreads(panel, text));
	}

	find() {
		const text = this.finder.value.trim(), threads = text ? this.threadsFor(text) : [];
		const isCut = this.data.panels.some(panel => findThreads(panel, text).length > MOST_FOUND);

		this.found.textContent = !text ? "" : isCut ? `${threads.length} threads match; the first have rows.`
			: threads.length ? "" : this.data.panels.every(panel => panel.listsAll) ? "No thread matches."
			: "None of the threads in this page matches; report --max-size keeps more.";
		if (!threads.length)
			return;
		this.finder.value = "";
		this.timeline.addRows(text);
		this.timeline.choose(threads.length === 1 ? threads[0].subject : null);
		this.timeline.canvas.focus({ preventScroll: true });
	}

	/* Makes findings, pictures and the tables' rows lead to the timeline. */
	link() {
		const subjects = new Set(this.data.panels.flatMap(panel => panel.threads).filter(thread => thread.isSelected)
			.flatMap(thread => [thread.subject, thread.name]));

		for (const link of document.querySelectorAll("a[data-show]"))
			link.hash = `show=${link.dataset.show}`;
		for (const cell of document.querySelectorAll("td.name:not(:has(a))")) {
			const column = [...cell.closest("table").rows[0].cells].findIndex(heading => heading.textContent === "id");
			const name = cell.textContent, subject = column < 0 ? name : `${name} (${cell.parentNode.cells[column].textContent})`;

			if (subjects.has(subject) && !cell.parentNode.querySelector("a"))
				cell.replaceChildren(Object.assign(element("a", "", name),
					{ href: `#${new URLSearchParams({ row: subject, highlight: subject })}` }));
		}
		for (const node of document.querySelectorAll("tbody tr:has(a), figure:has(a), .finding figure")) {
			const links = (node.closest(".finding") ?? node).querySelectorAll("a");

			node.classList.add("leads");
			node.addEventListener("click", event => event.target.closest("a") || !getSelection().isCollapsed || links[0].click());
		}
	}

	key(event) {
		if (event.target === this.finder) {
			if (event.key === "Enter")
				this.find();
		} else if (event.key === "/") {
			event.preventDefault();
			this.finder.focus();
		} else if (event.key !== "Enter" || event.target === this.timeline.canvas) {
			this.timeline.key(event);
		}
	}

	restore() {
		const state = stateInUrl(), { timeline, data } = this;
		const numbers = key => state.get(key)?.match(/^\d+(-\d+)+$/)?.[0].split("-").map(Number) ?? [];

		this.hash = location.hash;
		if (state || !location.hash)
			timeline.reset();
		if (!state)
			return;

		const [from, to] = numbers("view"), [trace, begin, end] = numbers("measure");

		timeline.open(data.panels.flatMap(panel => panel.moments).find(moment => moment.name === state.get("show")));
		state.getAll("row").forEach(text => timeline.addRows(text));
		timeline.choose(state.get("highlight"));
		if (to > from) {
			timeline.show(from - data.panels[0].begin, to - from);
			timeline.span = null;
		}
		if (data.panels[trace] && end > begin)
			timeline.span = timeline.spanOf(data.panels[trace], begin, end, 1);
		timeline.draw();
		timeline.figure.parentNode.scrollIntoView();
		timeline.canvas.focus({ preventScroll: true });
	}

	save() {
		const { moment, view, span, added, chosen, isZoomed } = this.timeline;
		const times = [view.from, view.to].map(time => Math.round(this.data.panels[0].begin + time));
		const state = new URLSearchParams([
			["show", moment?.name], ["view", (isZoomed || moment) && times.join("-")],
			["measure", span && [span.panel.trace, span.from, span.to].join("-")],
			...added.map(text => ["row", text]), ["highlight", chosen?.subject],
		].filter(([, value]) => value)).toString();

		/* A link has just been followed, and its event is still to come. */
		if (location.hash !== this.hash)
			return;
		/* A section's anchor stays until the view changes. */
		if (state !== this.saved || stateInUrl())
			history.replaceState(null, "", state ? `#${state}` : "#timeline");
		this.saved = state;
		this.hash = location.hash;
	}

	tellStory() {
		const { moment } = this.timeline;

		if (moment === this.told)
			return;
		this.told = moment;
		this.story.hidden = !moment;
		this.story.replaceChildren(...moment ? [
			element("p", "", element("b", "", moment.title.replace(/\.?$/, ".")), ` ${moment.answer}`),
			moment.chain && element("p", "chain", moment.chain.replaceAll(" -> ", " → ")),
			moment.parts.length ? element("p", "note", `Its critical path${moment.steps.length ? ", which is the bold line below" : ""}:`) : "",
			element("ul", "", ...moment.parts.map(text => element("li", "", text))),
		] : []);
	}

	/* Says what the view lacks, or returns "". */
	limitText(perPixel) {
		const { timeline, data } = this, { view, chosen } = timeline;
		const grain = durationText(Math.max(data.panels[0].grain, 1), data.isTime);
		const lacking = data.panels.filter(panel => panel.summed.some(([from, to]) =>
			to - panel.begin > view.from && from - panel.begin < view.to));
		const isPast = timeline.isZoomed && perPixel < data.panels[0].grain * 0.999 &&
			lacking.some(panel => panel.rows.some(row => row.bands.some(band => band.shares.length)));
		const lacksThread = lacking.some(panel => panel.threads.length &&
			((chosen && chosen.colourIndex < 0) || timeline.panels.some(each => each.isAdded && each.rows.some(row => row.isPartial))));

		if (!isPast && !lacksThread)
			return "";
		return (lacking.some(panel => panel.stretches.length) ? "The page has every slice only where the times are underlined. Elsewhere"
			: "The page's detail ends here:") + ` what is briefer than ${grain} is summed` +
			(lacksThread ? ", and is missing from a thread's added row and its highlight" : "") +
			(lacking[0].threads.length ? ". report --max-size keeps more, and this" : ". This") + " command draws all of it.";
	}

	threadButtons() {
		const { timeline } = this, subject = timeline.chosen?.subject;
		const panel = this.data.panels.find(each => each.threads.some(thread => thread.subject === subject));
		const thread = panel?.threads.find(each => each.subject === subject);
		const waits = thread?.stalls.filter(({ tag }) => panel.palette[tag.colourIndex].role === "waiting") ?? [];
		const showWorst = () => {
			const { from, to } = waits.reduce((a, b) => b.end - b.begin > a.end - a.begin ? b : a);

			timeline.addRows(subject);
			timeline.choose(null);
			timeline.frame({ panel, from, to });
		};

		return [
			thread && !timeline.rowOf(thread) ? button("Give it a row", () => timeline.addRows(subject)) : "",
			thread && timeline.added.includes(subject) ? button("Remove its row", () => timeline.removeRows(subject)) : "",
			waits.length ? button(`Its longest wait${panel.listsAll ? "" : " in this page"}`, showWorst) : "",
		];
	}

	update(perPixel) {
		const { data, timeline, buttons } = this, { view, span, chosen, cursor } = timeline;
		const spans = span ? [span] : data.panels.map(panel =>
			timeline.spanOf(panel, panel.begin + view.from, panel.begin + view.to, perPixel)).filter(Boolean);
		const { from, to } = spans.reduce((a, b) => b.to - b.from > a.to - a.from ? b : a, spans[0] ?? view);
		const moment = time => momentText(time, perPixel, data.isTime, to);
		const spoken = cursor ? cursorText(data, cursor, perPixel) : "";

		/* A button that is `disabled` would lose the focus, and the keys with it. */
		buttons.in.ariaDisabled = timeline.shown <= timeline.leastView * 1.001;
		buttons.out.ariaDisabled = !timeline.isZoomed;
		buttons.left.ariaDisabled = view.from <= 0;
		buttons.right.ariaDisabled = view.to >= timeline.length;
		buttons.span.ariaDisabled = !span;
		if (this.details.contains(document.activeElement))
			timeline.canvas.focus({ preventScroll: true });
		if (this.spoken.textContent !== spoken)
			this.spoken.textContent = spoken;
		this.readout.classList.toggle("active", Boolean(span || chosen || cursor || timeline.isZoomed));
		this.details.replaceChildren(
			element("b", "extent", `${span ? "Measured" : "Showing"} ${durationText(to - from, data.isTime)}, ` +
				`from ${moment(from)} to ${moment(to)}. `),
			chosen ? element("b", "chosen", `Highlighted: ${chosen.subject}. `) : "",
			...this.threadButtons(),
			element("p", "limit", this.limitText(perPixel)),
			...spans.map(each => commandLine(commandText(data, each))));
		this.tellStory();
		clearTimeout(this.timer);
		this.timer = setTimeout(() => this.save(), URL_REST_MS);
	}
}

(async () => {
	const data = unpack(document.getElementById("zoom-data").textContent);

	for (const panel of data.panels) {
		const slices = document.getElementById(`slices-${panel.trace}`);

		if (slices)
			addSlices(data, panel, await gunzip(slices.textContent));
	}
	if (data.panels.some(panel => panel.end > panel.begin))
		new Page(document.getElementById("zoomable"), data);
})();
