// Ties the views together: tabs, the search box, the theme and the keyboard.

const page = {
	tabs: [...document.querySelectorAll("[role=tab]")],
	views: [],
	view: null,

	open(index) {
		this.tabs.forEach((tab, each) => {
			tab.setAttribute("aria-selected", each === index);
			byId(tab.getAttribute("aria-controls")).hidden = each !== index;
		});
		tooltip.hide();
		this.view = this.views[index];
		this.view.open();
	},

	showSlice(slice) {
		this.open(0);
		this.view.jumpTo(slice);
	},

	showSlowest(name) {
		if (slices.slowest.has(name))
			this.showSlice(slices.slowest.get(name));
	},

	setTheme(isDark) {
		theme.set(isDark);
		this.views.forEach(view => view.refresh());
		inspector.refresh?.();
	},

	setSearch(text) {
		byId("search").value = text;
		search.set(text);
		tracks.countMatches();
		byId("search-result").textContent = search.matches ? plural(search.count, "function") : "";
		this.views.forEach(view => view.refresh());
	},

	clear() {
		this.setSearch("");
		this.views.forEach(view => view.clearSelection());
		this.view.open();
	},

	get keys() {
		return {
			"1": () => this.open(0), "2": () => this.open(1), "3": () => this.open(2),
			"/": () => byId("search").select(),
			"n": () => this.view.nextMatch(1), "N": () => this.view.nextMatch(-1),
			"m": () => this.showSlowest(inspector.name),
			"t": () => this.setTheme(!theme.isDark),
			"?": () => byId("help").showModal(),
			Escape: () => this.clear(),
			...this.view.keys,
		};
	},

	searchKeys(event) {
		const accept = () => {
			this.view.open();
			this.view.nextMatch(event.shiftKey ? -1 : 1);
		};
		return { Enter: accept, Escape: () => this.clear() };
	},

	onKey(event) {
		const isOnButton = event.key === "Enter" && event.target.closest("button");
		if (event.ctrlKey || event.metaKey || event.altKey || isOnButton || byId("help").open)
			return;
		const action = (event.target === byId("search") ? this.searchKeys(event) : this.keys)[event.key];
		if (action) {
			event.preventDefault();
			tooltip.hide();
			action();
		}
	},

	start() {
		const prefersDark = matchMedia("(prefers-color-scheme: dark)");
		theme.set(prefersDark.matches);
		prefersDark.onchange = () => this.setTheme(prefersDark.matches);
		byId("program").textContent = data.recording.program[0];
		document.title = `${data.recording.program[0]} – uftrace`;

		this.views = [new Timeline(byId("timeline")), new Flame(byId("flame")), new FunctionTable()];
		this.tabs.forEach((tab, index) => tab.onclick = () => this.open(index));
		byId("search").oninput = event => this.setSearch(event.target.value);
		byId("theme").onclick = () => this.keys["t"]();
		byId("show-help").onclick = () => this.keys["?"]();
		document.onkeydown = event => this.onKey(event);

		byId("loading").hidden = true;
		inspector.showRecording();
		this.open(isDiff ? 1 : 0);
		requestAnimationFrame(() => document.body.removeAttribute("aria-busy"));
	},
};

page.start();
