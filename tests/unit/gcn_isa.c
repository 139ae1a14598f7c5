/* Every GCN opcode, in every form and with random operands: llvm-mc must turn the printed text into the words that the
 * encoder gives, and the decoder must turn those back into the same text. */
#include "support/random.h"
#include "support/vec.h"
#include "target/gcn/isa.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

enum { TRIES = 400, SAMPLES = 4 };

static bool is_float(GcnType type)
{
    return type == GCN_F16 || type == GCN_F32 || type == GCN_F64;
}

static GcnOperand random_operand(Random *random, GcnType type, bool may_be_off)
{
    switch (random_below(random, 10)) {
    case 0: return may_be_off ? GCN_OFF : type == GCN_MASK ? GCN_VCC : GCN_ZERO + random_below(random, 81);
    case 1:
        return type == GCN_MASK ? GCN_VCC : is_float(type) ? GCN_FIRST_FLOAT + random_below(random, 9) : GCN_LITERAL;
    case 2: return type == GCN_A32 ? GCN_AGPR + random_below(random, 256) : GCN_VCC;
    case 3:
    case 4:
    case 5: return 4 * random_below(random, 22);
    default: return GCN_VGPR + random_below(random, 250);
    }
}

static void choose_modifiers(Random *random, GcnInst *inst, const GcnInfo *info)
{
    uint32_t present = info->sources[2] == GCN_NONE ? 3 : 7;
    if ((info->flags & (GCN_ONE_FORM | GCN_DOT)) || (info->format < GCN_VOP3 && inst->form == GCN_OWN_FORM)) {
        inst->op_sel_hi = 7;
        return;
    }
    for (uint32_t i = 0; i < (info->flags & GCN_ACCUMULATES ? 2u : 3u); i++) {
        bool is_signed = is_float(info->sources[i]) || info->sources[i] == GCN_F16X2;
        inst->negate |= (is_signed && random_one_in(random, 3)) << i;
        inst->absolute |= (is_signed && random_one_in(random, 3)) << i;
    }
    if (info->format == GCN_VOP3P || (info->flags & GCN_SELECTS_HALVES))
        inst->op_sel = random_word(random) & (present | (info->format == GCN_VOP3) << 3);
    if (info->format == GCN_VOP3P)
        inst->op_sel_hi = random_word(random) & 7;
    inst->clamps = is_float(info->destination) && inst->form != GCN_DPP_FORM && random_one_in(random, 3);
    if (info->destination == GCN_F32 && info->format != GCN_VOP3P && inst->form != GCN_DPP_FORM)
        inst->output_scale = random_below(random, 4);
}

static void choose_lane_controls(Random *random, GcnInst *inst, const GcnInfo *info)
{
    static const uint16_t controls[] = {0x1b,  0x101, 0x11f, 0x127, 0x130, 0x134,
                                        0x138, 0x13c, 0x140, 0x141, 0x142, 0x143};
    if (inst->form == GCN_DPP_FORM) {
        inst->dpp.control = controls[random_below(random, COUNT_OF(controls))];
        inst->dpp.row_mask = random_below(random, 16);
        inst->dpp.bank_mask = random_below(random, 16);
        inst->dpp.reads_zero = random_one_in(random, 2);
    } else if (inst->form == GCN_SDWA_FORM) {
        inst->sdwa.destination = random_below(random, 7);
        inst->sdwa.unused = info->format == GCN_VOPC ? GCN_UNUSED_PAD : random_below(random, 3);
        inst->sdwa.sources[0] = random_below(random, 7);
        inst->sdwa.sources[1] = random_below(random, 7);
        inst->sdwa.sign_extend =
            info->sources[0] == GCN_B32 && inst->opcode != GCN_V_CNDMASK_B32 && random_one_in(random, 2);
    }
}

static int32_t random_immediate(Random *random, const GcnInst *inst, const GcnInfo *info)
{
    if (inst->opcode == GCN_S_WAITCNT)
        return gcn_wait_immediate(
            (GcnCounts){random_below(random, 64), random_below(random, 8), random_below(random, 16)});
    if (info->format == GCN_EXPORT)
        return (12 + 20 * random_one_in(random, 2)) << 4 | random_one_in(random, 2) << 11;
    if (info->format == GCN_SOPP)
        return info->flags & GCN_BRANCHES ? (int16_t)random_word(random) : inst->opcode == GCN_S_NOP ? 3 : 0;
    if (inst->opcode == GCN_S_SET_GPR_IDX_ON)
        return random_below(random, 16);
    if (info->format == GCN_GLOBAL || info->format == GCN_SCRATCH)
        return (int32_t)sign_extend(random_word(random), 13);
    return info->format == GCN_SOPK || (info->flags & (GCN_LOADS | GCN_STORES)) ? random_below(random, 4096) : 0;
}

static GcnInst random_instruction(Random *random, GcnOpcode opcode, GcnForm form, GcnProcessor processor)
{
    const GcnInfo *info = &gcn_table[opcode];
    GcnInst inst = {
        .opcode = opcode, .form = form, .carry = form == GCN_OWN_FORM && info->format == GCN_VOP3 ? 8 : GCN_VCC};
    inst.literal = 0x1000 + random_below(random, 0x1000);
    inst.destination = random_operand(random, info->destination, gcn_is_vmem(opcode) && gcn_is_atomic(opcode));
    for (uint32_t i = 0; i < GCN_MAX_SOURCES; i++) {
        bool may_be_off = info->format == GCN_EXPORT || (info->format == GCN_SMEM && i == 1) ||
                          (i == 2 && (info->format == GCN_GLOBAL || info->format == GCN_SCRATCH)) ||
                          (i == 0 && info->format == GCN_MUBUF);
        inst.sources[i] = random_operand(random, info->sources[i], may_be_off);
    }
    if (info->format == GCN_SCRATCH && inst.sources[2] != GCN_OFF && (processor != GFX942 || random_one_in(random, 2)))
        inst.sources[0] = GCN_OFF;
    if (info->flags & GCN_ACCUMULATES)
        inst.sources[2] = inst.destination;
    if (info->flags & (GCN_LITERAL_FACTOR | GCN_LITERAL_ADDEND))
        inst.sources[info->flags & GCN_LITERAL_FACTOR ? 1 : 2] = GCN_LITERAL;
    if (info->format == GCN_SOPK || opcode == GCN_S_SETPC_B64 || opcode == GCN_S_RFE_B64 ||
        (info->flags & GCN_READS_M0))
        inst.sources[0] = opcode == GCN_S_SETREG_IMM32_B32 ? GCN_LITERAL : 8;
    if (gcn_is_vmem(opcode) && (info->flags & (GCN_LOADS | GCN_STORES)))
        inst.cache = random_word(random) &
                     (GCN_SLC | (gcn_is_atomic(opcode) ? 0 : GCN_GLC) | (processor == GFX942 ? GCN_SC1 : 0));
    inst.immediate = random_immediate(random, &inst, info);
    if (gcn_is_valu(opcode)) {
        choose_modifiers(random, &inst, info);
        choose_lane_controls(random, &inst, info);
    }
    return inst;
}

static bool has_form(const GcnInfo *info, GcnForm form)
{
    if (form == GCN_OWN_FORM)
        return true;
    if (info->format < GCN_VOP1 || info->format > GCN_VOPC || (info->flags & (GCN_ONE_FORM | GCN_DOT)))
        return false;
    bool is_narrow = info->sources[0] < GCN_B64 && (info->destination < GCN_B64 || info->format == GCN_VOPC);
    return form == GCN_LONG_FORM ||
           (is_narrow && (form == GCN_DPP_FORM ? info->format != GCN_VOPC : !(info->flags & GCN_ACCUMULATES)));
}

/* As llvm-mc shows it. */
static void put_encoding(Buffer *buffer, const uint32_t *words, uint32_t count)
{
    for (uint32_t i = 0; i < 4 * count; i++)
        put_format(buffer, "%c0x%02x", i ? ',' : '[', words[i / 4] >> 8 * (i % 4) & 255);
    put_string(buffer, "]\n");
}

typedef struct {
    Text text, encoding;
} Sample;

static Sample round_trip(Arena *arena, const GcnDecoder *decoder, const GcnInst *inst)
{
    Buffer text = {.arena = arena}, again = {.arena = arena}, encoding = {.arena = arena};
    uint32_t words[2], count = gcn_encode(inst, decoder->processor, words);
    GcnInst decoded;
    gcn_print(&text, inst, decoder->processor, TEXT(""));
    if (gcn_decode(decoder, words, &decoded) == count)
        gcn_print(&again, &decoded, decoder->processor, TEXT(""));
    put_char(&text, 0);
    put_char(&again, 0);
    assert_string_equal(text.bytes, again.bytes);
    put_encoding(&encoding, words, count);
    return (Sample){text_from(text.bytes), buffer_text(&encoding)};
}

static void agree_with_assembler(Arena *arena, GcnProcessor processor, const Sample *samples, uint32_t count)
{
    char path[] = P_tmpdir "/gcn-isa-XXXXXX", line[300];
    FILE *source = fdopen(mkstemp(path), "w");
    for (uint32_t i = 0; i < count; i++)
        fprintf(source, "%s\n", samples[i].text.bytes);
    fclose(source);
    /* NOLINTNEXTLINE(bugprone-command-processor): the command is the test's own. */
    FILE *listing = popen(
        arena_format(arena, "llvm-mc -triple=amdgcn -mcpu=%s -show-encoding %s", gcn_processors[processor].name, path)
            .bytes,
        "r");
    Vec(Text) encodings = {0};
    while (fgets(line, sizeof line, listing))
        if (strstr(line, "encoding: "))
            vec_push(arena, &encodings, arena_format(arena, "%s", strrchr(line, '[')));
    int status = pclose(listing);
    unlink(path);
    assert_int_equal(status, 0);
    assert_int_equal(encodings.count, count);
    uint32_t differences = 0;
    for (uint32_t i = 0; i < count; i++)
        if (!text_equal(encodings.items[i], samples[i].encoding) && differences++ < 20)
            print_error("%s\n  hone    " TEXT_FORMAT "  llvm-mc %s", samples[i].text.bytes,
                        TEXT_ARGUMENT(samples[i].encoding), encodings.items[i].bytes);
    assert_int_equal(differences, 0);
}

static void every_opcode_agrees_with_llvm_mc(void **state)
{
    (void)state;
    static GcnDecoder decoder;
    Arena arena = {0};
    Random random = {1};
    for (unsigned processor = 0; processor < GCN_PROCESSOR_COUNT; processor++) {
        gcn_decoder_init(&decoder, processor);
        Vec(Sample) samples = {0};
        for (unsigned opcode = 0; opcode < GCN_OPCODE_COUNT; opcode++)
            for (GcnForm form = 0; form <= GCN_DPP_FORM && gcn_exists_on(opcode, processor); form++) {
                uint32_t found = 0, wanted = has_form(&gcn_table[opcode], form) ? SAMPLES : 0;
                for (uint32_t try = 0; found < wanted && try < TRIES * SAMPLES * SAMPLES; try++) {
                    GcnInst inst = random_instruction(&random, opcode, form, processor);
                    if (gcn_broken_rule(&inst, processor))
                        continue;
                    vec_push(&arena, &samples, round_trip(&arena, &decoder, &inst));
                    found++;
                }
                if (wanted && !found)
                    fail_msg("no operands suit %s in form %d", gcn_table[opcode].name, form);
            }
        agree_with_assembler(&arena, processor, samples.items, samples.count);
    }
    arena_free(&arena);
}

static void shortest_form_is_chosen(void **state)
{
    (void)state;
    GcnInst inst = {GCN_V_CMP_LT_I32, .destination = GCN_VCC, .sources = {GCN_VGPR, 4}};
    gcn_choose_form(&inst);
    assert_true(inst.opcode == GCN_V_CMP_GT_I32 && inst.form == GCN_OWN_FORM && inst.sources[0] == 4);

    /* The amount of a shift cannot change places. */
    inst = (GcnInst){GCN_V_LSHLREV_B32, .destination = GCN_VGPR, .sources = {GCN_VGPR, 4}};
    gcn_choose_form(&inst);
    assert_true(inst.form == GCN_LONG_FORM && inst.sources[1] == 4);
}

static void broken_rules_are_named(void **state)
{
    (void)state;
    GcnInst inst = {GCN_V_FMA_F32, .destination = GCN_VGPR, .sources = {4, 4, GCN_ZERO}};
    assert_null(gcn_broken_rule(&inst, GFX900));
    inst.sources[1] = 5;
    assert_string_equal(gcn_broken_rule(&inst, GFX900), "it reads more than one SGPR or literal");

    inst = (GcnInst){GCN_V_ADD_F64, .destination = GCN_VGPR + 1, .sources = {GCN_VGPR, GCN_VGPR}};
    assert_null(gcn_broken_rule(&inst, GFX906));
    assert_string_equal(gcn_broken_rule(&inst, GFX90A), "a vector tuple must start at an even register");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_opcode_agrees_with_llvm_mc),
        cmocka_unit_test(shortest_form_is_chosen),
        cmocka_unit_test(broken_rules_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
