/* What reaches into the frame or the thread: variable arguments, dynamic allocas, frame and return addresses, jumps
 * out of frames, and thread-local storage. */
#include "codegen/legalize/legalizer.h"
#include "codegen/object/compiled.h"
#include "codegen/object/object.h"
#include "target/x86/calls.h"
#include "target/x86/frame/frame.h"
#include "target/x86/frame/parts.h"

/* The fields of a va_list, and the ends of the two halves of the register save area. */
enum { GENERAL_OFFSET = 0, VECTOR_OFFSET = 4, OVERFLOW_AREA = 8, SAVE_AREA = 16, VA_LIST_SIZE = 24 };
enum { GENERALS_END = 48, VECTORS_END = 176 };

enum { DEEPEST_FRAME_WALK = 1 << 16 };

/* ---- Lowering ---- */

static Value field_of(Legalizer *legalizer, Value list, int64_t offset)
{
    return build_byte_offset(&legalizer->builder, 0, list, offset);
}

static Value load_field(Legalizer *legalizer, TypeId type, Value list, int64_t offset)
{
    return build_load(&legalizer->builder, type, field_of(legalizer, list, offset), alignment_from_bytes(4));
}

static void store_field(Legalizer *legalizer, Value value, Value list, int64_t offset)
{
    build_store(&legalizer->builder, value, field_of(legalizer, list, offset), alignment_from_bytes(4));
}

static Value lower_va_arg(Legalizer *legalizer, Value inst)
{
    Module *module = legalizer->module;
    Value list = input(legalizer, inst, 0);
    TypeId type = value_type(legalizer, inst);
    if (is_aggregate_type(module, type) || !has_fixed_size(module, type))
        refuse(legalizer->compilation, inst, "a va_arg of an aggregate");
    int64_t size = (int64_t)align_up(allocation_size(module, type), 8),
            alignment = (int64_t)alignment_bytes(type_layout(module, type)->abi);
    Value overflow = load_field(legalizer, I64_TYPE, list, OVERFLOW_AREA), address = overflow;
    if (alignment > 8)
        address = binary_with(legalizer, OP_AND, binary_with(legalizer, OP_ADD, overflow, alignment - 1), -alignment);
    Value next = binary_with(legalizer, OP_ADD, address, size);
    if (size <= 16 && type != X86_FP80_TYPE) {
        bool is_vector = is_float_type(type) || is_vector_type(module, type);
        int64_t field = is_vector ? VECTOR_OFFSET : GENERAL_OFFSET, step = is_vector ? 16 : size;
        Value offset = load_field(legalizer, I32_TYPE, list, field);
        Value fits = compare_with(legalizer, ICMP_ULE, offset, (is_vector ? VECTORS_END : GENERALS_END) - step);
        Value wide_offset = resize(legalizer, offset, I64_TYPE, false);
        Value saved = binary(legalizer, OP_ADD, load_field(legalizer, I64_TYPE, list, SAVE_AREA), wide_offset);
        store_field(legalizer, choose(legalizer, fits, binary_with(legalizer, OP_ADD, offset, step), offset), list,
                    field);
        address = choose(legalizer, fits, saved, address);
        next = choose(legalizer, fits, overflow, next);
    }
    store_field(legalizer, next, list, OVERFLOW_AREA);
    return build_load(&legalizer->builder, type, convert(legalizer, OP_INTTOPTR, address, PTR_TYPE),
                      alignment_from_bytes(8));
}

static Value lower_va_copy(Legalizer *legalizer, Value call)
{
    for (int64_t offset = 0; offset < VA_LIST_SIZE; offset += 8)
        store_field(legalizer, load_field(legalizer, I64_TYPE, input(legalizer, call, 1), offset),
                    input(legalizer, call, 0), offset);
    return LOWERED;
}

Value lower_frame_operation(Legalizer *legalizer, Value inst)
{
    Compilation *compilation = legalizer->compilation;
    Intrinsic intrinsic = intrinsic_of(legalizer->function, inst);
    bool is_va_arg = opcode_of(legalizer->function, inst) == OP_VA_ARG;
    if (is_va_arg || intrinsic == INTRINSIC_VA_START || intrinsic == INTRINSIC_VA_COPY) {
        const Convention *convention =
            convention_numbered(compilation, NO_VALUE, legalizer->function->global->calling_convention);
        if (convention->general_count != GENERALS_END / 8)
            refuse(compilation, inst, "variable arguments in this calling convention");
        return is_va_arg                        ? lower_va_arg(legalizer, inst)
               : intrinsic == INTRINSIC_VA_COPY ? lower_va_copy(legalizer, inst)
                                                : inst;
    }
    switch (intrinsic) {
    case INTRINSIC_VA_END: return LOWERED;
    case INTRINSIC_STACKGUARD: return build_stack_guard(compilation, &legalizer->builder);
    case INTRINSIC_STACKPROTECTOR:
        frame_of(compilation)->guard = input(legalizer, inst, 1);
        store_field(legalizer, input(legalizer, inst, 0), input(legalizer, inst, 1), 0);
        return LOWERED;
    case INTRINSIC_EH_TYPEID_FOR:
        return int_constant(legalizer->module, I32_TYPE, exception_type_id(compilation, input(legalizer, inst, 0)));
    case INTRINSIC_ADDRESSOFRETURNADDRESS:
    case INTRINSIC_EH_DWARF_CFA:
    case INTRINSIC_EH_RETURN_I64:
    case INTRINSIC_EH_SJLJ_LONGJMP:
    case INTRINSIC_EH_SJLJ_SETJMP:
    case INTRINSIC_EH_UNWIND_INIT:
    case INTRINSIC_LOCALADDRESS:
    case INTRINSIC_RELOC_NONE:
    case INTRINSIC_FRAMEADDRESS:
    case INTRINSIC_GET_DYNAMIC_AREA_OFFSET:
    case INTRINSIC_READ_REGISTER:
    case INTRINSIC_READ_VOLATILE_REGISTER:
    case INTRINSIC_RETURNADDRESS:
    case INTRINSIC_STACKADDRESS:
    case INTRINSIC_STACKRESTORE:
    case INTRINSIC_STACKSAVE:
    case INTRINSIC_THREAD_POINTER:
    case INTRINSIC_THREADLOCAL_ADDRESS:
    case INTRINSIC_WRITE_REGISTER: return inst;
    default: return NO_VALUE;
    }
}

/* ---- Selection ---- */

static VReg load_word(Selector *selector, Address address)
{
    VReg result = new_general(selector, 8);
    load_part(selector, address, CLASS_GENERAL, 8, result);
    return result;
}

static VReg read_reserved(Selector *selector, Register reg)
{
    VReg result = new_general(selector, 8);
    emit_sized(selector, X86_MOV, 8, OPERANDS(def_operand(result), physical_operand(reg)));
    return result;
}

static VReg read_thread_pointer(Selector *selector)
{
    return load_word(selector, (Address){.mode = SEGMENT_FS});
}

/* A local-dynamic access gains only where several share one call, so it is made as a general one. */
VReg select_thread_local_address(Selector *selector, const Global *global)
{
    ThreadLocalMode implied = !frame_of(selector->compilation)->policy.is_executable    ? TLS_GENERAL_DYNAMIC
                              : !is_defined_for_linker(global) && !global->is_dso_local ? TLS_INITIAL_EXEC
                                                                                        : TLS_LOCAL_EXEC;
    ThreadLocalMode mode = (ThreadLocalMode)max_unsigned(implied, global->thread_local_mode);
    Reference reference = make_reference(REFERS_TO_GLOBAL, global->value);
    if (mode == TLS_LOCAL_EXEC)
        return address_value(
            selector, (Address){read_thread_pointer(selector), .reference = reference, .mode = ACCESS_THREAD_OFFSET});
    VReg result = new_general(selector, 8);
    if (mode == TLS_INITIAL_EXEC) {
        VReg base = read_thread_pointer(selector);
        emit_with_address(selector, X86_ADD, 8, FORM_LOAD,
                          (Address){.reference = reference, .mode = ACCESS_GOT_THREAD_OFFSET},
                          OPERANDS(def_operand(result), tied_operand(base)));
        return result;
    }
    MInst *call = emit_sized(selector, X86_TLS_CALL, 8, OPERANDS(implicit(RAX, def_operand(result))));
    call->reference = reference;
    call->clobbers = clobbers_of_call(selector, USUALLY_PRESERVED);

    /* It reads nothing, so it can come first, where the x87's stack is still empty. */
    MInst moved = *call, *first = selector->emitted.items;
    memmove(first + 1, first, (size_t)(call - first) * sizeof *call);
    *first = moved;
    return result;
}

void select_dynamic_alloca(Selector *selector, Value alloca)
{
    const Inst *inst = inst_at(selector->function, alloca);
    Value count = operand(selector->function, alloca, 0);
    if (!has_fixed_size(selector->module, inst->element_type))
        refuse(selector->compilation, alloca, "an alloca of a scalable type");
    if (type_of(selector->function, count) > I64_TYPE)
        refuse(selector->compilation, alloca, "an alloca whose count is neither i8, i16, i32 nor i64");
    if (alignment_bytes(inst->alignment) > INT32_MAX)
        refuse(selector->compilation, alloca, "an alloca aligned to 2 GiB or more");
    uint64_t element_size = allocation_size(selector->module, inst->element_type);
    VReg size = use_zero_extended(selector, count, 8);
    if (element_size != 1) {
        VReg factor = use_number(selector, element_size), product = new_general(selector, 8);
        emit_sized(selector, X86_IMUL, 8, OPERANDS(def_operand(product), tied_operand(size), use_operand(factor)));
        size = product;
    }
    emit_sized(selector, X86_ALLOCATE, 8, OPERANDS(def_of(selector, alloca), tied_operand(size)))->immediate =
        (int32_t)floor_log2(alignment_bytes(inst->alignment));
    frame_of(selector->compilation)->moves_stack_pointer = true;
}

static void select_va_start(Selector *selector, Value call)
{
    Compilation *compilation = selector->compilation;
    const Passing *own = own_passing(compilation);
    Address list = match_address(selector, operand(selector->function, call, 0)), field = list;
    int32_t offsets[] = {[GENERAL_OFFSET / 4] = 8 * (int32_t)own->general_count,
                         [VECTOR_OFFSET / 4] = GENERALS_END + 16 * (int32_t)own->vector_count};
    for (uint32_t i = 0; i < COUNT_OF(offsets); i++, field.displacement += 4)
        with_immediate(offsets[i], emit_with_address(selector, X86_MOV, 4, FORM_STORE, field, NULL, 0));
    Address areas[] = {address_in_frame(incoming_object(compilation), (int32_t)own->stack_size),
                       address_in_frame(register_save_area(compilation), 0)};
    for (uint32_t i = 0; i < COUNT_OF(areas); i++, field.displacement += 8)
        emit_with_address(selector, X86_MOV, 8, FORM_STORE, field,
                          OPERANDS(use_operand(address_value(selector, areas[i]))));
}

static uint64_t depth_of(const Selector *selector, Value call)
{
    uint64_t depth = constant_at(selector->module, operand(selector->function, call, 0))->bits;
    if (depth > DEEPEST_FRAME_WALK)
        refuse(selector->compilation, call, "a walk of more than %d frames", DEEPEST_FRAME_WALK);
    return depth;
}

static VReg walk_frames(Selector *selector, uint64_t depth)
{
    frame_of(selector->compilation)->takes_frame_address = true;
    VReg pointer = read_reserved(selector, RBP);
    while (depth--)
        pointer = load_word(selector, (Address){.base = pointer});
    return pointer;
}

static Address return_address_slot(Selector *selector, uint64_t depth)
{
    return depth ? (Address){.base = walk_frames(selector, depth), .displacement = 8}
                 : address_in_frame(incoming_object(selector->compilation), -8);
}

static MetadataId metadata_argument(const Selector *selector, Value call)
{
    return constant_at(selector->module, operand(selector->function, call, 0))->detail;
}

static Register named_register(Selector *selector, Value call, bool is_written)
{
    const Module *module = selector->module;
    MetadataId node = metadata_argument(selector, call);
    Text name = metadata_text(module, metadata_operand(module, node, 0));
    if (text_is(name, "rsp"))
        return RSP;
    if (is_written || !text_is(name, "rbp"))
        refuse(selector->compilation, call, "a global variable in the register " TEXT_FORMAT, TEXT_ARGUMENT(name));
    frame_of(selector->compilation)->takes_frame_address = true;
    return RBP;
}

static void set_stack_pointer(Selector *selector, Value value)
{
    frame_of(selector->compilation)->moves_stack_pointer = true;
    emit_sized(selector, X86_MOV, 8, OPERANDS(physical_operand(RSP), use_of(selector, value)));
}

/* The room that lies between the stack pointer and the newest dynamic alloca. */
static VReg dynamic_area_offset(Selector *selector)
{
    X86Frame *frame = frame_of(selector->compilation);
    frame->outgoing_end =
        frame->outgoing_end ?: new_frame_object(selector->machine, (FrameObject){.kind = FRAME_TEMPORARY});
    VReg end = address_value(selector, address_in_frame(frame->outgoing_end, 0)), result = new_general(selector, 8);
    emit_sized(selector, X86_SUB, 8, OPERANDS(def_operand(result), tied_operand(end), physical_operand(RSP)));
    return result;
}

/* ---- Leaving frames ---- */

static Operand jump_buffer(Selector *selector, Value call)
{
    if (frame_of(selector->compilation)->policy.has_shadow_stack)
        refuse(selector->compilation, call, "__builtin_setjmp or __builtin_longjmp under \"cf-protection-return\"");
    return implicit(RDI, use_of(selector, operand(selector->function, call, 0)));
}

/* A long jump restores only the frame and stack pointers. */
static VReg select_set_jump(Selector *selector, Value call)
{
    VReg result = new_general(selector, 4);
    Operand buffer = jump_buffer(selector, call);
    frame_of(selector->compilation)->takes_frame_address = true;
    selector->machine->returns_twice = true;
    emit(selector, X86_SET_JUMP, OPERANDS(implicit(RAX, def_operand(result)), buffer))->clobbers =
        clobbers_of_call(selector, BIT(RBP));
    return result;
}

/* The handler's address goes where the return will look for it, so many bytes from the return address. */
static void select_return_to_handler(Selector *selector, Value call)
{
    X86Frame *frame = frame_of(selector->compilation);
    frame->saves_all = frame->returns_to_handler = true;
    Address slot = {walk_frames(selector, 0), use_value(selector, operand(selector->function, call, 0)),
                    .displacement = 8};
    VReg stack = address_value(selector, slot);
    store_part(selector, (Address){.base = stack}, CLASS_GENERAL, 8,
               use_value(selector, operand(selector->function, call, 1)));
    note_call(selector);
    emit(selector, X86_RETURN_TO_HANDLER, OPERANDS(implicit(RCX, use_operand(stack))));
}

static void select_mention(Selector *selector, Value call)
{
    Text name = metadata_text(selector->module, metadata_argument(selector, call));
    if (name.length == 0)
        refuse(selector->compilation, call, "an llvm.reloc.none that names no symbol");
    emit(selector, X86_MENTION, NULL, 0)->reference =
        make_reference(REFERS_TO_NAME, intern_string(selector->module, name));
}

/* ---- Dispatch ---- */

/* NO_VREG for any other intrinsic. */
static VReg select_frame_value(Selector *selector, Value call, Intrinsic intrinsic)
{
    switch (intrinsic) {
    case INTRINSIC_ADDRESSOFRETURNADDRESS: return address_value(selector, return_address_slot(selector, 0));
    case INTRINSIC_RETURNADDRESS: return load_word(selector, return_address_slot(selector, depth_of(selector, call)));
    case INTRINSIC_EH_DWARF_CFA:
        return address_value(selector, address_in_frame(incoming_object(selector->compilation), 0));
    case INTRINSIC_FRAMEADDRESS: return walk_frames(selector, depth_of(selector, call));
    case INTRINSIC_LOCALADDRESS: return walk_frames(selector, 0);
    case INTRINSIC_EH_SJLJ_SETJMP: return select_set_jump(selector, call);
    case INTRINSIC_GET_DYNAMIC_AREA_OFFSET: return dynamic_area_offset(selector);
    case INTRINSIC_READ_REGISTER:
    case INTRINSIC_READ_VOLATILE_REGISTER: return read_reserved(selector, named_register(selector, call, false));
    case INTRINSIC_STACKADDRESS:
    case INTRINSIC_STACKSAVE: return read_reserved(selector, RSP);
    case INTRINSIC_THREAD_POINTER: return read_thread_pointer(selector);
    case INTRINSIC_THREADLOCAL_ADDRESS: return use_value(selector, operand(selector->function, call, 0));
    default: return NO_VREG;
    }
}

bool select_frame_intrinsic(Selector *selector, Value call)
{
    Intrinsic intrinsic = intrinsic_of(selector->function, call);
    switch (intrinsic) {
    case INTRINSIC_VA_START: select_va_start(selector, call); return true;
    case INTRINSIC_STACKRESTORE: set_stack_pointer(selector, operand(selector->function, call, 0)); return true;
    case INTRINSIC_WRITE_REGISTER:
        named_register(selector, call, true);
        set_stack_pointer(selector, operand(selector->function, call, 1));
        return true;
    case INTRINSIC_EH_SJLJ_LONGJMP: emit(selector, X86_LONG_JUMP, OPERANDS(jump_buffer(selector, call))); return true;
    case INTRINSIC_EH_RETURN_I64: select_return_to_handler(selector, call); return true;
    case INTRINSIC_RELOC_NONE: select_mention(selector, call); return true;
    case INTRINSIC_EH_UNWIND_INIT: frame_of(selector->compilation)->saves_all = true; return true;
    default: break;
    }
    VReg value = select_frame_value(selector, call, intrinsic);
    if (value)
        alias_vreg(selector, result_of(selector, call), value);
    return value;
}
