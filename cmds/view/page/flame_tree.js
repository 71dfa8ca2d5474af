// The flame graph's frames, made from data.tree as they are first needed. A frame has a name, a parent, a
// depth, and for each recording its calls, time, self time and weight, which is its width.

// Each level of the inverted graph can cost a step for every node, so deep recursion is cut short there.
const MAX_CALLER_DEPTH = 128;

const treeSides = isDiff ? [data.tree, data.otherTree] : [data.tree];

// The nodes come depth first. Returns each one's parent, and the node that follows its descendants.
function linkTree() {
	const { depth } = data.tree;
	const parents = new Int32Array(depth.length), ends = new Uint32Array(depth.length), path = [];
	for (let node = 0; node < depth.length; node++) {
		parents[node] = depth[node] ? path[depth[node] - 1] : -1;
		path[depth[node]] = node;
		ends[node] = node + 1;
	}
	for (let node = depth.length - 1; node > 0; node--)
		ends[parents[node]] = Math.max(ends[parents[node]], ends[node]);
	return { parents, ends };
}

const treeLinks = linkTree();

// A fiber's calls go on while it is set aside, so callees can add up to more than their caller.
const treeWeights = treeSides.map(({ total }) => {
	const weights = new Float64Array(total.length);
	for (let node = total.length - 1; node >= 0; node--) {
		weights[node] = Math.max(weights[node], total[node]);
		if (node)
			weights[treeLinks.parents[node]] += weights[node];
	}
	return weights;
});

class Frame {
	constructor(name, parent) {
		this.name = name;
		this.parent = parent;
		this.depth = parent ? parent.depth + 1 : 0;
		this.loaded = null;
	}

	get children() {
		const size = frame => Math.max(...frame.weight);
		return this.loaded ??= this.load().sort((a, b) => size(b) - size(a));
	}
}

// A call path, with its callees below it.
class CalleeFrame extends Frame {
	constructor(node, parent) {
		super(data.tree.name[node], parent);
		this.node = node;
		this.calls = treeSides.map(side => side.calls[node]);
		this.time = treeSides.map(side => side.total[node]);
		this.self = treeSides.map(side => side.self[node]);
		this.weight = treeWeights.map(weights => weights[node]);
	}

	load() {
		const children = [];
		for (let node = this.node + 1; node < treeLinks.ends[this.node]; node = treeLinks.ends[node])
			children.push(new CalleeFrame(node, this));
		return children;
	}
}

// Self time, with the callers that led to it below. `origins` are the nodes where it was spent.
class CallerFrame extends Frame {
	constructor(name, parent, origins, callers) {
		super(name, parent);
		this.origins = origins;
		this.callers = callers; // for each origin, the node that the next level shows
		const sums = column => treeSides.map(side => origins.reduce((sum, node) => sum + side[column][node], 0));
		this.calls = sums("calls");
		this.time = this.weight = sums("self");
	}

	static root() {
		const nodes = [...data.tree.name.keys()].slice(1);
		return new CallerFrame(data.tree.name[0], null, nodes, nodes);
	}

	load() {
		const groups = new Map();
		this.callers.forEach((node, i) => {
			const name = data.tree.name[node];
			if (!node || this.depth === MAX_CALLER_DEPTH)
				return;
			if (!groups.has(name))
				groups.set(name, [[], []]);
			groups.get(name)[0].push(this.origins[i]);
			groups.get(name)[1].push(treeLinks.parents[node]);
		});
		this.origins = this.callers = null;
		return [...groups].map(([name, [origins, callers]]) => new CallerFrame(name, this, origins, callers));
	}
}

// The share of all time that is spent in or below a match.
function matchedShare(side) {
	let time = 0;
	for (let node = 1; node < data.tree.name.length;) {
		const matches = search.passes(data.tree.name[node]);
		time += matches ? treeWeights[side][node] : 0;
		node = matches ? treeLinks.ends[node] : node + 1;
	}
	return time / (treeWeights[side][0] || 1);
}

