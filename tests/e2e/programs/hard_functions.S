// Functions that are hard to patch. Each takes and gives an int, and nothing pads them.

.macro function name
	.globl \name
	.type \name, @function
\name:
	.cfi_startproc
.endm

.macro end name
	.cfi_endproc
	.size \name, . - \name
.endm

	.text
function one_byte
	ret
end one_byte

function three_bytes
	mov %edi, %eax
	ret
end three_bytes

function loops_to_start
1:	dec %edi
	jg 1b
	mov %edi, %eax
	ret
end loops_to_start

function loops_into_entry
	xor %eax, %eax
1:	add %edi, %eax
	.fill 40, 1, 0x90
	dec %edi
	jg 1b
	ret
end loops_into_entry

function reads_near
	cmpl $7, seven(%rip)
	sete %al
	movzbl %al, %eax
	ret
end reads_near

function branches_first
	test %edi, %edi
	jz 1f
	mov $2, %eax
	ret
1:	mov $3, %eax
	ret
end branches_first

function calls_first
	push %rdi
	.cfi_adjust_cfa_offset 8
	call three_bytes
	pop %rdi
	.cfi_adjust_cfa_offset -8
	add %edi, %eax
	ret
end calls_first

function jumps_first
	endbr64
	jmp reads_near
end jumps_first

function counts_down
	mov %edi, %ecx
	jrcxz 1f
	inc %ecx
1:	mov %ecx, %eax
	ret
end counts_down

function gives_carry
	mov $1, %eax
	cmp $5, %edi
	ret
end gives_carry

function uses_carry
	call gives_carry
	adc $0, %eax
	ret
end uses_carry

function fills_red_zone
	mov %rdi, -16(%rsp)
	jmp _takes_red_zone
end fills_red_zone

function _takes_red_zone
	mov -16(%rsp), %rax
	ret
end _takes_red_zone

function holds_data
	mov 1f(%rip), %eax
	ret
1:	.long 0x06060606
end holds_data

function pops_return_address
	pop %rdx
	.cfi_adjust_cfa_offset -8
	.cfi_register %rip, %rdx
	lea 1(%rdi), %eax
	jmp *%rdx
end pops_return_address

	.section second_text, "ax"
function in_second_segment
	lea 5(%rdi), %eax
	add seven(%rip), %eax
	ret
end in_second_segment

	.data
seven:	.long 7

	.section .note.GNU-stack, "", @progbits
