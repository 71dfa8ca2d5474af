// The function table. Only the rows in view exist as elements.

const TABLE_ROW_HEIGHT = 28;
const NAME_COLUMN_WIDTH = 220;

function numberColumn(title, key, format = formatDuration, width = 84) {
	const values = data.functions[key];
	const isBlank = name => format === formatDuration && !data.histograms.length[name] && !values[name];
	return { title, width, rank: name => values[name], cell: name => [{}, isBlank(name) ? "–" : format(values[name])] };
}

function shareColumn(title, key) {
	const values = data.functions[key];
	const most = values.reduce((largest, value) => Math.max(largest, value), 1);
	const style = name => ({ class: "share", style: `--share: ${100 * values[name] / most}%` });
	return { title, width: 104, rank: name => values[name], cell: name => [style(name), formatDuration(values[name])] };
}

function changeColumn(title, key, format = formatDuration) {
	const change = name => data.otherFunctions[key][name] - data.functions[key][name];
	const style = name => ({ class: change(name) > 0 ? "slower" : change(name) < 0 ? "faster" : "faint" });
	return { title, width: 96, rank: name => Math.abs(change(name)), cell: name => [style(name), signed(change(name), format)] };
}

const tableColumns = [
	{
		title: "Function",
		compare: (a, b) => names[a] < names[b] ? -1 : 1,
		cell: name => [{ class: "clipped", title: names[name] }, swatch(name), names[name],
			data.functions.counted[name] > 0 && element("span", { class: "faint" }, " (counted)")],
	},
	shareColumn("Self", "self"),
	isDiff && changeColumn("Δ self", "self"),
	shareColumn("Total", "total"),
	isDiff && changeColumn("Δ total", "total"),
	numberColumn("Calls", "call", formatCount, 100),
	isDiff && changeColumn("Δ calls", "call", formatCount),
	!isDiff && numberColumn("Median", "p50"),
	!isDiff && numberColumn("p99", "p99"),
	numberColumn("Slowest", "total-max"),
	{
		title: "Latency",
		width: 140,
		rank: name => data.functions["total-max"][name] / (data.functions.p50[name] || 1),
		cell: name => [{}, sparkline(name)],
	},
].filter(Boolean);

class FunctionTable {
	constructor() {
		this.node = byId("table");
		this.body = byId("table-body");
		this.rows = []; // names
		this.selected = -1;
		this.column = tableColumns[isDiff ? 2 : 1];
		this.isReversed = false;
		this.headings = tableColumns.map(column => element("div", { role: "columnheader" },
			element("button", { onclick: () => this.sortBy(column) }, column.title)));
		byId("table-head").append(...this.headings);
		const widths = tableColumns.slice(1).map(column => column.width);
		this.node.style.setProperty("--columns", `minmax(0, 1fr) ${widths.join("px ")}px`);
		this.node.style.setProperty("--table-width", `${widths.reduce((a, b) => a + b, NAME_COLUMN_WIDTH)}px`);
		this.node.onscroll = () => this.render();
		new ResizeObserver(() => this.render()).observe(this.node);
	}

	open() {
		this.refresh();
		this.node.focus();
	}

	sortBy(column) {
		this.isReversed = column === this.column && !this.isReversed;
		this.column = column;
		this.node.scrollTop = 0;
		this.refresh();
	}

	refresh() {
		const { rank, compare = (a, b) => rank(b) - rank(a) || a - b } = this.column;
		this.rows = Array.from({ length: functionCount }, (_, name) => name).filter(name => search.passes(name));
		this.rows.sort(this.isReversed ? (a, b) => compare(b, a) : compare);
		this.headings.forEach(heading => heading.removeAttribute("aria-sort"));
		this.headings[tableColumns.indexOf(this.column)]
			.setAttribute("aria-sort", Boolean(rank) === this.isReversed ? "ascending" : "descending");
		this.body.style.height = `${this.rows.length * TABLE_ROW_HEIGHT}px`;
		this.node.setAttribute("aria-rowcount", this.rows.length + 1);
		this.render();
	}

	get pageSize() {
		return Math.floor(this.node.clientHeight / TABLE_ROW_HEIGHT) - 1;
	}

	render() {
		const first = Math.floor(this.node.scrollTop / TABLE_ROW_HEIGHT);
		this.body.replaceChildren(...this.rows.slice(first, first + this.pageSize + 3).map((name, i) => element("div", {
			role: "row",
			"aria-rowindex": first + i + 2,
			"aria-selected": name === this.selected,
			style: `top: ${(first + i) * TABLE_ROW_HEIGHT}px`,
			onclick: () => this.activate(name),
		}, tableColumns.map(column => {
			const [attributes, ...content] = column.cell(name);
			return element("div", { role: "gridcell", ...attributes }, content);
		}))));
	}

	select(name) {
		this.selected = name;
		inspector.showFunction(name);
		this.render();
	}

	activate(name) {
		this.select(name);
		page.showSlowest(name);
	}

	clearSelection() {
		this.selected = -1;
		this.render();
	}

	move(step) {
		if (!this.rows.length)
			return;
		const index = clamp(this.rows.indexOf(this.selected) + step, 0, this.rows.length - 1);
		const top = index * TABLE_ROW_HEIGHT;
		this.node.scrollTop = clamp(this.node.scrollTop, top - (this.pageSize - 1) * TABLE_ROW_HEIGHT, top);
		this.select(this.rows[index]);
	}

	nextMatch(direction) {
		this.move(direction);
	}

	get keys() {
		const sortByNeighbour = step => this.sortBy(tableColumns.at((tableColumns.indexOf(this.column) + step) % tableColumns.length));
		return {
			ArrowUp: () => this.move(-1), ArrowDown: () => this.move(1),
			PageUp: () => this.move(-this.pageSize), PageDown: () => this.move(this.pageSize),
			Home: () => this.move(-Infinity), End: () => this.move(Infinity),
			ArrowLeft: () => sortByNeighbour(-1), ArrowRight: () => sortByNeighbour(1),
			Enter: () => this.selected < 0 ? this.move(1) : this.activate(this.selected),
		};
	}
}

