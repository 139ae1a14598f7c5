/* Every x86 opcode, in every form and size, with random registers and addresses. llvm-mc must turn the printer's text
 * into the encoder's bytes and relocations, and GNU as must accept it too. */
#include "support/random.h"
#include "target/x86/emit/arrange.h"
#include "target/x86/emit/emit.h"
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { TRIES = 8 };

typedef struct {
    uint32_t text, bytes; /* Where it starts in each. */
} Sample;

static Arena arena;
static Random randomness;
static Fragment text = {.contents.arena = &arena, .is_assembly = true}, code = {.contents.arena = &arena};
static Vec(Sample) samples;

/* ---- Making instructions ---- */

static Register any_register(bool is_vector)
{
    return (Register)(random_one_in(&randomness, 4) ? 0 : random_below(&randomness, 16)) + (is_vector ? XMM0 : 0);
}

static int32_t any_number(void)
{
    static const int32_t edges[] = {0, 1, -1, 127, 128, -128, -129, 0x1234, INT32_MAX, INT32_MIN};
    return edges[random_below(&randomness, COUNT_OF(edges))];
}

static void add_operand(MInst *inst, Operand operand)
{
    inst->operands[inst->operand_count++] = operand;
}

static void add_address(MInst *inst, bool is_gather)
{
    bool has_base = !random_one_in(&randomness, 4), has_index = is_gather || random_one_in(&randomness, 2);
    if (has_base)
        add_operand(inst, as_base(physical_operand(any_register(false))));
    if (has_index) {
        add_operand(inst, as_index(physical_operand(is_gather ? XMM15 : (Register)random_below(&randomness, RSP))));
        inst->mode = (uint8_t)random_below(&randomness, 4);
    }
    inst->displacement = any_number();
    if (random_one_in(&randomness, 3)) {
        inst->reference = make_reference(REFERS_TO_NAME, 1);
        inst->displacement /= 2;
    }
    if (random_one_in(&randomness, 8) && inst->opcode != X86_LEA)
        inst->mode |= random_one_in(&randomness, 2) ? SEGMENT_FS : SEGMENT_GS;
}

/* The shape that tells which registers the instruction has. */
static InstructionShape arranged_shape(MInst inst, bool has_avx)
{
    Operand any = physical_operand(RCX);
    inst.operands = &any;
    inst.operand_count = 1;
    Arrangement arranged;
    arrange(&inst, has_avx, &arranged);
    return arranged.shape;
}

static void add_registers_to(MInst *inst, bool has_avx)
{
    InstructionShape shape = arranged_shape(*inst, has_avx);
    const ShapeInfo *info = &shape_info[shape];
    for (uint32_t i = 0; i < info->count; i++) {
        Register reg = any_register(info->kinds[i] >= KIND_VECTOR);
        if (shape == SHAPE_GATHER)
            reg = (Register)(XMM0 + 3 * i + 7 * random_below(&randomness, 2));
        else if (!has_avx && i == 1 && (info->fields[1] == IN_VVVV || shape == SHAPE_V_X))
            reg = inst->operands[0].reg;
        else if (!has_avx && info->fields[i] == IN_IMMEDIATE)
            reg = XMM0;
        if (info->fields[i] != IN_RM || !(inst->form & FORM_MEMORY))
            add_operand(inst, physical_operand(reg));
    }
}

static void add_immediate(MInst *inst)
{
    InstructionShape shape = x86_opcodes[inst->opcode].shape;
    bool is_whole = shape == SHAPE_ARITHMETIC || shape == SHAPE_MOVE || shape == SHAPE_TEST ||
                    shape == SHAPE_MULTIPLY || shape == SHAPE_PUSH;
    inst->immediate = is_whole ? any_number() : shape == SHAPE_SHIFT ? 1 + (int32_t)random_below(&randomness, 3) : 0x0e;
    if (is_whole && inst->size >= 4 && !(inst->form & FORM_MEMORY) && random_one_in(&randomness, 8))
        inst->reference = make_reference(REFERS_TO_NAME, 1);
}

static void add_sample(uint16_t opcode, uint8_t size, uint8_t form, bool has_avx)
{
    Operand operands[8];
    MInst inst = {opcode, .size = size, .form = form, .operands = operands};
    inst.condition = (uint8_t)random_below(&randomness, 16);
    InstructionShape shape = x86_opcodes[opcode].shape;
    if (form & FORM_IMMEDIATE || has_trait(opcode, TAKES_BYTE))
        add_immediate(&inst);
    if (opcode == X86_MOVABS)
        inst.wide_immediate = random_word(&randomness);
    if (shape == SHAPE_BRANCH && form == FORM_REGISTERS && random_one_in(&randomness, 2))
        inst.reference = make_reference(REFERS_TO_NAME, 1);
    else
        add_registers_to(&inst, has_avx);
    if (form & FORM_MEMORY)
        add_address(&inst, shape == SHAPE_GATHER);
    if (opcode == X86_XCHG && form == FORM_REGISTERS && (operands[0].reg == RAX || operands[1].reg == RAX))
        return; /* Assemblers know a shorter form of it. */
    if ((opcode == X86_MOVD_IN || opcode == X86_MOVD_OUT) && form != FORM_REGISTERS && size == 8)
        return; /* Its text is also that of MOVQ, which does the same. */
    if (shape == SHAPE_ARITHMETIC && form == FORM_IMMEDIATE && inst.reference.kind && operands[0].reg == RAX)
        return; /* And here llvm-mc passes one over. */
    if (form & FORM_STORE && (opcode == X86_ADD || opcode == X86_XADD || opcode == X86_CMPXCHG) &&
        random_one_in(&randomness, 2))
        inst.form |= FORM_LOCKED;

    vec_push(&arena, &samples, (Sample){(uint32_t)text.contents.length, (uint32_t)code.contents.length});
    x86_print(&inst, has_avx, &text);
    x86_encode(&inst, has_avx, &code);
}

/* ---- Which forms and sizes exist ---- */

static bool has_form(uint16_t opcode, uint8_t form)
{
    const X86Opcode *info = &x86_opcodes[opcode];
    bool has_immediate = form & FORM_IMMEDIATE;
    if (info->traits & (form & FORM_MEMORY ? ONLY_REGISTERS : ONLY_MEMORY))
        return false;
    switch (info->shape) {
    case SHAPE_PSEUDO: return false;
    case SHAPE_PLAIN: return form == FORM_REGISTERS || (opcode == X86_RET && form == FORM_IMMEDIATE);
    case SHAPE_SIZED:
    case SHAPE_IN_OPCODE: return form == FORM_REGISTERS;
    case SHAPE_M:
    case SHAPE_VECTOR_M: return form == FORM_LOAD;
    case SHAPE_ARITHMETIC:
    case SHAPE_MOVE: return !has_immediate || !(form & FORM_LOAD);
    case SHAPE_TEST:
    case SHAPE_BIT_TEST:
    case SHAPE_SHIFT:
    case SHAPE_DOUBLE_SHIFT: return !(form & FORM_LOAD);
    case SHAPE_MULTIPLY: return !(form & FORM_STORE);
    case SHAPE_PUSH:
    case SHAPE_VECTOR_SHIFT: return form <= FORM_LOAD;
    case SHAPE_G_G:
    case SHAPE_X_X:
    case SHAPE_XX_X: return !has_immediate && (form & FORM_STORE ? info->other_code : info->code);
    default:
        return form == FORM_REGISTERS || form == (shape_info[info->shape].fields[0] == IN_RM ? FORM_STORE : FORM_LOAD);
    }
}

/* Sizes are powers of two, so a set of them is their sum. */
static uint32_t sizes_of(uint16_t opcode, bool has_avx)
{
    const X86Opcode *info = &x86_opcodes[opcode];
    const ShapeInfo *shape = &shape_info[info->shape];
    if (info->shape == SHAPE_VECTOR_M)
        return 4;
    if ((shape->is_vector && !shape->is_sized) || info->shape == SHAPE_VECTOR_SHIFT)
        return info->traits & ONLY_YMM ? 32 : has_avx && !(info->traits & ONLY_XMM) ? 16 + 32 : 16;
    if (opcode == X86_CRC32)
        return 1 + 2 + 4;
    if (info->code & W1 || opcode == X86_CRC32Q || opcode == X86_MOVSX32 ||
        (info->shape >= SHAPE_PUSH && info->shape <= SHAPE_BRANCH))
        return 8;
    if (shape->is_vector || info->traits & ONLY_VEX || info->shape == SHAPE_G_W || opcode == X86_BSWAP ||
        opcode == X86_MOVNTI)
        return 4 + 8;
    bool has_rep = strchr(info->mnemonic, ' '); /* Assemblers put that before the prefix for 16 bits. */
    return (info->traits & HAS_BYTE_FORM ? 1 : 0) + (has_rep ? 0 : 2) + 4 + 8;
}

static void add_samples_of(uint16_t opcode, bool has_avx)
{
    for (uint8_t form = 0; form <= (uint8_t)(FORM_STORE | FORM_IMMEDIATE); form++)
        for (uint32_t size = 1; size <= 32 && has_form(opcode, form); size *= 2)
            for (uint32_t i = 0; i < TRIES && sizes_of(opcode, has_avx) & size; i++)
                add_sample(opcode, (uint8_t)size, form, has_avx);
}

/* ---- Judging them ---- */

static void write_source(const char *path)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    uint32_t done = 0;
    for_each (fixup, &text.fixups) {
        fprintf(file, "%.*ssymbol", (int)(fixup->offset - done), text.contents.bytes + done);
        done = fixup->offset;
    }
    fwrite(text.contents.bytes + done, 1, text.contents.length - done, file);
    fclose(file);
}

static Text output_of(Text command)
{
    FILE *pipe = popen(command.bytes, "r"); /* NOLINT(bugprone-command-processor): the command is the test's own. */
    Buffer output = {.arena = &arena};
    for (size_t got; (got = fread(buffer_reserve(&output, BUFSIZ), 1, BUFSIZ, pipe));)
        output.length += got;
    assert_int_equal(pclose(pipe), 0);
    return buffer_text(&output);
}

static const Elf64_Shdr *section_of_type(Text object, uint32_t type)
{
    const Elf64_Shdr *header = (const Elf64_Shdr *)(object.bytes + ((const Elf64_Ehdr *)object.bytes)->e_shoff);
    while (header->sh_type != type)
        header++;
    return header;
}

static void compare_with(Text object)
{
    const char *bytes = object.bytes + section_of_type(object, SHT_PROGBITS)->sh_offset;
    for (const Sample *sample = samples.items; sample + 1 < samples.items + samples.count; sample++)
        if (memcmp(bytes + sample->bytes, code.contents.bytes + sample->bytes, sample[1].bytes - sample->bytes) != 0)
            fail_msg("llvm-mc has other bytes for %.*s", (int)(sample[1].text - sample->text),
                     text.contents.bytes + sample->text);
    assert_int_equal(section_of_type(object, SHT_PROGBITS)->sh_size, code.contents.length);

    const Elf64_Shdr *relocations = section_of_type(object, SHT_RELA);
    assert_int_equal(relocations->sh_size / sizeof(Elf64_Rela), code.fixups.count);
    const Elf64_Rela *entry = (const Elf64_Rela *)(object.bytes + relocations->sh_offset);
    for_each (fixup, &code.fixups) {
        assert_int_equal(entry->r_offset, fixup->offset);
        assert_int_equal(ELF64_R_TYPE(entry->r_info), fixup->type);
        assert_int_equal(entry++->r_addend, fixup->addend);
    }
}

static void assemblers_agree(void **state)
{
    (void)state;
    for (uint16_t opcode = M_FIRST_OF_TARGET; opcode < (uint16_t)X86_OPCODE_END; opcode++) {
        uint32_t before = samples.count;
        if (!has_trait(opcode, ONLY_VEX))
            add_samples_of(opcode, false);
        add_samples_of(opcode, true);
        assert_true(samples.count > before || x86_opcodes[opcode].shape == SHAPE_PSEUDO);
    }
    print_message("%u instructions\n", samples.count);
    vec_push(&arena, &samples, (Sample){(uint32_t)text.contents.length, (uint32_t)code.contents.length});

    char path[] = "/tmp/hone-forms-XXXXXX";
    close(mkstemp(path));
    write_source(path);
    compare_with(output_of(arena_format(&arena, "llvm-mc -triple=x86_64-linux -filetype=obj %s", path)));
    output_of(arena_format(&arena, "as --64 %1$s -o %1$s.o && rm %1$s %1$s.o", path));
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(assemblers_agree)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
