// Paints the timeline. Each row is first worked out as a line of pixels, which costs a search for each
// pixel and not a step for each slice, so a frame takes the same time at every zoom.

const THREAD_HEADING = 28;
const THREAD_MARGIN = 8;
const OVERVIEW_HEIGHT = 44;
const WIDE_SLICE = 3; // pixels; narrower slices are blended
const DIMMED = 0.16;

const withAlpha = (pixel, alpha) => pixel | Math.round(255 * alpha) << 24;
const opacityOf = slice => !search.passes(slices.name[slice]) ? DIMMED : slices.merged[slice] > 1 ? 0.4 : 1;

// One pixel for several slices: the colour of the one in its middle, as solid as they are dense.
function blendSlices(first, end, from, to, faintest) {
	const { matchesBefore } = tracks;
	if (matchesBefore && matchesBefore[end] > matchesBefore[first]) {
		const match = firstAbove(matchesBefore, matchesBefore[first], first, end) - 1;
		return withAlpha(theme.pixels[slices.name[match]], 1);
	}
	const middle = firstAbove(slices.end, (from + to) / 2, first, end - 1);
	const density = Math.min((slices.busyBefore[end] - slices.busyBefore[first]) / (to - from), 1);
	const alpha = faintest + (1 - faintest) * density;
	return withAlpha(theme.pixels[slices.name[middle]], alpha * (matchesBefore ? DIMMED : 1));
}

// Returns the slices that are wide enough for a caption.
function renderRow(pixels, row, from, to) {
	const { start, end } = slices;
	const scale = pixels.length / (to - from);
	const [first, last] = tracks.slicesOf(row);
	const isWide = slice => (end[slice] - start[slice]) * scale >= WIDE_SLICE;
	const faintest = first < last && tracks.placeOf(first).depth ? 0.2 : 1; // a brief thread still shows
	const captioned = [];
	for (let i = firstAbove(end, from - 1, first, last); i < last && start[i] <= to;) {
		const left = clamp(Math.floor((start[i] - from) * scale), 0, pixels.length - 1);
		if (isWide(i)) {
			const right = clamp(Math.floor((end[i] - from) * scale) - 1, left, pixels.length);
			pixels.fill(withAlpha(theme.pixels[slices.name[i]], opacityOf(i)), left, right);
			if (right - left >= MIN_LABEL_WIDTH * devicePixelRatio) {
				captioned.push(i);
				pixels[left - 1] = 0; // sets it off from a blend
			}
			i++;
			continue;
		}
		const pixelEnd = from + (left + 1) / scale;
		let next = firstAbove(start, pixelEnd, i + 1, last);
		next -= isWide(next - 1);
		const right = Math.max(Math.floor((end[next - 1] - from) * scale), left + 1);
		pixels.fill(blendSlices(i, next, pixelEnd - 1 / scale, pixelEnd, faintest), left, right);
		i = next;
	}
	return captioned;
}

const lineCanvas = element("canvas");

// Renders the rows as the lines of lineCanvas, and returns the slices to caption in each.
function renderRows(rows, width, from, to) {
	const image = new ImageData(Math.round(width * devicePixelRatio), Math.max(rows.length, 1));
	const pixels = new Uint32Array(image.data.buffer);
	const captioned = rows.map((row, line) =>
		renderRow(pixels.subarray(line * image.width, (line + 1) * image.width), row, from, to));
	if (lineCanvas.width !== image.width || lineCanvas.height !== image.height)
		[lineCanvas.width, lineCanvas.height] = [image.width, image.height];
	lineCanvas.getContext("2d").putImageData(image, 0, 0);
	return captioned;
}

function paintHatching(context, left, right, y) {
	context.strokeStyle = theme.page;
	context.lineWidth = 1;
	context.globalAlpha = 0.45;
	context.beginPath();
	for (let x = left; x + ROW_HEIGHT / 2 < right; x += 6) {
		context.moveTo(x, y + ROW_HEIGHT - 1);
		context.lineTo(x + ROW_HEIGHT / 2, y);
	}
	context.stroke();
	context.globalAlpha = 1;
}

function paintSliceCaption(context, view, slice, y) {
	const [left, right] = [slices.start[slice], slices.end[slice]].map(time => clamp(view.xOf(time), 0, view.width));
	if (data.functions.offCpu[slices.name[slice]])
		paintHatching(context, left, right, y);
	paintCaption(context, tracks.titleOf(slice) + tracks.valuesOf(slice),
		() => formatDuration(tracks.durationOf(slice)), left, right, y, Math.min(0.3 + opacityOf(slice), 1));
}

function paintEvents(context, view, { events, eventTimes }, y) {
	const diamond = (x, size, color) => {
		context.fillStyle = color;
		context.beginPath();
		[[-size, 0], [0, -size], [size, 0], [0, size]].forEach(([dx, dy]) => context.lineTo(x + dx, y + dy));
		context.fill();
	};
	const step = 3 * (view.to - view.from) / view.width;
	for (let i = firstAbove(eventTimes, view.from - 1, 0, events.length); eventTimes[i] <= view.to;
		i = firstAbove(eventTimes, eventTimes[i] + step, i, events.length))
		diamond(view.xOf(eventTimes[i]), 4, theme.warning);
	const selected = view.event < 0 ? -1 : data.events.time[view.event];
	if (selected >= 0 && threads[data.events.thread[view.event]].events === events)
		diamond(view.xOf(selected), 6, theme.text);
}

function paintThreadHeading(context, view, thread, y) {
	context.fillStyle = theme.line;
	context.fillRect(0, y - 1, view.width, 1);
	paintEvents(context, view, thread, y + THREAD_HEADING - 6);
	const title = `${thread.isFolded ? "▸" : "▾"}  ${thread.name || "thread"}`;
	context.font = theme.font(12, 600);
	context.fillStyle = theme.text;
	context.fillText(title, 8, y + 12);
	const x = 16 + context.measureText(title).width;
	context.font = theme.font(11.5);
	context.fillStyle = theme.faint;
	context.fillText(thread.tid === thread.pid ? thread.tid : `${thread.tid} of ${thread.pid}`, x, y + 12);
}

function* ticksOf(view) {
	const step = roundStep(130 * (view.to - view.from) / view.width);
	for (let count = Math.ceil(view.from / step); count * step <= view.to; count++)
		yield { x: Math.round(view.xOf(count * step)), label: formatTime(count * step, step, view.to) };
}

const rowTop = (thread, depth) => thread.top + THREAD_HEADING + depth * ROW_HEIGHT;
const shownDepth = thread => thread.isFolded ? Math.min(thread.depth, 1) : thread.depth;

// `view`: from, to, width, height, top, xOf(), and the selected slice and event.
function paintTimeline(context, view) {
	context.fillStyle = theme.panel;
	for (const { x } of ticksOf(view))
		context.fillRect(x, 0, 1, view.height);

	const rows = [], tops = [];
	for (const thread of threads) {
		const y = rowTop(thread, 0) - view.top;
		if (y > 0 && y - THREAD_HEADING < view.height)
			paintThreadHeading(context, view, thread, y - THREAD_HEADING);
		const end = Math.min(shownDepth(thread), (view.height - y) / ROW_HEIGHT);
		for (let depth = Math.max(Math.floor(-y / ROW_HEIGHT), 0); depth < end; depth++) {
			rows.push(thread.firstRow + depth);
			tops.push(y + depth * ROW_HEIGHT);
		}
	}
	context.imageSmoothingEnabled = false;
	renderRows(rows, view.width, view.from, view.to).forEach((captioned, line) => {
		context.drawImage(lineCanvas, 0, line, lineCanvas.width, 1, 0, tops[line], view.width, ROW_HEIGHT - 1);
		captioned.forEach(slice => paintSliceCaption(context, view, slice, tops[line]));
	});

	const line = view.slice < 0 ? -1 : rows.indexOf(tracks.placeOf(view.slice).row);
	const edge = time => clamp(view.xOf(time), -5, view.width + 5);
	if (line >= 0)
		paintOutline(context, edge(slices.start[view.slice]), edge(slices.end[view.slice]), tops[line]);
}

// The whole timeline, shrunk: the rows that would be seen at all, or an even sample of those.
function renderMiniature(width, [from, to]) {
	const busyTime = row => tracks.slicesOf(row).map(slice => slices.busyBefore[slice]).reduce((a, b) => b - a);
	const rows = [...Array(tracks.rowCount).keys()].filter(row => busyTime(row) >= (to - from) / width);
	const count = Math.min(rows.length, OVERVIEW_HEIGHT);
	renderRows(Array.from({ length: count }, (_, i) => rows[Math.floor(i * rows.length / count)]), width, from, to);
	const miniature = element("canvas");
	prepareCanvas(miniature, width, OVERVIEW_HEIGHT)
		.drawImage(lineCanvas, 0, 3, width, Math.min(5 * count, OVERVIEW_HEIGHT - 6));
	return miniature;
}

// The miniature with the part that is in view, and the ruler below it.
function paintOverview(canvas, view, miniature, [from, to]) {
	const { clientWidth: width, clientHeight: height } = canvas;
	const context = prepareCanvas(canvas, width, height);
	const [left, right] = [view.from, view.to].map(time => (time - from) / (to - from) * view.width);
	context.drawImage(miniature, 0, 0, view.width, OVERVIEW_HEIGHT);
	context.fillStyle = theme.page;
	context.globalAlpha = 0.6;
	context.fillRect(0, 0, left, OVERVIEW_HEIGHT);
	context.fillRect(right, 0, width - right, OVERVIEW_HEIGHT);
	context.globalAlpha = 1;
	context.strokeStyle = theme.accent;
	context.lineWidth = 2;
	if (right - left < view.width - 1)
		context.strokeRect(left, 1, right - left, OVERVIEW_HEIGHT - 2);

	context.fillStyle = theme.line;
	context.fillRect(0, OVERVIEW_HEIGHT, width, 1);
	context.fillRect(0, height - 1, width, 1);
	for (const { x, label } of ticksOf(view)) {
		context.fillStyle = theme.line;
		context.fillRect(x, OVERVIEW_HEIGHT, 1, height);
		context.fillStyle = theme.faint;
		context.fillText(label, x + 5, OVERVIEW_HEIGHT + 12);
	}
}

