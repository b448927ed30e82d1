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

	middle(node) {
		node.scrollIntoView({ block: "nearest" });

		const box = node.getBoundingClientRect();

		return [box.x + box.width / 2, box.y + box.height / 2];
	},

	/* The background of the CPUs' rows spans the axis, which lies just above it. */
	wells: () => probe.visible('#zoomable path[fill="#f4f5f7"]')[0].getBoundingClientRect(),

	point(label, part) {
		document.getElementById("zoomable").scrollIntoView({ block: "nearest" });

		const wells = probe.wells(), row = label === "axis" ? { y: wells.y - 12, height: 0 } : probe.label(label);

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

	/* How much of a row, which is 30 pixels high, the thread covers; an edge is a blend with the well. */
	area(label, thread) {
		const [, green] = probe.colour(thread), WELL = 0xf5, GRID = 0xe4;

		return Math.round(probe.percent(label, 17, 34, pixel =>
			pixel[1] >= WELL || pixel[1] === GRID ? 0 : (WELL - pixel[1]) / (WELL - green)) * 34 / 30);
	},
};
