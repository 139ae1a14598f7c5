#include "codegen/dump.h"
#include "text/writer.h"

void dump_operand(const Compilation *compilation, Operand operand, Buffer *out)
{
    static const char *const roles[] = {[ROLE_TIED] = "tied ", [ROLE_DEF] = "def ", [ROLE_EARLY_DEF] = "early def "};
    if (roles[operand.role])
        put_string(out, roles[operand.role]);
    bool has_value = operand.role != ROLE_NONE && operand.value != NO_VREG;
    if (has_value)
        put_format(out, operand.part ? "%%%u.%u" : "%%%u", operand.value, operand.part);
    if (operand.is_in_memory) {
        put_string(out, ":memory");
    } else if (operand.reg != NO_REGISTER) {
        put_string(out, !has_value ? "" : operand.is_fixed ? "=" : ":");
        compilation->backend->print_register(
            operand.reg, has_value ? vreg_info(compilation->machine, operand.value)->units : 1, out);
    } else if (!has_value) {
        put_signed(out, (int32_t)operand.value);
    }
}

void dump_reference(const Compilation *compilation, Reference reference, Buffer *out)
{
    switch (reference.kind) {
    case REFERS_TO_FRAME: put_format(out, "frame.%u", reference.index); break;
    case REFERS_TO_JUMP_TABLE: put_format(out, "table.%u", reference.index); break;
    case REFERS_TO_LABEL: put_format(out, "bb.%u", reference.index); break;
    case REFERS_TO_NAME: put_text(out, string_text(compilation->module, reference.index)); break;
    case REFERS_TO_GLOBAL:
    case REFERS_TO_CONSTANT:
        put_string(out, reference.kind == REFERS_TO_CONSTANT ? "pooled " : "");
        print_value(printer_new(compilation->module, NULL, out, compilation->scratch), referred_value(reference));
        break;
    default: break;
    }
}

/* With no indentation or newline. */
static void dump_inst(const Compilation *compilation, const MInst *inst, Buffer *out)
{
    static const char *const names[M_FIRST_OF_TARGET] = {
        [M_NOTHING] = "nothing", [M_JUMP] = "jump",           [M_UNREACHABLE] = "unreachable",
        [M_RECEIVE] = "receive", [M_UNDEFINED] = "undefined", [M_COLLECT] = "collect",
        [M_SPLIT] = "split",     [M_COPY] = "copy",           [M_SWAP] = "swap",
        [M_SPILL] = "spill",     [M_RELOAD] = "reload",
    };
    if (inst->opcode >= M_FIRST_OF_TARGET)
        return compilation->backend->print_inst(compilation, inst, out);
    put_string(out, names[inst->opcode]);
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        put_string(out, i ? ", " : " ");
        dump_operand(compilation, inst->operands[i], out);
    }
    if (inst->reference.kind) {
        put_string(out, ", ");
        dump_reference(compilation, inst->reference, out);
    }
}

static void dump_phi(const Compilation *compilation, const MBlock *block, const MPhi *phi, Buffer *out)
{
    put_string(out, "    phi ");
    dump_operand(compilation, (Operand){.value = phi->result, .reg = phi->reg, .role = ROLE_DEF}, out);
    for (uint32_t i = 0; i < block->predecessors.count; i++)
        put_format(out, ", [%%%u, bb.%u]", phi->inputs[i], block->predecessors.items[i]);
    put_char(out, '\n');
}

static void dump_block(const Compilation *compilation, BlockId id, Buffer *out)
{
    const MBlock *block = machine_block(compilation->machine, id);
    put_format(out, "bb.%u:  ; frequency %.3g", id, (double)block->frequency);
    if (block->loop)
        put_format(out, ", loop %u", block->loop);
    put_format(out, "%s%s\n", block->is_landing_pad ? ", landing pad" : "",
               block->is_address_taken ? ", address taken" : "");
    for_each (phi, &block->phis)
        dump_phi(compilation, block, phi, out);
    for_each (inst, &block->insts) {
        if (inst->opcode == M_NOTHING)
            continue;
        put_string(out, "    ");
        dump_inst(compilation, inst, out);
        put_char(out, '\n');
    }
    for_each (edge, &block->successors)
        put_format(out, "    -> bb.%u (%.3g)\n", edge->target, (double)edge->probability);
}

void dump_machine_function(const Compilation *compilation, Buffer *out)
{
    const MFunction *machine = compilation->machine;
    for (VReg value = 1; value < machine->vregs.count; value++) {
        if (!vreg_info(machine, value)->recipe)
            continue;
        put_string(out, "recipe: ");
        dump_inst(compilation, &machine->recipes.items[vreg_info(machine, value)->recipe], out);
        put_char(out, '\n');
    }
    for_each (block, &machine->order)
        dump_block(compilation, *block, out);
}

void dump_compilation(const Compilation *compilation, const char *title, Buffer *out)
{
    Text name = global_name(compilation->module, compilation->function->global);
    put_format(out, "# *** IR Dump After %s on " TEXT_FORMAT " ***\n", title, TEXT_ARGUMENT(name));
    if (has_machine_code(compilation))
        dump_machine_function(compilation, out);
    else
        print_function(printer_new(compilation->module, compilation->function, out, compilation->scratch));
}
