// The flame graph view. It hangs from the top, as the timeline does.

const FLAME_MARGIN = 12;
const MIN_FRAME_WIDTH = 0.6;
const MAX_SEARCHED_FRAMES = 50000;

class Flame {
	constructor(panel) {
		this.surface = new Surface(panel.querySelector(".surface"), context => this.paint(context));
		this.roots = data.tree.name.length ? [new CalleeFrame(0, null), CallerFrame.root()] : [];
		this.depth = data.tree.depth.reduce((most, depth) => Math.max(most, depth), 0);
		this.root = this.focus = this.selected = null;
		this.boxes = []; // as last painted
		this.side = 0;
		this.chooseDirection = choice(byId("flame-direction"), index => {
			this.root = this.focus = this.roots[index];
			this.selected = null;
			this.refresh();
		});
		const chooseSide = choice(byId("flame-side"), index => {
			this.side = index;
			this.focus = this.focus?.weight[index] ? this.focus : this.root;
			this.refresh();
		});
		byId("flame-side").hidden = byId("flame-legend").hidden = !isDiff;
		this.chooseDirection(0);
		chooseSide(treeSides.length - 1);
		this.listen(this.surface.canvas);
	}

	open() {
		this.surface.setContentHeight((this.depth + 2) * ROW_HEIGHT);
		this.surface.node.focus();
		this.surface.invalidate();
	}

	refresh() {
		const threshold = data.detail.treeThreshold[0];
		byId("flame-note").textContent = [
			search.matches && `${formatShare(matchedShare(this.side))} of the time is in or below a match.`,
			threshold > 0 && `Paths under ${formatDuration(threshold)} are merged.`,
		].filter(Boolean).join(" ");
		this.surface.invalidate();
	}

	layOut() {
		const { width, height, top } = this.surface;
		const whole = { left: FLAME_MARGIN, right: width - FLAME_MARGIN };
		const scale = (whole.right - whole.left) / this.focus.weight[this.side];
		const boxes = [{ frame: this.focus, ...whole }];
		// The loop also visits the boxes that it adds.
		for (const { frame, left } of boxes) {
			let x = left;
			for (const child of (frame.depth + 1) * ROW_HEIGHT < top + height ? frame.children : []) {
				const size = child.weight[this.side] * scale;
				if (size >= MIN_FRAME_WIDTH)
					boxes.push({ frame: child, left: x, right: x + size });
				x += size;
			}
		}
		for (let frame = this.focus.parent; frame; frame = frame.parent)
			boxes.push({ frame, ...whole });
		return boxes.filter(({ frame }) => (frame.depth + 1) * ROW_HEIGHT > top);
	}

	shareOf(frame) {
		return formatShare(frame.weight[this.side] / (this.root.weight[this.side] || 1));
	}

	paint(context) {
		this.boxes = this.root ? this.layOut() : [];
		const topOf = frame => frame.depth * ROW_HEIGHT - this.surface.top + 1;
		for (const { frame, left, right } of this.boxes) {
			const opacity = !search.passes(frame.name) ? DIMMED : frame.depth < this.focus.depth ? 0.45 : 1;
			const remark = () => isDiff ? formatChange(...frame.time, formatDuration) : this.shareOf(frame);
			context.globalAlpha = opacity;
			context.fillStyle = isDiff ? theme.colorOfChange(...frame.time) : theme.colorOf(frame.name);
			context.fillRect(Math.round(left), topOf(frame), Math.max(Math.round(right) - Math.round(left) - 1, 0.6),
				ROW_HEIGHT - 1);
			context.globalAlpha = 1;
			if (right - left >= MIN_LABEL_WIDTH)
				paintCaption(context, names[frame.name], remark, left, right, topOf(frame), Math.min(opacity + 0.3, 1));
		}
		const box = this.boxes.find(({ frame }) => frame === this.selected);
		if (box)
			paintOutline(context, box.left, box.right, topOf(box.frame));
	}

	select(frame) {
		if (!frame)
			return;
		this.selected = frame;
		let above = frame;
		while (above && above !== this.focus)
			above = above.parent;
		if (!above)
			this.focus = frame;
		this.surface.reveal(frame.depth * ROW_HEIGHT);
		this.surface.invalidate();
		inspector.showFrame(frame, this.shareOf(frame));
	}

	zoomTo(frame) {
		this.focus = frame ?? this.focus;
		this.select(frame);
	}

	clearSelection() {
		this.selected = null;
		this.surface.invalidate();
	}

	shownChildren(frame) {
		return frame.children.filter(child => child.weight[this.side] > 0);
	}

	selectSibling(frame, step) {
		const siblings = frame.parent ? this.shownChildren(frame.parent) : [];
		this.select(siblings[siblings.indexOf(frame) + step]);
	}

	// Goes through the outermost matches, widest first.
	nextMatch(direction) {
		const frames = this.root && search.matches ? [this.root] : [], matches = [];
		for (const frame of frames) {
			if (search.passes(frame.name))
				matches.push(frame);
			else if (frames.length < MAX_SEARCHED_FRAMES)
				this.shownChildren(frame).forEach(child => frames.push(child));
		}
		matches.sort((a, b) => b.weight[this.side] - a.weight[this.side]);
		const index = matches.indexOf(this.selected);
		this.zoomTo(matches.at(index < 0 ? 0 : (index + direction) % matches.length));
	}

	get keys() {
		const withSelection = action => () => this.selected ? action(this.selected) : this.select(this.focus);
		return {
			"i": () => this.chooseDirection(Number(this.root === this.roots[0])),
			"0": () => this.zoomTo(this.root),
			ArrowLeft: withSelection(frame => this.selectSibling(frame, -1)),
			ArrowRight: withSelection(frame => this.selectSibling(frame, 1)),
			ArrowUp: withSelection(frame => this.select(frame.parent)),
			ArrowDown: withSelection(frame => this.select(this.shownChildren(frame)[0])),
			Enter: withSelection(frame => this.zoomTo(frame)),
		};
	}

	hit(event) {
		const { x, y } = this.surface.pointOf(event);
		const depth = Math.floor(y / ROW_HEIGHT);
		return this.boxes.find(({ frame, left, right }) => frame.depth === depth && x >= left && x < right)?.frame;
	}

	listen(canvas) {
		canvas.onclick = event => this.zoomTo(this.hit(event));
		canvas.onpointermove = event => {
			const frame = this.hit(event);
			canvas.style.cursor = frame ? "pointer" : "";
			if (!frame)
				return tooltip.hide();
			const [time, calls] = [frame.time[this.side], frame.calls[this.side]];
			tooltip.show(event, [names[frame.name],
				`${formatDuration(time)} · ${this.shareOf(frame)} · ${plural(calls, "call")}`,
				isDiff && formatChange(...frame.time, formatDuration)]);
		};
	}
}

