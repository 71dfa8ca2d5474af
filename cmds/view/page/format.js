// Numbers as text, and small numeric helpers. Times are in nanoseconds.

const TIME_UNITS = [["s", 1e9], ["ms", 1e6], ["µs", 1e3], ["ns", 1]];

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const unitOf = ns => TIME_UNITS.find(([, size]) => ns >= size * 0.9995) ?? TIME_UNITS.at(-1);
const formatCount = count => count.toLocaleString("en-US");
const formatShare = share => `${(100 * share).toFixed(share < 0.0995 ? 2 : 1)}%`;
const plural = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
const signed = (change, format) => (change > 0 ? "+" : change < 0 ? "−" : "") + format(Math.abs(change));

function formatDuration(ns) {
	const [unit, size] = unitOf(ns);
	const value = ns / size;
	return `${value.toFixed(size === 1 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2)} ${unit}`;
}

// With the digits that tell apart times `step` apart, in the unit that suits `magnitude`.
function formatTime(ns, step = 1, magnitude = ns) {
	const [unit, size] = unitOf(magnitude);
	return `${(ns / size).toFixed(clamp(Math.ceil(Math.log10(size / step) - 1e-9), 0, 9))} ${unit}`;
}

function formatChange(before, after, format) {
	const share = before ? ` (${signed((after - before) / before, formatShare)})` : "";
	return before === after ? "no change" : signed(after - before, format) + share;
}

// The smallest of 1, 2, 5, 10, 20... that is at least `value`.
function roundStep(value) {
	const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
	return power * [1, 2, 5, 10].find(factor => power * factor >= value);
}

// The first index from `low` whose value is over `limit`; `high` if there is none.
function firstAbove(sorted, limit, low, high) {
	while (low < high) {
		const middle = (low + high) >>> 1;
		if (sorted[middle] > limit)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

