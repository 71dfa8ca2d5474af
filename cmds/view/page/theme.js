// Light and dark, and each function's colour. The values are in style.css.

// Colours are dealt in order of time, so the functions that take the most room differ.
function rankByTime() {
	const { total } = data.functions;
	const ranks = new Uint32Array(functionCount);
	[...total.keys()].sort((a, b) => total[b] - total[a]).forEach((name, rank) => ranks[name] = rank);
	return ranks;
}

function channelsOf(color) {
	return [1, 3, 5].map(at => parseInt(color.slice(at, at + 2), 16));
}

function mixColors(from, to, share) {
	const target = channelsOf(to);
	return `rgb(${channelsOf(from).map((value, i) => Math.round(value + (target[i] - value) * share))})`;
}

const theme = {
	ranks: rankByTime(),
	isDark: false,

	set(isDark) {
		this.isDark = isDark;
		document.documentElement.dataset.theme = isDark ? "dark" : "light";
		const style = getComputedStyle(document.documentElement);
		for (const key of ["page", "panel", "line", "text", "faint", "accent", "accent-wash", "warning",
			"label", "idle", "faster", "slower", "sans"])
			this[key] = style.getPropertyValue(`--${key}`).trim();
		this.calls = style.getPropertyValue("--calls").trim().split(" ");

		// As ImageData holds them, less the alpha.
		const pack = color => channelsOf(color).reduce((pixel, value, i) => pixel | value << 8 * i, 0);
		const packed = new Map([...this.calls, this.idle].map(color => [color, pack(color)]));
		this.pixels = Uint32Array.from(names, (_, name) => packed.get(this.colorOf(name)));
	},

	colorOf(name) {
		const isCall = name < functionCount && !data.functions.offCpu[name];
		return isCall ? this.calls[this.ranks[name] % this.calls.length] : this.idle;
	},

	colorOfChange(before, after) {
		const share = (after - before) / (Math.max(before, after) || 1);
		return mixColors(this.idle, share > 0 ? this.slower : this.faster, Math.min(1.5 * Math.abs(share), 1));
	},

	font(size, weight = 400) {
		return `${weight} ${size}px ${this.sans}`;
	},
};

