// Unpacks the lists that payload.c wrote into `data`, as data.table.column.

function readNumbers(bytes, count) {
	const numbers = new Float64Array(count);
	for (let i = 0, at = 0; i < count; i++) {
		let value = 0, scale = 1, byte;
		for (; (byte = bytes[at++]) > 127; scale *= 128)
			value += (byte - 128) * scale;
		numbers[i] = value + byte * scale;
	}
	return numbers;
}

function readLists(bytes) {
	const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
	const tables = {};
	for (let at = 0; at < bytes.length;) {
		const start = bytes.indexOf(10, at) + 1;
		const [name, kind, count, size] = decoder.decode(bytes.subarray(at, start - 1)).split(" ");
		const [table, column] = name.split(".");
		const body = bytes.subarray(start, at = start + Number(size));
		(tables[table] ??= {})[column] =
			kind === "texts" ? decoder.decode(body).split("\n", count) : readNumbers(body, Number(count));
	}
	return tables;
}

async function unpack(base64) {
	const text = atob(base64);
	const packed = new Uint8Array(text.length);
	for (let i = 0; i < text.length; i++)
		packed[i] = text.charCodeAt(i);
	const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
	return readLists(new Uint8Array(await new Response(stream).arrayBuffer()));
}

const data = await unpack(document.getElementById("payload").textContent);

// A "name" is an index into these. The names after the functions' are labels in the flame graph.
const names = data.functions.name;
const functionCount = data.functions.total.length;
const isDiff = "otherFunctions" in data;

