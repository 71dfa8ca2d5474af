// Canvases that are sharp at any pixel ratio, and paint at most once a frame.

const ROW_HEIGHT = 20;
const LABEL_PADDING = 5;
const MIN_LABEL_WIDTH = 30;

// Clears the canvas, and returns its context in CSS pixels.
function prepareCanvas(canvas, width, height) {
	const size = [width, height].map(length => Math.round(length * devicePixelRatio));
	if (canvas.width !== size[0] || canvas.height !== size[1])
		[canvas.width, canvas.height] = size;
	const context = canvas.getContext("2d");
	context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
	context.clearRect(0, 0, width, height);
	context.textRendering = "optimizeSpeed"; // no ligatures: 0x1 is not a product
	context.textBaseline = "middle";
	context.font = theme.font(11.5);
	return context;
}

const characterWidths = new Map(); // in the labels' font

// Draws as much of the text as fits. Returns the width that it took, or Infinity if it was cut.
function paintLabel(context, text, x, y, room) {
	let width = 0, kept = 0, length = 0;
	for (const character of text) {
		if (!characterWidths.has(character))
			characterWidths.set(character, context.measureText(character).width);
		if ((width += characterWidths.get(character)) > room)
			break;
		length += character.length;
		kept = width + 10 <= room ? length : kept;
	}
	const isCut = length < text.length;
	if (!isCut || kept > 1)
		context.fillText(isCut ? `${text.slice(0, kept)}…` : text, x, y + ROW_HEIGHT / 2);
	return isCut ? Infinity : width;
}

// A name, and after it a fainter remark if there is room.
function paintCaption(context, name, remark, left, right, y, opacity) {
	const room = right - left - 2 * LABEL_PADDING;
	context.fillStyle = theme.label;
	context.globalAlpha = opacity;
	const used = paintLabel(context, name, left + LABEL_PADDING, y, room) + 7;
	context.globalAlpha = 0.7 * opacity;
	if (room - used > 48)
		paintLabel(context, remark(), left + LABEL_PADDING + used, y, room - used);
	context.globalAlpha = 1;
}

function paintOutline(context, left, right, y) {
	context.strokeStyle = theme.text;
	context.lineWidth = 2;
	context.strokeRect(left, y, Math.max(right - left - 1, 1), ROW_HEIGHT - 1);
}

// A canvas that fills a scrolling element and shows the part of a taller picture that is in view.
class Surface {
	constructor(node, paint) {
		this.node = node;
		this.paint = paint;
		this.canvas = node.appendChild(element("canvas"));
		this.spacer = node.appendChild(element("div"));
		this.contentHeight = 0;
		this.isPending = false;
		node.onscroll = () => this.invalidate();
		node.onpointerleave = () => tooltip.hide();
		new ResizeObserver(() => this.invalidate()).observe(node);
	}

	get width() { return this.node.clientWidth; }
	get height() { return this.node.clientHeight; }
	get top() { return Math.round(this.node.scrollTop); }

	setContentHeight(height) {
		this.contentHeight = height;
		this.canvas.style.height = `${this.height}px`;
		this.spacer.style.height = `${Math.max(height - this.height, 0)}px`;
	}

	invalidate() {
		if (this.isPending)
			return;
		this.isPending = true;
		requestAnimationFrame(() => {
			this.isPending = false;
			if (!this.width || !this.height)
				return;
			this.setContentHeight(this.contentHeight);
			this.canvas.style.width = `${this.width}px`;
			this.paint(prepareCanvas(this.canvas, this.width, this.height));
		});
	}

	// Scrolls so that the row at `y` is in view, with some rows around it.
	reveal(y) {
		const margin = Math.min(5 * ROW_HEIGHT, this.height / 3);
		this.node.scrollTop = clamp(this.top, y + ROW_HEIGHT + margin - this.height, y - margin);
	}

	pointOf(event) {
		const box = this.node.getBoundingClientRect();
		return { x: event.clientX - box.left, y: event.clientY - box.top + this.top };
	}
}

