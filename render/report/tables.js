
/* This file sorts tables. */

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

for (const heading of document.querySelectorAll("th")) {
	heading.replaceChildren(element("button", "", heading.textContent));
	heading.addEventListener("click", () => sortTable(heading));
}
