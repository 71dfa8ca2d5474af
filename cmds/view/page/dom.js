// Builds elements. Strings only ever become text nodes, so nothing from a trace is parsed as HTML.

const byId = id => document.getElementById(id);

function fill(node, attributes, children) {
	for (const [key, value] of Object.entries(attributes)) {
		if (key.startsWith("on"))
			node[key] = value;
		else
			node.setAttribute(key, value);
	}
	node.append(...children.flat().filter(Boolean));
	return node;
}

const element = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const shape = (tag, attributes = {}, ...children) =>
	fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const swatch = name => element("i", { class: "swatch", style: `background: ${theme.colorOf(name)}` });

function definitions(pairs, attributes = {}) {
	return element("dl", attributes, pairs.filter(Boolean).flatMap(
		([term, value]) => [element("dt", {}, term), element("dd", {}, value)]));
}

// Makes a group of buttons act as one choice. Returns the function that chooses.
function choice(group, onChoose) {
	const buttons = [...group.children];
	const choose = chosen => {
		buttons.forEach((button, index) => button.setAttribute("aria-pressed", index === chosen));
		onChoose(chosen);
	};
	buttons.forEach((button, index) => button.onclick = () => choose(index));
	return choose;
}

const tooltip = {
	node: byId("tooltip"),

	show(event, lines) {
		const { node } = this;
		node.replaceChildren(...lines.filter(Boolean).map(line => element("div", {}, line.slice(0, 600))));
		node.hidden = false;
		node.style.left = "0";
		const { offsetWidth: width, offsetHeight: height } = node;
		const fitsBelow = event.clientY + 18 + height < innerHeight;
		node.style.left = `${clamp(event.clientX + 12, 0, innerWidth - width - 8)}px`;
		node.style.top = `${fitsBelow ? event.clientY + 18 : event.clientY - height - 8}px`;
	},

	hide() {
		this.node.hidden = true;
	},
};

