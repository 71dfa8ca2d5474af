// The side panel: the selected call, path, event or function, or else the recording.

const LISTED_CALLERS = 40;
const LISTED_FUNCTIONS = 8;

const section = (title, ...content) => element("section", {}, title && element("h3", {}, title), content.flat());
const remarkLine = (text, style = "faint") => text && element("p", { class: style }, text);

function figures(pairs) {
	return element("div", { class: "figures" },
		pairs.map(([label, value]) => element("div", {}, element("b", {}, value), element("span", {}, label))));
}

function entry(name, remark, onclick) {
	return element("button", { class: "entry", title: names[name], onclick }, swatch(name),
		element("span", { class: "clipped" }, names[name]), element("span", { class: "faint" }, remark));
}

function comparison(rows) {
	return definitions(rows.filter(([, sides]) => sides).flatMap(([label, [before, after], format]) => [
		[label, `${format(before)} → ${format(after)}`], ["", formatChange(before, after, format)]]));
}

function functionHeading(name) {
	return [element("h2", {}, swatch(name), names[name]),
		remarkLine(data.functions.source[name] || data.functions.module[name])];
}

// `marked` is the duration of the selected call, if there is one.
function functionSections(name, marked) {
	if (name >= functionCount)
		return [];
	const value = key => data.functions[key][name];
	const time = key => formatDuration(value(key));
	const sides = key => [value(key), data.otherFunctions[key][name]];
	return [
		section("All its calls",
			figures([["calls", formatCount(value("call"))], ["total", time("total")], ["self", time("self")]]),
			value("counted") > 0 && remarkLine(`${plural(value("counted"), "call")} counted but not timed`)),
		isDiff && section("Change", comparison([["Total", sides("total"), formatDuration],
			["Self", sides("self"), formatDuration], ["Calls", sides("call"), formatCount]])),
		data.histograms.length[name] > 0 && section("Latency", histogramChart(name, marked),
			figures([["median", time("p50")], ["p99", time("p99")], ["slowest", time("total-max")]]),
			slices.slowest.has(name) && element("button",
				{ class: "action", onclick: () => page.showSlowest(name) }, "Go to the slowest call")),
	];
}

function callerEntries(slice) {
	const entries = [];
	for (let caller = tracks.callerOf(slice); caller >= 0 && entries.length < LISTED_CALLERS; caller = tracks.callerOf(caller)) {
		const target = caller;
		entries.push(entry(slices.name[caller], formatDuration(tracks.durationOf(caller)), () => page.showSlice(target)));
	}
	return entries;
}

const inspector = {
	node: byId("inspector"),
	name: -1, // the function that it is about
	refresh: null,

	show(name, build) {
		this.name = name;
		this.refresh = () => this.node.replaceChildren(...build().flat().filter(Boolean));
		this.refresh();
	},

	showFunction(name) {
		this.show(name, () => [section("", functionHeading(name)), functionSections(name)]);
	},

	showSlice(slice) {
		const name = slices.name[slice], duration = tracks.durationOf(slice);
		const isRun = slices.merged[slice] > 1, median = data.functions.p50[name];
		const values = tracks.valuesOf(slice);
		const ratio = duration / median;
		this.show(name, () => [
			section("", isRun ? element("h2", {}, tracks.titleOf(slice)) : functionHeading(name),
				values && element("code", { class: "values" }, values),
				figures([["duration", formatDuration(duration)],
					!isRun && median > 0 && ["of the median", `${ratio < 99.5 ? ratio.toPrecision(2) : formatCount(Math.round(ratio))}×`],
					["start", formatTime(slices.start[slice], slices.start[slice] / 1e4 + 1)]].filter(Boolean)),
				remarkLine(tracks.omissionOf(slice))),
			isRun ? [] : functionSections(name, duration),
			tracks.placeOf(slice).depth > 0 && section("Called from", callerEntries(slice)),
		]);
	},

	showFrame(frame, share) {
		const rows = [["Time", frame.time, formatDuration], ["Self", frame.self, formatDuration],
			["Calls", frame.calls, formatCount]];
		this.show(frame.name, () => [
			section("", functionHeading(frame.name)),
			section("On this path", isDiff ? comparison(rows) : figures([["calls", formatCount(frame.calls[0])],
				["time", formatDuration(frame.time[0])], ["of all time", share]])),
			functionSections(frame.name),
		]);
	},

	showEvent(event) {
		const { kind, text, time } = data.events;
		this.show(-1, () => [section("", element("h2", {}, data.eventKinds.name[kind[event]]),
			text[event] && element("code", { class: "values" }, text[event]),
			figures([["at", formatTime(time[event])],
				["of this kind", formatCount(data.eventKinds.count[kind[event]])]]))]);
	},

	showRecording() {
		const { call, self, offCpu } = data.functions;
		const calls = call.reduce((sum, count, name) => sum + (offCpu[name] ? 0 : count), 0);
		const hottest = [...self.keys()].sort((a, b) => self[b] - self[a]).slice(0, LISTED_FUNCTIONS);
		const [from, to] = tracks.extent();
		const [path, otherPath] = [data.recording.path[0], data.recording.otherPath[0]];
		this.show(-1, () => [
			section("", element("h2", {}, data.recording.program[0]),
				remarkLine(isDiff ? `before: ${path} · after: ${otherPath}` : path),
				figures([["calls", formatCount(calls)], ["elapsed", formatDuration(calls ? to - from : 0)],
					[threads.length === 1 ? "thread" : "threads", formatCount(threads.length)]]),
				isDiff && remarkLine("The timeline and the latencies are those before.")),
			data.notes.text.length > 0 && section("Notes", data.notes.text.map(text => remarkLine(text, "warning"))),
			hottest.length > 0 && section("Most self time",
				hottest.map(name => entry(name, formatDuration(self[name]), () => this.showFunction(name)))),
			section("Recording", definitions(data.facts.label.map((label, i) => [label, data.facts.value[i].replace(/(.{600}).+/, "$1…")]),
				{ class: "long" })),
		]);
	},
};

