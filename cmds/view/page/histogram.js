// Draws how the durations of a function's calls are distributed. Both axes are logarithmic, so that one
// slow call among millions still shows.

const histogramOffsets = new Uint32Array(functionCount + 1);
data.histograms.length.forEach((length, name) => histogramOffsets[name + 1] = histogramOffsets[name] + length);

function binsOf(name) {
	const { first, counts, binStart } = data.histograms;
	return Array.from(counts.subarray(histogramOffsets[name], histogramOffsets[name + 1]), (count, i) =>
		({ count, from: binStart[first[name] + i], to: binStart[first[name] + i + 1] })).filter(bin => bin.count);
}

// Returns x for a duration.
function logAxis(from, to, width) {
	const log = ns => Math.log(Math.max(ns, 4));
	return ns => (log(ns) - log(from)) / (log(Math.max(to, 16)) - log(from)) * width;
}

function histogramBars(bins, xOf, height, gap) {
	const most = Math.max(...bins.map(bin => bin.count));
	return bins.map(({ count, from, to }) => {
		const size = Math.max(height * Math.log1p(count) / Math.log1p(most), 1.5);
		return { x: xOf(from), y: height - size, width: Math.max(xOf(to) - xOf(from) - gap, 1), height: size };
	});
}

// On one axis for all functions, so that rows can be compared.
function sparkline(name) {
	const xOf = logAxis(0, data.histograms.binStart.at(-1), 120);
	const path = histogramBars(binsOf(name), xOf, 18, 0)
		.map(({ x, y, width }) => `M${x} 18V${y}h${width}V18z`).join("");
	return shape("svg", { viewBox: "0 0 120 18", preserveAspectRatio: "none", "aria-hidden": true },
		shape("path", { d: path }));
}

// `marked` is the duration of one call to point out, or undefined.
function histogramChart(name, marked) {
	const width = 288, height = 64, bins = binsOf(name);
	const from = bins[0].from / 1.5, to = bins.at(-1).to * 1.5;
	const xOf = logAxis(from, to, width);
	const factors = to / from > 300 ? [1] : [1, 2, 5];
	const ticks = [];
	for (let power = 10; power < to; power *= to / from > 1e7 ? 100 : 10)
		ticks.push(...factors.map(factor => factor * power).filter(ns => xOf(ns) > 10 && xOf(ns) < width - 10));
	const vertical = (ns, style) => shape("line", { x1: xOf(ns), x2: xOf(ns), y1: 0, y2: height + 3, class: style });
	const bars = histogramBars(bins, xOf, height, 1).map((bar, i) => shape("rect", bar, shape("title", {},
		`${formatDuration(bins[i].from)} to ${formatDuration(bins[i].to)}: ${plural(bins[i].count, "call")}`)));
	return shape("svg", { class: "histogram", viewBox: `0 0 ${width} ${height + 16}`, role: "img",
		"aria-label": "Histogram of durations" },
		ticks.flatMap(ns => [vertical(ns, ""), shape("text", { x: xOf(ns), y: height + 14 }, formatTime(ns, ns))]),
		shape("line", { x1: 0, x2: width, y1: height, y2: height }), bars,
		marked !== undefined && vertical(clamp(marked, from, to), "marker"));
}

