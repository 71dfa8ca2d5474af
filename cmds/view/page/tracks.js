// The timeline's data, sorted for drawing. A row is one thread at one depth. A slice is an index into the
// arrays of `slices`, where each row's are consecutive and in time order.

function buildThreads() {
	const threads = data.threads.name.map((name, index) => ({
		name, tid: data.threads.tid[index], pid: data.threads.pid[index],
		depth: 0, firstRow: 0, events: [], eventTimes: [], isFolded: false, top: 0,
	}));
	const { thread, depth } = data.slices;
	for (let i = 0; i < thread.length; i++)
		threads[thread[i]].depth = Math.max(threads[thread[i]].depth, depth[i] + 1);
	threads.reduce((row, each) => (each.firstRow = row) + each.depth, 0);

	const { events } = data;
	for (const event of [...events.time.keys()].sort((a, b) => events.time[a] - events.time[b])) {
		threads[events.thread[event]].events.push(event);
		threads[events.thread[event]].eventTimes.push(events.time[event]);
	}
	return threads;
}

// Returns each slice's new place, and the first place of each row.
function sortIntoRows(threads) {
	const { thread, depth } = data.slices;
	const firstRows = Uint32Array.from(threads, each => each.firstRow);
	const rowStarts = new Uint32Array(threads.reduce((sum, each) => sum + each.depth, 1));
	const places = new Uint32Array(thread.length);
	for (let i = 0; i < places.length; i++)
		places[i] = rowStarts[firstRows[thread[i]] + depth[i] + 1]++;
	for (let row = 1; row < rowStarts.length; row++)
		rowStarts[row] += rowStarts[row - 1];
	for (let i = 0; i < places.length; i++)
		places[i] += rowStarts[firstRows[thread[i]] + depth[i]];
	return { places, rowStarts };
}

function buildSlices(threads) {
	const { places, rowStarts } = sortIntoRows(threads);
	const placed = (values, Type) => {
		const sorted = new Type(values.length);
		for (let i = 0; i < values.length; i++)
			sorted[places[i]] = values[i];
		return sorted;
	};
	const start = placed(data.slices.gap, Float64Array);
	const end = placed(data.slices.duration, Float64Array);
	const busyBefore = new Float64Array(start.length + 1); // the durations of all earlier slices
	for (let row = 0; row + 1 < rowStarts.length; row++) {
		for (let i = rowStarts[row], time = 0; i < rowStarts[row + 1]; i++) {
			busyBefore[i + 1] = busyBefore[i] + end[i];
			time = end[i] += start[i] += time;
		}
	}
	const values = new Int32Array(start.length).fill(-1); // the index into data.values
	data.values.step.reduce((slice, step, index) => (values[places[slice + step]] = index, slice + step), 0);
	const slowest = new Map();
	data.slowest.name.forEach((name, i) => slowest.has(name) || slowest.set(name, places[data.slowest.slice[i]]));
	return {
		rowStarts, start, end, busyBefore, values, slowest,
		name: placed(data.slices.name, Uint32Array),
		merged: placed(data.slices.merged, Float64Array),
		inner: placed(data.slices.inner, Float64Array),
	};
}

const threads = buildThreads();
const slices = buildSlices(threads);
delete data.slices;

const tracks = {
	rowCount: slices.rowStarts.length - 1,
	firstRows: threads.map(thread => thread.firstRow),
	matchesBefore: null, // under a search: how many earlier slices match

	extent() {
		let from = Infinity, to = 0;
		for (const { depth, firstRow, eventTimes } of threads) {
			const [first, end] = depth ? this.slicesOf(firstRow) : [0, 0];
			from = Math.min(from, first < end ? slices.start[first] : from, eventTimes[0] ?? from);
			to = Math.max(to, first < end ? slices.end[end - 1] : to, eventTimes.at(-1) ?? to);
		}
		return from <= to ? [from, Math.max(to, from + 1)] : [0, 1];
	},

	slicesOf: row => [slices.rowStarts[row], slices.rowStarts[row + 1]],
	durationOf: slice => slices.end[slice] - slices.start[slice],
	middleOf: slice => (slices.start[slice] + slices.end[slice]) / 2,

	placeOf(slice) {
		const row = firstAbove(slices.rowStarts, slice, 0, this.rowCount) - 1;
		const thread = threads[firstAbove(this.firstRows, row, 0, threads.length) - 1];
		return { row, thread, depth: row - thread.firstRow };
	},

	// The slice of the row that is nearest to `time`, if it is within `reach`; else -1.
	nearest(row, time, reach = Infinity) {
		const [first, end] = this.slicesOf(row);
		const next = firstAbove(slices.start, time, first, end);
		const before = next > first ? time - slices.end[next - 1] : Infinity;
		const after = next < end ? slices.start[next] - time : Infinity;
		return first === end || Math.min(before, after) > reach ? -1 : before <= after ? next - 1 : next;
	},

	callerOf(slice) {
		const { row, depth } = this.placeOf(slice);
		return depth ? this.nearest(row - 1, this.middleOf(slice)) : -1;
	},

	longestCalleeOf(slice) {
		const { row, thread, depth } = this.placeOf(slice);
		const [first, end] = depth + 1 < thread.depth ? this.slicesOf(row + 1) : [0, 0];
		let longest = -1;
		for (let i = firstAbove(slices.start, slices.start[slice] - 1, first, end);
			i < end && slices.end[i] <= slices.end[slice]; i++) {
			if (longest < 0 || this.durationOf(i) > this.durationOf(longest))
				longest = i;
		}
		return longest;
	},

	countMatches() {
		const { matches } = search;
		const before = this.matchesBefore = matches && new Uint32Array(slices.name.length + 1);
		for (let i = 0; matches && i < slices.name.length; i++)
			before[i + 1] = before[i] + matches[slices.name[i]];
	},

	// The match that starts next after `slice`, or after `time` if that is -1. It wraps around.
	nextMatch(slice, time, direction) {
		const { start, name } = slices;
		const order = (a, b) => direction * (start[a] - start[b] || a - b);
		let next = -1, first = -1;
		for (let i = 0; search.matches && i < name.length; i++) {
			if (!search.matches[name[i]])
				continue;
			const isAfter = slice < 0 ? direction * (start[i] - time) >= 0 : order(i, slice) > 0;
			next = isAfter && (next < 0 || order(i, next) < 0) ? i : next;
			first = first < 0 || order(i, first) < 0 ? i : first;
		}
		return next < 0 ? first : next;
	},

	titleOf(slice) {
		const merged = slices.merged[slice];
		return merged > 1 ? `${formatCount(merged)} short calls` : names[slices.name[slice]];
	},

	// "(arguments) = result", or as much of it as was recorded.
	valuesOf(slice) {
		const index = slices.values[slice];
		const retval = index < 0 ? "" : data.values.retval[index];
		return index < 0 ? "" : (data.values.arguments[index] || "()") + (retval && ` = ${retval}`);
	},

	// What the page leaves out of a slice, or "".
	omissionOf(slice) {
		const inner = slices.inner[slice] ? `${plural(slices.inner[slice], "call")} inside left out` : "";
		const longest = slices.merged[slice] > 1 ? `the longest is ${names[slices.name[slice]]}` : "";
		return [longest, inner].filter(Boolean).join("; ");
	},
};

