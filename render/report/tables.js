
/* This file sorts tables, and folds long ones. */

function element(tag, className, ...children) {
	const node = document.createElement(tag);

	if (className)
		node.className = className;
	node.append(...children);
	return node;
}

function button(label, action) {
	const node = element("button", "", label);

	node.addEventListener("click", action);
	return node;
}

/* Unknown values come last in either direction. */
function sortTable(heading) {
	const body = heading.closest("table").tBodies[0];
	const was = heading.getAttribute("aria-sort");
	const descending = was ? was === "ascending" : "figure" in heading.dataset;
	const collator = new Intl.Collator("en", { numeric: true });
	const compare = (a, b) => {
		if (a.dataset.v === "" || b.dataset.v === "")
			return (a.dataset.v === "") - (b.dataset.v === "");
		return (descending ? -1 : 1) * ("v" in a.dataset ? a.dataset.v - b.dataset.v
			: collator.compare(a.textContent, b.textContent));
	};
	const column = heading.cellIndex;

	body.append(...[...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column])));
	for (const other of heading.parentNode.cells)
		other.removeAttribute("aria-sort");
	heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
}

/* page.css shows ten rows of a folded table. */
function foldTable(frame, rows) {
	const toggle = () => {
		more.textContent = frame.classList.toggle("folded") ? `${rows - 10} more rows` : "Fewer rows";
	};
	const more = button("", toggle);

	more.className = "more";
	frame.after(more);
	toggle();
}

for (const frame of document.querySelectorAll(".table")) {
	const rows = frame.querySelector("tbody").rows.length;

	for (const heading of frame.querySelectorAll("th")) {
		heading.replaceChildren(element("button", "", heading.textContent));
		heading.addEventListener("click", () => sortTable(heading));
	}
	if (rows > 14)
		foldTable(frame, rows);
}
