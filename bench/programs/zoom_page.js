// Appended to a page of `uftrace view`: logs when it was drawn, and the median frame while the wheel zooms in.
const nextFrame = () => new Promise(requestAnimationFrame);
while (document.body.hasAttribute("aria-busy"))
	await nextFrame();
const drawn = await nextFrame();

const canvas = document.querySelector("#timeline .surface canvas");
const frames = [];
for (let last = drawn; frames.length < 100; last += frames.at(-1)) {
	canvas.dispatchEvent(new WheelEvent("wheel", { deltaY: -30, clientX: 300, clientY: 200, cancelable: true }));
	frames.push(await nextFrame() - last);
}
console.log(`measured ${drawn} ${frames.sort((a, b) => a - b)[frames.length / 2]} ms`);
