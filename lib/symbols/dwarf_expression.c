#include "lib/symbols/dwarf_expression.h"

#include <dwarf.h>

#define MAX_DEPTH 8

struct machine {
	const struct thread_image *thread;
	uint64_t stack[MAX_DEPTH];
	size_t depth;
	bool failed;
};

static void
push(struct machine *machine, uint64_t value)
{
	if (machine->depth < MAX_DEPTH)
		machine->stack[machine->depth++] = value;
	else
		machine->failed = true;
}

static uint64_t
pop(struct machine *machine)
{
	machine->failed |= !machine->depth;
	return machine->depth ? machine->stack[--machine->depth] : 0;
}

static uint64_t
read_register(struct machine *machine, uint64_t number)
{
	machine->failed |= number >= MAX_REGISTERS || !(machine->thread->known >> number & 1);
	return machine->failed ? 0 : machine->thread->registers[number];
}

static uint64_t
read_memory(struct machine *machine, uint64_t address)
{
	struct cursor stack = machine->thread->stack;

	cursor_take(&stack, MIN(address - machine->thread->stack_address, SIZE_MAX));

	const uint64_t value = cursor_u64(&stack);

	machine->failed |= stack.overrun;
	return value;
}

static uint64_t
apply_binary(struct machine *machine, uint8_t operation)
{
	const uint64_t b = pop(machine), a = pop(machine);

	switch (operation) {
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_and:
		return a & b;
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_ge:
		return (int64_t)a >= (int64_t)b;
	default:
		machine->failed = true;
		return 0;
	}
}

static uint64_t
apply(struct machine *machine, const Dwarf_Op *op, const uint64_t *cfa)
{
	if (op->atom == DW_OP_call_frame_cfa && cfa)
		return *cfa;
	if (op->atom == DW_OP_plus_uconst)
		return pop(machine) + op->number;
	if (op->atom == DW_OP_bregx || op->atom == DW_OP_regx)
		return read_register(machine, op->number) + op->number2;
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		return read_register(machine, (uint64_t)op->atom - DW_OP_breg0) + op->number;
	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		return (uint64_t)op->atom - DW_OP_lit0;
	if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		return op->number;
	if (op->atom == DW_OP_deref)
		return read_memory(machine, pop(machine));
	if (op->atom == DW_OP_stack_value)
		return pop(machine);
	return apply_binary(machine, op->atom);
}

bool
dwarf_evaluate(const Dwarf_Op *ops, size_t count, const struct thread_image *thread,
	       const uint64_t *cfa, uint64_t *value)
{
	struct machine machine = { .thread = thread };

	for (size_t i = 0; i < count && !machine.failed; i++)
		push(&machine, apply(&machine, &ops[i], cfa));
	*value = pop(&machine);
	/* A register's expression says where it was saved, unless it ends in one of these. */
	if (cfa && count && ops[count - 1].atom != DW_OP_stack_value &&
	    ops[count - 1].atom != DW_OP_regx)
		*value = read_memory(&machine, *value);
	return !machine.failed;
}
