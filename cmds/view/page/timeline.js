// The timeline view: what is in view, and the pointer and keys that change it.

const MIN_SPAN = 20;
const GLIDE_MS = 220;
const CLICK_SLACK = 4; // pixels

class Timeline {
	constructor(panel) {
		this.surface = new Surface(panel.querySelector(".surface"), context => this.paint(context));
		this.overview = byId("overview");
		this.extent = tracks.extent();
		[this.from, this.to] = this.goal = this.extent;
		this.glide = null;
		this.slice = this.event = -1;
		this.miniature = null;
		this.describeDetail();
		this.listenToSurface(this.surface.node);
		this.listenToOverview(this.overview);
	}

	get span() { return this.to - this.from; }
	timeAt(x) { return this.from + x / this.surface.width * this.span; }

	open() {
		this.layOut();
		this.surface.node.focus();
	}

	refresh() {
		this.miniature = null;
		this.surface.invalidate();
	}

	layOut() {
		this.surface.setContentHeight(threads.reduce((top, thread) => {
			thread.top = top;
			return rowTop(thread, shownDepth(thread)) + THREAD_MARGIN;
		}, 0));
		this.surface.invalidate();
	}

	paint(context) {
		this.advanceGlide();
		const { width, height, top } = this.surface;
		const { from, to, slice, event } = this;
		const view = { from, to, slice, event, width, height, top, xOf: time => (time - from) / (to - from) * width };
		if (this.miniature?.width !== Math.round(width * devicePixelRatio))
			this.miniature = renderMiniature(width, this.extent);
		paintTimeline(context, view);
		paintOverview(this.overview, view, this.miniature, this.extent);
		const directory = data.recording.path[0] === "uftrace.data" ? "" : ` -d ${data.recording.quotedPath[0]}`;
		this.command.textContent = `uftrace view${directory} -r ${Math.floor(from)}ns~${Math.ceil(to)}ns`;
	}

	describeDetail() {
		const threshold = data.detail.threshold[0];
		const eventCount = data.eventKinds.count.reduce((sum, count) => sum + count, 0);
		const omissions = [
			threshold > 0 && `calls under ${formatDuration(Math.min(threshold, this.extent[1]))} are merged, ` +
				"except each function's slowest",
			eventCount > data.events.time.length &&
				`${formatCount(data.events.time.length)} of ${plural(eventCount, "event")} are shown`,
		].filter(Boolean);
		this.command = element("code");
		const text = omissions.length ? `Reduced: ${omissions.join("; ")}. Totals are exact. To get a range in full, zoom in and run`
			: slices.name.length ? "Every call is shown." : "There are no calls to show.";
		fill(byId("detail"), {}, [text, omissions.length > 0 && this.command]);
	}

	bounded(from, to) {
		const [first, last] = this.extent;
		const span = Math.min(Math.max(to - from, MIN_SPAN), last - first);
		const start = clamp((from + to - span) / 2, first, last - span);
		return [start, start + span];
	}

	show(from, to) {
		this.glide = null;
		[this.from, this.to] = this.goal = this.bounded(from, to);
		this.surface.invalidate();
	}

	glideTo(from, to) {
		const origin = [this.from, this.to];
		this.show(from, to);
		if (!matchMedia("(prefers-reduced-motion: reduce)").matches) {
			this.glide = { origin, began: performance.now() };
			[this.from, this.to] = origin;
		}
	}

	// The span changes by equal factors, which the eye takes for a steady zoom.
	advanceGlide() {
		if (!this.glide)
			return;
		const { origin, began } = this.glide;
		const progress = 1 - (1 - Math.min((performance.now() - began) / GLIDE_MS, 1)) ** 2;
		if (progress === 1)
			return this.show(...this.goal);
		const [before, after] = [origin, this.goal].map(([from, to]) => to - from);
		const span = before * (after / before) ** progress;
		const share = Math.abs(after / before - 1) < 1e-3 ? progress : (span - before) / (after - before);
		this.from = origin[0] + (this.goal[0] - origin[0]) * share;
		this.to = this.from + span;
		this.surface.invalidate();
	}

	zoomed([from, to], factor, pivot) {
		const limited = Math.max(factor, MIN_SPAN / (to - from));
		return [from, to].map(time => pivot + (time - pivot) * limited);
	}

	zoomByKey(factor) {
		const [from, to] = this.goal;
		const selected = this.slice < 0 ? -1 : tracks.middleOf(this.slice);
		this.glideTo(...this.zoomed(this.goal, factor, selected >= from && selected <= to ? selected : (from + to) / 2));
	}

	panBy(share) {
		const [from, to] = this.goal;
		this.glideTo(from + share * (to - from), to + share * (to - from));
	}

	zoomTo(slice, margin = 0.08) {
		const room = tracks.durationOf(slice) * margin;
		this.glideTo(slices.start[slice] - room, slices.end[slice] + room);
	}

	centerOn(time) {
		const half = (this.goal[1] - this.goal[0]) / 2;
		this.glideTo(time - half, time + half);
	}

	select(slice, event = -1) {
		this.slice = slice;
		this.event = event;
		this.surface.invalidate();
		if (slice >= 0)
			inspector.showSlice(slice);
		else if (event >= 0)
			inspector.showEvent(event);
		else
			inspector.showRecording();
	}

	clearSelection() {
		this.select(-1);
	}

	// Selects a slice and brings it into view.
	visit(slice) {
		if (slice < 0)
			return;
		const { thread, depth } = tracks.placeOf(slice);
		thread.isFolded &&= !depth;
		this.layOut();
		this.surface.reveal(rowTop(thread, depth));
		this.select(slice);
		if (slices.end[slice] < this.goal[0] || slices.start[slice] > this.goal[1])
			this.centerOn(tracks.middleOf(slice));
	}

	jumpTo(slice) {
		this.visit(slice);
		if (slice >= 0)
			this.zoomTo(slice, 0.25);
	}

	nextMatch(direction) {
		this.jumpTo(tracks.nextMatch(this.slice, direction > 0 ? this.from : this.to, direction));
	}

	get currentThread() {
		if (this.slice >= 0)
			return tracks.placeOf(this.slice).thread;
		return this.event >= 0 ? threads[data.events.thread[this.event]] : threads[0];
	}

	visitThread(step) {
		const index = threads.indexOf(this.currentThread) + step;
		const onward = step < 0 ? threads.slice(0, index + 1).reverse() : threads.slice(Math.max(index, 0));
		const thread = onward.find(each => each.depth);
		if (thread)
			this.visit(tracks.nearest(thread.firstRow, (this.from + this.to) / 2));
	}

	visitNeighbour(step) {
		const [first, end] = tracks.slicesOf(tracks.placeOf(this.slice).row);
		this.visit(clamp(this.slice + step, first, end - 1));
	}

	visitEvent(step) {
		const thread = this.currentThread?.events.length ? this.currentThread : threads.find(each => each.events.length);
		if (!thread)
			return;
		const { events, eventTimes } = thread;
		const index = this.event >= 0 ? events.indexOf(this.event) + step
			: firstAbove(eventTimes, this.from - 1, 0, events.length) - (step < 0);
		const event = events[clamp(index, 0, events.length - 1)];
		this.select(-1, event);
		this.surface.reveal(thread.top);
		this.centerOn(data.events.time[event]);
	}

	fold(thread) {
		if (thread)
			thread.isFolded = !thread.isFolded;
		this.layOut();
	}

	get keys() {
		const withSelection = action => () => this.slice < 0 ? this.visitThread(0) : action(this.slice);
		return {
			"w": () => this.zoomByKey(0.5), "+": () => this.zoomByKey(0.5), "=": () => this.zoomByKey(0.5),
			"s": () => this.zoomByKey(2), "-": () => this.zoomByKey(2),
			"a": () => this.panBy(-0.25), "d": () => this.panBy(0.25),
			"0": () => this.glideTo(...this.extent),
			"[": () => this.visitThread(-1), "]": () => this.visitThread(1),
			",": () => this.visitEvent(-1), ".": () => this.visitEvent(1),
			"c": () => this.fold(this.currentThread),
			ArrowLeft: withSelection(() => this.visitNeighbour(-1)),
			ArrowRight: withSelection(() => this.visitNeighbour(1)),
			ArrowUp: withSelection(slice => this.visit(tracks.callerOf(slice))),
			ArrowDown: withSelection(slice => this.visit(tracks.longestCalleeOf(slice))),
			Enter: withSelection(slice => this.zoomTo(slice)),
		};
	}

	// What is under the pointer: a slice, an event, or a thread's heading.
	hit(pointerEvent) {
		const { x, y } = this.surface.pointOf(pointerEvent);
		const thread = threads.findLast(each => each.top <= y);
		const depth = thread ? Math.floor((y - rowTop(thread, 0)) / ROW_HEIGHT) : 0;
		const time = this.timeAt(x), reach = this.timeAt(x + CLICK_SLACK) - time;
		if (!thread || depth >= shownDepth(thread))
			return { slice: -1, event: -1 };
		if (depth >= 0)
			return { slice: tracks.nearest(thread.firstRow + depth, time, reach / 2), event: -1 };
		const index = firstAbove(thread.eventTimes, time - reach, 0, thread.events.length);
		const isNear = thread.eventTimes[index] <= time + reach && y > rowTop(thread, 0) - 13;
		return { slice: -1, event: isNear ? thread.events[index] : -1, heading: !isNear && thread };
	}

	hover(pointerEvent) {
		const { slice, event, heading } = this.hit(pointerEvent);
		this.surface.node.style.cursor = slice >= 0 || event >= 0 || heading ? "pointer" : "";
		if (slice >= 0)
			tooltip.show(pointerEvent, [tracks.titleOf(slice), tracks.valuesOf(slice),
				`${formatDuration(tracks.durationOf(slice))} at ${formatTime(slices.start[slice])}`,
				tracks.omissionOf(slice)]);
		else if (event >= 0)
			tooltip.show(pointerEvent, [data.eventKinds.name[data.events.kind[event]], data.events.text[event],
				`at ${formatTime(data.events.time[event])}`]);
		else
			tooltip.hide();
	}

	onWheel(event, pivot) {
		event.preventDefault();
		tooltip.hide();
		const [dx, dy] = [event.deltaX, event.deltaY].map(delta => delta * (event.deltaMode ? ROW_HEIGHT : 1));
		const shift = dx / this.surface.width * this.span;
		if (event.shiftKey)
			this.surface.node.scrollTop += dx + dy;
		else if (Math.abs(dx) > Math.abs(dy))
			this.show(this.from + shift, this.to + shift);
		else // a pinch comes as small steps with ctrlKey
			this.show(...this.zoomed([this.from, this.to],
				Math.exp(clamp(dy * (event.ctrlKey ? 0.01 : 0.003), -0.5, 0.5)), pivot));
	}

	listenToSurface(node) {
		const { canvas } = this.surface;
		let drag = null;
		canvas.onpointerdown = event => {
			drag = { x: event.clientX, y: event.clientY, from: this.from, top: node.scrollTop, hasMoved: false };
			canvas.setPointerCapture(event.pointerId);
		};
		canvas.onpointermove = event => {
			if (!drag || !event.buttons)
				return this.hover(event);
			const dx = drag.x - event.clientX, dy = drag.y - event.clientY;
			if (!(drag.hasMoved ||= Math.hypot(dx, dy) > CLICK_SLACK))
				return;
			const from = drag.from + dx / this.surface.width * this.span;
			tooltip.hide();
			this.show(from, from + this.span);
			node.scrollTop = drag.top + dy;
		};
		canvas.onclick = pointerEvent => {
			const { slice, event, heading } = this.hit(pointerEvent);
			if (!drag?.hasMoved)
				heading ? this.fold(heading) : this.select(slice, event);
		};
		canvas.ondblclick = () => this.slice >= 0 && this.zoomTo(this.slice);
		canvas.addEventListener("wheel", event => this.onWheel(event, this.timeAt(event.offsetX)), { passive: false });
	}

	// Dragging over the miniature or the ruler chooses a range; a click moves there.
	listenToOverview(canvas) {
		let drag = null;
		const timeOf = ({ offsetX }) => drag.range[0] + offsetX / this.surface.width * (drag.range[1] - drag.range[0]);
		const rangeOf = event => [timeOf(drag.down), timeOf(event)].sort((a, b) => a - b);
		const hasMoved = event => Math.abs(event.offsetX - drag.down.offsetX) > CLICK_SLACK;
		canvas.onpointerdown = ({ offsetX, offsetY, pointerId }) => {
			drag = { down: { offsetX }, range: offsetY < OVERVIEW_HEIGHT ? this.extent : [this.from, this.to] };
			canvas.setPointerCapture(pointerId);
		};
		canvas.onpointermove = event => drag && hasMoved(event) && this.show(...rangeOf(event));
		canvas.onpointerup = event => {
			if (drag && !hasMoved(event))
				this.centerOn(timeOf(event));
			drag = null;
		};
		canvas.addEventListener("wheel", event => this.onWheel(event, (this.from + this.to) / 2), { passive: false });
	}
}

