/* What the tests look at. Rows and colours are found from the picture's own labels and swatches. */
window.probe = {
	visible: selector => [...document.querySelectorAll(selector)].filter(node => node.getClientRects().length),
	text: selector => probe.visible(selector)[0]?.innerText ?? "",
	button: label => probe.visible("button").find(node => node.textContent === label),
	heading: label => probe.visible("#threads th").find(node => node.textContent === label),
	label: text => probe.visible("#zoomable text").filter(node => node.textContent === text)
		.sort((a, b) => a.getAttribute("x") - b.getAttribute("x"))[0].getBoundingClientRect(),

	column(label) {
		const heading = probe.heading(label);

		return [...heading.closest("table").tBodies[0].rows].filter(row => row.offsetHeight)
			.map(row => row.cells[heading.cellIndex].textContent).join();
	},

	/* In whole milliseconds. */
	view: () => probe.text(".readout .command").match(/-i (.*)ms:(.*)ms/).slice(1).map(Math.round).join(" "),

	soon: test => new Promise(done => {
		const timer = setInterval(() => test() && done(true), 20);

		setTimeout(() => (clearInterval(timer), done(false)), 10000);
	}),

	inSight: node => node.getBoundingClientRect().y > 0 && node.getBoundingClientRect().y < innerHeight,
	lightness: node => getComputedStyle(node).backgroundColor.match(/\d+/)[0],

	/* The red of a node's top right corner in a screenshot. */
	async lightnessIn(base64, node) {
		const bytes = Uint8Array.from(atob(base64), letter => letter.charCodeAt(0));
		const context = new OffscreenCanvas(innerWidth, innerHeight).getContext("2d"), box = node.getBoundingClientRect();

		context.drawImage(await createImageBitmap(new Blob([bytes])), 0, 0);
		return context.getImageData(box.right - 5, box.y + 5, 1, 1).data[0];
	},

	findsLastRow() {
		const cell = document.querySelector("#threads tbody tr:last-child .name");

		while (window.find(cell.textContent, true))
			if (cell.contains(getSelection().anchorNode))
				return true;
		return false;
	},

	/* The first and the last text that a table's first row shows, once it is scrolled to its end. */
	scrolledCells(selector) {
		const frame = document.querySelector(selector);

		frame.scrollIntoView();
		frame.scrollLeft = frame.scrollWidth;

		const { left } = frame.getBoundingClientRect(), { y } = frame.querySelector("td").getBoundingClientRect();

		return [left + 10, left + frame.clientWidth - 20].map(x => document.elementFromPoint(x, y + 10).textContent).join(" ");
	},

	/* The colours that stand for more than one thread, by the swatches beside the rows. */
	sharedColours() {
		const owners = new Map(), GREY = "#c3c8cf";

		for (const title of document.querySelectorAll("path[d^='m16 '] > title, path[d^='M16 '] > title")) {
			const fill = title.parentNode.getAttribute("fill");

			if (fill !== GREY)
				owners.set(fill, new Set(owners.get(fill)).add(title.textContent));
		}
		return owners.size < 10 ? "too few swatches" : [...owners.values()].filter(names => names.size > 1).map(names => [...names]);
	},

	/* Returns what the tooltip's percentages add up to between two times, at two zooms. */
	async sums(label, from, to) {
		const canvas = document.querySelector("canvas"), sums = [];

		for (const length of [from / 20, from / 2]) {
			location.hash = `view=${from - length}-${from + length}`;
			await new Promise(done => addEventListener("hashchange", () => requestAnimationFrame(done), { once: true }));
			for (let time = from; time <= to; time += (to - from) / 20) {
				const [clientX, clientY] = probe.point(label, 0.5 + (time - from) / length / 2);

				canvas.dispatchEvent(new PointerEvent("pointermove", { clientX, clientY, pointerId: 9 }));

				const parts = probe.text(".tooltip").replaceAll("under 2", "1").match(/\d+(?=% of)/g) ?? [100];

				sums.push(parts.reduce((sum, part) => sum + Number(part), 0));
			}
		}
		return sums;
	},

	middle(node) {
		node.scrollIntoView({ block: "nearest" });

		const box = node.getBoundingClientRect();

		return [box.x + box.width / 2, box.y + box.height / 2];
	},

	/* The background of the CPUs' rows spans the axis, which lies just above it. */
	wells: () => probe.visible('#zoomable path[fill="#f4f5f7"]')[0].getBoundingClientRect(),

	point(label, part) {
		document.getElementById("zoomable").scrollIntoView({ block: "nearest" });

		const wells = probe.wells(), top = document.querySelector("canvas").getBoundingClientRect().y;
		/* Added rows are 28 pixels apart, under an axis of 20. */
		const row = label === "axis" ? { y: wells.y - 12, height: 0 }
			: label > 0 ? { y: top + 28 * label - 8, height: 16 } : probe.label(label);

		return [wells.x + part * wells.width, row.y + row.height / 2];
	},

	colour(thread) {
		const title = [...document.querySelectorAll("#zoomable path > title")]
			.find(node => node.textContent.startsWith(`${thread} (`));

		return title.parentNode.getAttribute("fill").match(/\w\w/g).map(hex => parseInt(hex, 16));
	},

	/* The mean of weigh(pixel) over `height` lines of the canvas from `above` a row's middle, in percent. */
	percent(label, above, height, weigh) {
		const canvas = document.querySelector("canvas"), [x, y] = probe.point(label, 0);
		const origin = canvas.getBoundingClientRect();
		const { data } = canvas.getContext("2d").getImageData(Math.round(x - origin.x),
			Math.round(y - origin.y - above), probe.wells().width, height);
		let sum = 0;

		for (let i = 0; i < data.length; i += 4)
			sum += weigh(data.subarray(i, i + 3));
		return 400 * sum / data.length;
	},

	/* How much of a row's width has the thread's colour. */
	share(label, thread) {
		const colour = probe.colour(thread) + "";

		return Math.round(probe.percent(label, 11, 1, pixel => pixel + "" === colour));
	},

	/* How much less green than white a row of 24 pixels is, on average. */
	darkness: label => probe.percent(label, 14, 28, pixel => 255 - pixel[1]) / 100 * 28 / 24,

	/* How much of a row, which is 30 pixels high, the thread covers; an edge is a blend with the well. */
	area(label, thread) {
		const [, green] = probe.colour(thread), WELL = 0xf5, GRID = 0xe4;

		return Math.round(probe.percent(label, 17, 34, pixel =>
			pixel[1] >= WELL || pixel[1] === GRID ? 0 : (WELL - pixel[1]) / (WELL - green)) * 34 / 30);
	},
};
