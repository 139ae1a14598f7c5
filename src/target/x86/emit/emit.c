/* One walk over the blocks serves both bytes and text. It adds the jumps that their order calls for, and notes what
 * unwinders and debuggers need to know about places in the code. */
#include "target/x86/emit/emit.h"
#include "analysis/effects.h"
#include "codegen/object/frame_rules.h"
#include "ir/call.h"
#include "target/x86/assembly/assembly.h"
#include "target/x86/emit/call_types.h"
#include "target/x86/emit/jumps.h"
#include "target/x86/frame/frame.h"
#include "target/x86/frame/stack_maps.h"

enum { FUNCTION_ALIGNMENT = 16, SLOT_SIZE = 8 };

typedef struct {
    CodePoint point;
    const MInst *inst;
} FrameStep;

typedef struct {
    Compilation *compilation;
    CompiledFunction *compiled;
    bool is_text, has_avx, marks_targets, has_retpolines, lists_calls, lists_insts;
    Fragment *code;
    GappedCode gapped;
    Vec(FrameStep) frame_steps;
    Vec(CodePoint) inst_points;
    uint32_t assembly_count;
    Label last_mark;
} Emitter;

/* ---- Labels and jumps ---- */

static Label new_label(Emitter *emitter)
{
    vec_push(emitter->compilation->scratch, &emitter->gapped.labels, (CodePoint){0});
    return emitter->gapped.labels.count - 1;
}

static Label define_label(Emitter *emitter, Label label)
{
    emitter->gapped.labels.items[label] = current_point(&emitter->gapped);
    if (emitter->is_text) {
        put_label(emitter->compiled, label, &emitter->code->contents);
        put_string(&emitter->code->contents, ":\n");
    }
    return label;
}

static void emit_jump(Emitter *emitter, ConditionCode condition, Label target)
{
    if (!emitter->is_text)
        return add_gap(&emitter->gapped, (Gap){.target = target, .condition = condition});
    Buffer *out = &emitter->code->contents;
    put_string(out, "\tj");
    put_string(out, condition_name(condition));
    put_char(out, '\t');
    put_label(emitter->compiled, target, out);
    put_char(out, '\n');
}

static void emit_jump_unless_next(Emitter *emitter, BlockId target, BlockId next)
{
    if (target != next)
        emit_jump(emitter, CC_ALWAYS, target);
}

static void emit_branch(Emitter *emitter, const MBlock *block, ConditionCode condition, BlockId next)
{
    Edge taken = block->successors.items[0], other = block->successors.items[1];
    if (taken.target == other.target)
        return emit_jump_unless_next(emitter, taken.target, next);
    if (condition == CC_E_AND_NP ||
        (condition != CC_NE_OR_P &&
         (taken.target == next || (other.target != next && other.probability > taken.probability)))) {
        SWAP(taken, other);
        condition = opposite_condition(condition);
    }
    if (condition == CC_NE_OR_P) {
        emit_jump(emitter, CC_NE, taken.target);
        condition = taken.target == next ? CC_NP : CC_P;
        if (taken.target == next)
            SWAP(taken, other);
    }
    emit_jump(emitter, condition, taken.target);
    emit_jump_unless_next(emitter, other.target, next);
}

/* ---- Instructions ---- */

static void emit_real(Emitter *emitter, const MInst *inst)
{
    if (emitter->is_text)
        x86_print(inst, emitter->has_avx, emitter->code);
    else
        x86_encode(inst, emitter->has_avx, emitter->code);
}

/* Where an indirect jump or call may arrive. */
static void emit_branch_target(Emitter *emitter)
{
    emit_real(emitter, &(MInst){.opcode = X86_ENDBR64});
}

static void emit_bytes(Emitter *emitter, Text bytes)
{
    if (emitter->is_text)
        put_as_directives(emitter->code,
                          &(Fragment){.contents = {.bytes = (char *)bytes.bytes, .length = bytes.length}});
    else
        put_text(&emitter->code->contents, bytes);
}

static void emit_nops(Emitter *emitter, uint32_t size)
{
    Buffer nops = {.arena = emitter->compilation->scratch};
    put_nops(&nops, size);
    emit_bytes(emitter, buffer_text(&nops));
}

/* The prefixes do nothing but leave the linker room for a faster sequence. */
static void emit_tls_call(Emitter *emitter, const MInst *inst)
{
    Operand argument = physical_operand(RDI);
    StringId callee = intern_string(emitter->compilation->module, TEXT("__tls_get_addr"));
    emit_bytes(emitter, TEXT("\x66"));
    emit_real(emitter, &(MInst){X86_LEA, 1, .size = 8, .form = FORM_LOAD, .mode = ACCESS_GENERAL_DYNAMIC,
                                .operands = &argument, .reference = inst->reference});
    emit_bytes(emitter, TEXT("\x66\x66\x48"));
    emit_real(emitter, &(MInst){X86_CALL, .reference = make_reference(REFERS_TO_NAME, callee)});
}

static uint32_t attribute_number(const Compilation *compilation, Text key)
{
    enum { MOST_NOPS = 1 << 16 };
    Text digits = function_string(compilation->function, key);
    uint32_t number = 0;
    for (size_t i = 0; i < digits.length; i++)
        if ((number = 10 * number + (uint8_t)(digits.bytes[i] - '0')) > MOST_NOPS)
            refuse(compilation, NO_VALUE, "so large a \"" TEXT_FORMAT "\"", TEXT_ARGUMENT(key));
    return number;
}

/* The hash is negated, so that the check does not itself look like the start of a function of that type. */
static void emit_type_check(Emitter *emitter, uint32_t hash)
{
    Operand operands[] = {physical_operand(R10), as_base(physical_operand(R11))};
    uint32_t distance = TYPE_HASH_SIZE + attribute_number(emitter->compilation, TEXT("patchable-function-prefix"));
    Label passed = new_label(emitter);
    emit_real(emitter, &(MInst){X86_MOV, 1, .size = 4, .form = FORM_IMMEDIATE, .operands = operands,
                                .immediate = (int32_t)-hash});
    emit_real(emitter, &(MInst){X86_ADD, 2, .size = 4, .form = FORM_LOAD, .operands = operands,
                                .displacement = -(int32_t)distance});
    emit_jump(emitter, CC_E, passed);
    emit_real(emitter, &(MInst){.opcode = X86_UD2});
    define_label(emitter, passed);
}

static bool goes_through_r11(const MInst *inst)
{
    for (uint32_t i = 0; i < inst->operand_count; i++)
        if (inst->operands[i].reg == R11 && !inst->operands[i].modifiers)
            return true;
    return false;
}

static void emit_transfer_to_thunk(Emitter *emitter, uint16_t opcode, Text name)
{
    if (frame_of(emitter->compilation)->policy.prefixes_thunks)
        emit_bytes(emitter, TEXT("\x2e"));
    StringId thunk = intern_string(emitter->compilation->module, name);
    emit_real(emitter, &(MInst){opcode, .reference = make_reference(REFERS_TO_NAME, thunk)});
}

static void emit_return(Emitter *emitter, const MInst *inst)
{
    if (LIKELY(!frame_of(emitter->compilation)->policy.returns_through_thunk))
        return emit_real(emitter, inst);
    if (inst->form & FORM_IMMEDIATE)
        refuse(emitter->compilation, inst->origin, "fn_ret_thunk_extern where the callee pops its arguments");
    emit_transfer_to_thunk(emitter, X86_JMP, TEXT("__x86_return_thunk"));
}

/* A call or a jump that is not to a block. */
static void emit_transfer(Emitter *emitter, const MInst *inst)
{
    if (LIKELY(inst->reference.kind) || !goes_through_r11(inst))
        return emit_real(emitter, inst);
    for (uint32_t i = 0; i < inst->operand_count; i++)
        if (inst->operands[i].modifiers == IS_TYPE_HASH)
            emit_type_check(emitter, inst->operands[i].value);
    if (!emitter->has_retpolines)
        return emit_real(emitter, inst);
    bool is_external = frame_of(emitter->compilation)->policy.has_external_thunk;
    emit_transfer_to_thunk(emitter, inst->opcode, is_external ? TEXT("__x86_indirect_thunk_r11") : RETPOLINE_THUNK);
}

/* ---- __builtin_setjmp and __builtin_longjmp ---- */

/* The words of their buffer. The front end stores the first and the last. */
enum { BUFFER_FRAME = 0, BUFFER_RESUME = 8, BUFFER_STACK = 16 };

static void emit_buffer_move(Emitter *emitter, uint8_t form, Register reg, int32_t offset)
{
    Operand operands[] = {physical_operand(reg), as_base(physical_operand(RDI))};
    emit_real(emitter, &(MInst){X86_MOV, 2, .size = 8, .form = form, .operands = operands, .displacement = offset});
}

static void emit_set_jump(Emitter *emitter)
{
    Operand result[] = {physical_operand(RAX), physical_operand(RAX)};
    Label resume = new_label(emitter), done = new_label(emitter);
    emit_real(emitter, &(MInst){X86_LEA, 1, .size = 8, .form = FORM_LOAD, .operands = result,
                                .reference = make_reference(REFERS_TO_LABEL, resume)});
    emit_buffer_move(emitter, FORM_STORE, RAX, BUFFER_RESUME);
    emit_real(emitter, &(MInst){X86_XOR, 2, .size = 4, .operands = result});
    emit_jump(emitter, CC_ALWAYS, done);
    define_label(emitter, resume);
    if (emitter->marks_targets)
        emit_branch_target(emitter);
    emit_real(emitter, &(MInst){X86_MOV, 1, .size = 4, .form = FORM_IMMEDIATE, .operands = result, .immediate = 1});
    define_label(emitter, done);
}

static void emit_long_jump(Emitter *emitter)
{
    Operand target = physical_operand(R11);
    emit_buffer_move(emitter, FORM_LOAD, R11, BUFFER_RESUME);
    emit_buffer_move(emitter, FORM_LOAD, RBP, BUFFER_FRAME);
    emit_buffer_move(emitter, FORM_LOAD, RSP, BUFFER_STACK);
    emit_transfer(emitter, &(MInst){X86_JMP, 1, .size = 8, .operands = &target});
}

/* ---- Notes on the code ---- */

static void emit_mention(Emitter *emitter, Reference symbol)
{
    if (emitter->is_text)
        put_string(&emitter->code->contents, "\t.reloc\t., R_X86_64_NONE, ");
    put_fixup(emitter->code, (Fixup){.target = symbol});
    if (emitter->is_text)
        put_char(&emitter->code->contents, '\n');
}

/* The call goes through r11, as runtimes expect who patch its address. Returns its size. */
static uint32_t emit_patchable_call(Emitter *emitter, const MInst *call, const Safepoint *safepoint)
{
    enum { SIZE_WITH_SYMBOL = 10, SIZE_WITH_NUMBER = 13 };
    bool is_r11_taken = emitter->has_retpolines;
    for (uint32_t i = 0; i < call->operand_count; i++)
        is_r11_taken |= call->operands[i].reg == R11 && call->operands[i].modifiers;
    if (is_r11_taken)
        refuse(emitter->compilation, call->origin, "a patchpoint with a retpoline, or with an argument in r11");
    Operand r11 = physical_operand(R11);
    if (safepoint->target)
        emit_real(emitter, &(MInst){X86_MOV, 1, .size = 8, .form = FORM_LOAD, .mode = ACCESS_GOT, .operands = &r11,
                                    .reference = make_reference(REFERS_TO_GLOBAL, safepoint->target)});
    else
        emit_real(emitter,
                  &(MInst){X86_MOVABS, 1, .size = 8, .operands = &r11, .wide_immediate = safepoint->target_address});
    emit_real(emitter, &(MInst){X86_CALL, 1, .size = 8, .operands = &r11});
    return safepoint->target ? SIZE_WITH_SYMBOL : SIZE_WITH_NUMBER;
}

static void emit_patchpoint(Emitter *emitter, const MInst *call, const Safepoint *safepoint)
{
    uint32_t used = safepoint->target || safepoint->target_address ? emit_patchable_call(emitter, call, safepoint) : 0;
    if (used > safepoint->patch_size)
        refuse(emitter->compilation, call->origin, "a patchpoint of fewer than the %u bytes that its call takes", used);
    if (used < safepoint->patch_size)
        emit_nops(emitter, safepoint->patch_size - used);
}

static void emit_safepoint(Emitter *emitter, const MInst *inst, uint32_t number)
{
    StackMaps *maps = frame_of(emitter->compilation)->stack_maps;
    const Safepoint *safepoint = &maps->safepoints.items[number - 1];
    MappedCall call = {safepoint, new_label(emitter)};
    vec_push(emitter->compilation->arena, &maps->calls, call);
    if (safepoint->is_patchpoint) {
        define_label(emitter, call.place);
        return emit_patchpoint(emitter, inst, safepoint);
    }
    if (safepoint->patch_size)
        emit_nops(emitter, safepoint->patch_size);
    else
        emit_transfer(emitter, inst);
    define_label(emitter, call.place);
}

static void print_frame_step(const MInst *inst, Buffer *out)
{
    bool has_register = inst->form != DW_CFA_def_cfa_offset;
    put_string(out, inst->form == DW_CFA_def_cfa            ? "\t.cfi_def_cfa "
                    : inst->form == DW_CFA_def_cfa_offset   ? "\t.cfi_def_cfa_offset "
                    : inst->form == DW_CFA_def_cfa_register ? "\t.cfi_def_cfa_register "
                    : inst->form == DW_CFA_offset           ? "\t.cfi_offset "
                                                            : "\t.cfi_restore ");
    if (has_register) {
        put_char(out, '%');
        put_register_name(inst->operands[0].reg, 8, out);
    }
    if (inst->form != DW_CFA_def_cfa_register && inst->form != DW_CFA_restore) {
        put_string(out, has_register ? ", " : "");
        put_signed(out, inst->immediate);
    }
    put_char(out, '\n');
}

static void emit_frame_step(Emitter *emitter, const MInst *inst)
{
    if (!emitter->compiled->has_frame_description)
        return;
    if (emitter->is_text)
        print_frame_step(inst, &emitter->code->contents);
    else
        vec_push(emitter->compilation->scratch, &emitter->frame_steps,
                 (FrameStep){current_point(&emitter->gapped), inst});
}

/* Assembly is left out of bytes, since a function is text if it has any that is more than comments. */
static void emit_call_proper(Emitter *emitter, const MBlock *block, const MInst *inst)
{
    uint32_t safepoint = safepoint_number(emitter->compilation, inst->origin);
    if (safepoint)
        emit_safepoint(emitter, inst, safepoint);
    else if (inst->opcode == X86_CALL)
        emit_transfer(emitter, inst);
    else if (emitter->is_text)
        print_assembly(emitter->compilation, block, inst, emitter->assembly_count++, emitter->code);
}

static void emit_call(Emitter *emitter, const MBlock *block, const MInst *inst)
{
    if (!emitter->lists_calls)
        return emit_call_proper(emitter, block, inst);
    const Function *function = emitter->compilation->function;
    CallSite site = {0};
    if (inst->origin && opcode_of(function, inst->origin) == OP_INVOKE && block->successors.count == 2) {
        site.pad = block->successors.items[1].target;
        site.clauses = first_non_phi(function, targets_of(function, inst->origin).items[1]);
    }
    CompiledFunction *compiled = emitter->compiled;
    if (compiled->call_sites.count == 0 || vec_last(&compiled->call_sites).pad != site.pad ||
        vec_last(&compiled->call_sites).clauses != site.clauses) {
        site.start = define_label(emitter, new_label(emitter));
        vec_push(emitter->compilation->arena, &compiled->call_sites, site);
    }
    emit_call_proper(emitter, block, inst);
    vec_last(&compiled->call_sites).end = define_label(emitter, new_label(emitter));
}

static void note_inst_start(Emitter *emitter)
{
    if (emitter->is_text) {
        put_inst_label(emitter->compiled, emitter->inst_points.count, &emitter->code->contents);
        put_string(&emitter->code->contents, ":\n");
    }
    vec_push(emitter->compilation->scratch, &emitter->inst_points, current_point(&emitter->gapped));
}

static void emit_inst(Emitter *emitter, const MBlock *block, const MInst *inst, BlockId next)
{
    switch (inst->opcode) {
    case M_NOTHING:
    case M_RECEIVE:
    case M_UNDEFINED:
    case M_UNREACHABLE: return;
    case M_JUMP: return emit_jump_unless_next(emitter, block->successors.items[0].target, next);
    case X86_JCC: return emit_branch(emitter, block, inst->condition, next);
    case X86_MARK: emitter->last_mark = define_label(emitter, new_label(emitter)); return;
    case X86_REPEAT: return emit_jump(emitter, inst->condition, emitter->last_mark);
    case X86_CFI: return emit_frame_step(emitter, inst);
    case X86_TLS_CALL: return emit_tls_call(emitter, inst);
    case X86_SET_JUMP: return emit_set_jump(emitter);
    case X86_LONG_JUMP: return emit_long_jump(emitter);
    case X86_MENTION: return emit_mention(emitter, inst->reference);
    case X86_JMP: return emit_transfer(emitter, inst);
    case X86_RET: return emit_return(emitter, inst);
    case X86_CALL:
    case X86_ASSEMBLY:
        emit_call(emitter, block, inst);
        if (emitter->marks_targets && is_call(emitter->compilation->function, inst->origin) &&
            may_return_twice(emitter->compilation->function, inst->origin))
            emit_branch_target(emitter);
        if (inst == &vec_last(&block->insts) && block->successors.count)
            emit_jump_unless_next(emitter, block->successors.items[0].target, next);
        return;
    default: return emit_real(emitter, inst);
    }
}

/* ---- Blocks ---- */

/* The room for a patch comes after endbr64. */
static void emit_entry(Emitter *emitter)
{
    enum { ENDBR_SIZE = 4 };
    CompiledFunction *compiled = emitter->compiled;
    bool is_marked = emitter->marks_targets &&
                     !has_function_attribute(emitter->compilation->module, compiled->global, ATTR_NOCF_CHECK);
    if (is_marked)
        emit_branch_target(emitter);
    uint32_t before = attribute_number(emitter->compilation, TEXT("patchable-function-prefix"));
    uint32_t after = attribute_number(emitter->compilation, TEXT("patchable-function-entry"));
    put_type_hash(
        emitter->compilation, before,
        (uint32_t)alignment_bytes((Alignment)max_unsigned(compiled->code.alignment, compiled->global->alignment)));
    if (before == 0 && after == 0)
        return;
    for (uint32_t i = 0; i < before; i++)
        put_nops(&compiled->prefix.contents, 1);
    emit_nops(emitter, after);
    compiled->is_patchable = true;
    compiled->patch_offset = before ? -(int32_t)before : is_marked * ENDBR_SIZE;
}

static void start_block(Emitter *emitter, BlockId id)
{
    Alignment alignment = machine_block(emitter->compilation->machine, id)->alignment;
    Fragment *whole = &emitter->compiled->code;
    whole->alignment = (Alignment)max_unsigned(whole->alignment, alignment);
    if (emitter->is_text) {
        if (alignment > 1)
            put_format(&whole->contents, "\t.p2align\t%d\n", alignment - 1);
        return define_block_label(emitter->compilation, id);
    }
    if (alignment > 1)
        add_gap(&emitter->gapped, (Gap){.alignment = alignment});
    define_label(emitter, id);
}

static void emit_blocks(Emitter *emitter)
{
    const MFunction *machine = emitter->compilation->machine;
    emit_entry(emitter);
    for (uint32_t i = 0; i < machine->order.count; i++) {
        const MBlock *block = machine_block(machine, machine->order.items[i]);
        BlockId next = i + 1 < machine->order.count ? machine->order.items[i + 1] : NO_BLOCK;
        start_block(emitter, machine->order.items[i]);
        bool awaits_mark = emitter->marks_targets && (block->is_landing_pad || block->is_address_taken);
        for_each (inst, &block->insts) {
            if (UNLIKELY(awaits_mark) && inst->opcode != X86_CFI) {
                emit_branch_target(emitter);
                awaits_mark = false;
            }
            if (UNLIKELY(emitter->lists_insts))
                note_inst_start(emitter);
            emit_inst(emitter, block, inst, next);
        }
    }
    /* Neither the function nor a landing pad may have the address of whatever comes next. */
    const MBlock *last = machine_block(machine, vec_last(&machine->order));
    bool is_empty = true;
    for_each (inst, &last->insts)
        is_empty &= inst->opcode < M_FIRST_OF_TARGET ? inst->opcode != M_JUMP : inst->opcode == X86_CFI;
    if (is_empty)
        emit_real(emitter, &(MInst){.opcode = X86_UD2});
    if (emitter->lists_insts)
        note_inst_start(emitter);
}

/* ---- Offsets, once they are known ---- */

static void encode_frame_step(const MInst *inst, Buffer *out)
{
    uint32_t reg = inst->form == DW_CFA_def_cfa_offset ? 0 : dwarf_register(inst->operands[0].reg);
    bool holds_register = inst->form == DW_CFA_offset || inst->form == DW_CFA_restore;
    put_char(out, (char)(holds_register ? inst->form | reg : inst->form));
    if (inst->form == DW_CFA_def_cfa || inst->form == DW_CFA_def_cfa_register)
        put_uleb(out, reg);
    if (inst->form == DW_CFA_offset)
        put_uleb(out, (uint32_t)(inst->immediate / -SLOT_SIZE));
    else if (inst->form == DW_CFA_def_cfa || inst->form == DW_CFA_def_cfa_offset)
        put_uleb(out, (uint32_t)inst->immediate);
}

static void put_advance(Buffer *out, uint32_t distance)
{
    if (distance > UINT16_MAX)
        put_number(out, DW_CFA_advance_loc4 | (uint64_t)distance << 8, 5);
    else if (distance > UINT8_MAX)
        put_number(out, DW_CFA_advance_loc2 | distance << 8, 3);
    else if (distance >= DW_CFA_advance_loc)
        put_number(out, DW_CFA_advance_loc1 | distance << 8, 2);
    else if (distance > 0)
        put_number(out, DW_CFA_advance_loc | distance, 1);
}

static void settle_offsets(Emitter *emitter)
{
    CompiledFunction *compiled = emitter->compiled;
    GappedCode *gapped = &emitter->gapped;
    close_gaps(gapped, emitter->compilation->module, &compiled->code);
    Arena *arena = emitter->compilation->arena;
    compiled->code.fixups.items =
        arena_copy(arena, compiled->code.fixups.items, compiled->code.fixups.count * sizeof(Fixup));
    compiled->label_offsets = arena_array(arena, gapped->labels.count, sizeof(uint32_t));
    for (Label label = 0; label < gapped->labels.count; label++)
        compiled->label_offsets[label] = offset_of_point(gapped, gapped->labels.items[label]);
    for (uint32_t i = 0; i < emitter->inst_points.count; i++)
        compiled->inst_offsets.items[i] = offset_of_point(gapped, emitter->inst_points.items[i]);
    uint32_t last_offset = 0;
    for_each (step, &emitter->frame_steps) {
        uint32_t offset = offset_of_point(gapped, step->point);
        put_advance(&compiled->frame_description, offset - last_offset);
        encode_frame_step(step->inst, &compiled->frame_description);
        last_offset = offset;
    }
}

void x86_emit(Compilation *compilation)
{
    enum { BYTES_PER_INST = 6 };
    CompiledFunction *compiled = compilation->compiled;
    const Global *global = compilation->function->global;
    compiled->has_frame_description = needs_frame_description(compilation);
    compiled->code.alignment = alignment_from_bytes(size_priority(compilation->pass) ? 1 : FUNCTION_ALIGNMENT);
    Emitter emitter = {
        compilation,
        compiled,
        .is_text = compiled->code.is_assembly,
        .has_avx = has_feature(compilation, FEATURE_AVX),
        .marks_targets = frame_of(compilation)->policy.marks_branch_targets,
        .has_retpolines =
            frame_of(compilation)->policy.has_retpoline_calls || frame_of(compilation)->policy.has_retpoline_jumps,
        .lists_calls = has_exception_table(compilation),
        .lists_insts = find_attachment(compilation->module, global->attachments, ATTACH_DBG),
        .gapped.code = empty_fragment(compilation->scratch, 0),
    };
    emitter.code = emitter.is_text ? &compiled->code : &emitter.gapped.code;
    buffer_reserve(&emitter.code->contents, (size_t)compilation->function->inst_count * BYTES_PER_INST);
    vec_cover(compilation->scratch, &emitter.gapped.labels, compilation->machine->blocks.count);
    vec_reserve(compilation->scratch, &emitter.gapped.gaps, compilation->machine->order.count + 1);

    if (emitter.is_text && emitter.lists_calls)
        define_label(&emitter, 0);
    if (emitter.is_text && compiled->has_frame_description)
        put_frame_directives(compilation);
    put_prologue_data(compilation, emitter.code);
    emit_blocks(&emitter);
    vec_cover(compilation->arena, &compiled->inst_offsets, emitter.inst_points.count);
    if (!emitter.is_text)
        settle_offsets(&emitter);
    else if (compiled->has_frame_description)
        put_string(&compiled->code.contents, "\t.cfi_endproc\n");
    if (frame_of(compilation)->stack_maps)
        record_stack_maps(compilation);
}
