// Which names the search matches.

const search = {
	matches: null, // a flag for each name; null when there is no search
	count: 0,

	// The text matches as it stands, and also as a regular expression if it is one.
	set(text) {
		const wanted = text.trim().toLowerCase();
		let pattern = null;
		try {
			pattern = new RegExp(text.trim(), "i");
		} catch {
			// As with "operator[" or a pattern that is half typed.
		}
		const test = (name, index) =>
			index < functionCount && (name.toLowerCase().includes(wanted) || pattern?.test(name));
		this.matches = wanted ? Uint8Array.from(names, test) : null;
		this.count = this.matches?.reduce((sum, flag) => sum + flag, 0) ?? 0;
	},

	passes(name) {
		return !this.matches || this.matches[name] === 1;
	},
};

