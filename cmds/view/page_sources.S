// The files under page/, as C strings. The scripts become one module, in this order.

.macro text name, files:vararg
	.globl \name
\name:
	.irp file, \files
	.incbin "cmds/view/page/\file"
	.endr
	.byte 0
.endm

	.section .rodata
	text view_html, index.html
	text view_style, style.css
	text view_script, payload.js, format.js, dom.js, theme.js, search.js, tracks.js, surface.js, \
		timeline_paint.js, timeline.js, flame_tree.js, flame.js, histogram.js, table.js, \
		inspector.js, main.js

	.section .note.GNU-stack, "", %progbits
