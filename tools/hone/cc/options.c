/* Every option that clang's driver hands to `clang -cc1` is on one of these lists, or is refused. So one that only LLVM
 * would read cannot be lost, whichever clang it comes from. */
#include "options.h"

/* Their work is done in the front end, or is all in the IR. Each stands for its `no-` form too, and for any `=VALUE`.
 * Those of nearly every job come first. */
static const char FOR_FRONT_END[] =
    "-cc1 -triple -o -x -D* -U* -I* -W* -internal-* -target-* -tune-cpu -resource-dir -main-file-name -disable-free "
    "-clear-ast-before-backend -disable-llvm-verifier -discard-value-names -pic-* -mframe-pointer -fmath-* -ffp-* "
    "-frounding-math -mconstructor-aliases -funwind-tables -debug-info-kind -dwarf-version -ferror-limit -fgnu* "
    "-fdebug-compilation-dir -fcoverage-compilation-dir -fskip-odr-check-in-gmf -fdeprecated-macro -fcxx-* "
    "-fexceptions -std -M* -dependency-* -sys-header-deps -dumpdir -fhalf-no-semantic-interposition "
    /* Searching and preprocessing. */
    "-include* -imacros* -isys* -iquote* -idirafter* -iprefix* -iwith* -iframework* -ivfsoverlay* -vfsoverlay* -F* "
    "-c-isystem -cxx-isystem* -objc* -nobuiltininc -nostd* -stdlib --embed-dir --system-header-prefix -undef -C -CC -P "
    "--no-system-header-prefix -dD -dE -dI -dM -H -header-include-* --show-includes -fshow-* -fdepfile-entry -pthread "
    "-source-date-epoch -static-define -traditional-cpp -working-directory -remap-file -fdirectives-only -frewrite-* "
    "-fkeep-* -fminimize-whitespace -fuse-line-directives -ffile-reproducible -fmacro-* -fdebug-prefix-map "
    "-fcoverage-prefix-map -fdefine-target-os-macros -finitial-counter-value -fmax-* "
    /* Diagnostics, and the front end's own reports. */
    "-w -v -R* -pedantic* -verify* --warning-* -fdiagnostics-* -fcolor-diagnostics -fansi-escape-codes -fcaret-* "
    "-fmessage-length -felide-* -fspell-checking* -ftabstop -fsafe-buffer-* -diagnostic-log-file -fdump-* "
    "-serialize-diagnostic-file -ftime-trace* -ftemp-file -print-stats -stats-file* -load -add-plugin -plugin-arg-* "
    /* Modules and precompiled headers. */
    "-fmodule* -module-* -fimplicit-module* -fprebuilt-* -fbuild-session-* -fdisable-module-hash -fpch-* -pch-* "
    "-fvalidate-* -fallow-pc* -building-pch-with-obj -relocatable-pch -chain-include -fapinotes* -fsystem-module "
    "-fretain-comments-from-system-headers -fforce-check-cxx20-modules-input-files "
    /* Languages and their dialects. */
    "-fobjc-* -fblocks* -fconstant-* -fescaping-block-tail-calls -fopenmp* -fnoopenmp-* -fopenacc -cl-* -fcuda-* "
    "-fhip-* -fgpu-* -foffload-* -aux-* -cuid -fdeclare-opencl-builtins -finclude-default-header -mlink-* -nogpulib* "
    "--offload* --no-offload* --gpu-max-threads-per-block -mprintf-kind -fatomic-* -fincremental-extensions "
    "-fconvergent-functions -fms-* -fborland-extensions -fdeclspec -fdelayed-template-parsing -fasm-blocks -inline-asm "
    "-fapple-pragma-pack -fxl-pragma-pack -fpascal-strings -fdigraphs -ftrigraphs -fdollars-in-identifiers -fchar8_t "
    "-fcoro* -fconstexpr-* -ftemplate-* -fbracket-depth -foperator-* -faccess-control -fassum* -fknr-functions "
    "-fraw-string-literals -fnamed-loops -fdefer-ts -fenable-matrix -fmatrix-* -ffixed-point -ffreestanding -fbuiltin* "
    "-fconst-strings -fwritable-strings -flax-vector-conversions -fparse-all-comments -fcomment-block-commands "
    "-fallow-editor-placeholders -fcomplete-member-pointers -frecovery-ast* -fignore-exceptions -fexternc-nounwind "
    "-fexperimental-library -fexperimental-new-constant-interpreter -fexperimental-late-parse-attributes "
    "-fexperimental-bounds-safety -fexperimental-lifetime-safety* -fexperimental-max-bitint-width "
    /* Layout, linkage and calls. */
    "-fsigned-* -fwchar* -fshort-enums -fpack-struct -malign-double -mlong-double-* -fnative-* -frandomize-layout-* "
    "-fpcc-struct-return -freg-struct-return -fdefault-calling-conv -mregparm -regcall4 -fextend-arguments -fc++-* "
    "-fclang-abi-compat -fexperimental-relative-c++-abi-vtables -fexperimental-omit-vtable-rtti -frtti* -fnew-* "
    "-faligned-alloc* -fsized-deallocation -fcheck-new -fthreadsafe-statics -fuse-cxa-atexit -fforce-emit-vtables "
    "-fregister-global-dtors-with-atexit -fvisibility* -ftype-visibility -fapply-global-visibility-to-externs -fcommon "
    "-fsemantic-interposition -fdirect-access-external-data -fplt -ftls-model -femit-all-decls -fmerge-all-constants "
    "-funique-internal-linkage-names -funique-source-file-identifier -fautolink --dependent-lib --linker-option "
    "-mcmodel -mlarge-data-threshold -mcode-object-version -mamdgpu-ieee -Qn -Qy -record-command-line "
    "-fforce-enable-int128 -fbitfield-type-align -mprefer-vector-width "
    /* Arithmetic, and what the optimizer may take for granted. */
    "-ffast-math -ffinite-* -funsafe-math-optimizations -fapprox-func -freciprocal-math -mreassociate -menable-* "
    "-fdenormal-* -fcx-* -complex-range -fcomplex-arithmetic -ffloat16-* -fbfloat16-* -fprotect-parens -mfpmath "
    "-fexperimental-strict-floating-point -fwrapv* -ftrapv* -fstrict-* -relaxed-aliasing -struct-path-tbaa "
    "-new-struct-path-tbaa -pointer-tbaa -fdelete-null-pointer-checks -enable-noundef-analysis -opaque-pointers "
    "-fpass-by-value-is-noalias -ffine-grained-bitfield-accesses -disable-lifetime-markers -disable-O0-optnone "
    "-finline* -funroll-loops -fjump-tables -foptimize-sibling-calls -fextend-variable-liveness -default-function-attr "
    /* Frames and hardening. The back end refuses what it lacks of these. */
    "-stack-protector* -mstack* -fstack-clash-protection -fcf-protection -ftrivial-auto-var-init* -disable-red-zone "
    "-fzero-call-used-regs -mfunction-return -mspeculative-load-hardening -fsplit-stack -fwarn-stack-size -munwind-* "
    "-function-alignment -fpatchable-function-entry -fpatchable-function-entry-* -finstrument-function* -pg -mfentry "
    "-mnop-mcount -mrecord-mcount -msoft-float -mfloat-abi -implicit-float "
    /* What debug info describes. */
    "-dwarf-* -debug-forward-template-params -fuse-ctor-homing -feliminate-unused-debug-types -gcolumn-info -gsrc-hash "
    "-ginline-line-tables -gsimple-template-names -gtemplate-alias -gomit-unreferenced-methods -gstructor-* -gdwarf32";

/* By the recipe, or because hone always does so. */
static const char HONOURED[] =
    "-O* -emit-obj -S -emit-llvm -emit-llvm-bc -disable-llvm-passes -mrelocation-model -vectorize-loops -vectorize-slp "
    "-ffunction-sections -fdata-sections --compress-debug-sections* -ftime-report* -fdwarf2-cfi-asm -mnoexecstack "
    "-fno-integrated-as -no-integrated-as --mrelax-relocations -save-temps=* -mllvm";
static const char HONOURED_FOR_LLVM[] = "-enable-matrix";

/* No program can tell. docs/cc.md lists the main ones as the user would write them. */
static const char IGNORED[] =
    "-faddrsig -debugger-tuning=* -gkey-instructions -mrelax-all -fverbose-asm -fno-verbose-asm -falign-loops=* "
    "-fveclib=* -floop-interchange -fno-loop-interchange -fexperimental-loop-fusion -fmerge-functions -mrecip* "
    "-fsplit-machine-functions -fpartition-static-data-sections -fdevirtualize-speculatively "
    "-mskip-rax-setup -mthread-model -fbinutils-version=* -funified-lto -fno-unified-lto -fsplit-lto-unit "
    "-debug-info-macro* -gpubnames -ggnu-pubnames -gstrict-dwarf -gcall-site-info -gno-call-site-info "
    "-fdebug-ranges-base-address -fsplit-dwarf-inlining -fno-dwarf-directory-asm -fno-preserve-as-comments "
    "-massembler-* -emit-llvm-uselists -no-emit-llvm-uselists -object-file-name=* "
    "--output-asm-variant=* -gno-key-instructions -mno-skip-rax-setup -fno-devirtualize-speculatively "
    /* These only adjust something that is refused. */
    "-fsanitize-* -fno-sanitize* -fprofile-update=* -fprofile-list=* -fprofile-sample-accurate";

static const char IGNORED_FOR_LLVM[] =
    "-treat-scalable-fixed-error-as-warning -generate-arange-section -generate-type-units -x86-asm-syntax=att "
    "-enable-machine-outliner* -global-isel* -x86-branches-within-32B-boundaries -x86-align-branch* "
    "-x86-pad-max-prefix-size=* -amdgpu-internalize-symbols -memprof-annotate-static-data-prefix";

/* Those that a list above would take, that come with others, or that the user spells differently. */
static const struct {
    const char *options;
    const char *flag;
} REFUSED[] = {
    {"-fsanitize=* -fsanitize-coverage-* -fms-hotpatch -fms-secure-hotpatch* -fxray-instrument", NULL},
    {"-coverage-notes-file* -coverage-data-file*", "--coverage, -fprofile-arcs or -ftest-coverage"},
    {"-fprofile-instrument=clang", "-fprofile-instr-generate"},
    {"-fprofile-instrument=*", "-fprofile-generate"},
    {"-fprofile-instrument-use*", "-fprofile-use"},
    {"-split-dwarf-file -split-dwarf-output", "-gsplit-dwarf"},
    {"-stack-usage-file", "-fstack-usage"},
    {"-opt-record-file", "-fsave-optimization-record"},
    {"-enable-tlsdesc", "-mtls-dialect=gnu2"},
    {"-exception-model=sjlj", "-fsjlj-exceptions"},
    {"-mrelax-relocations=no", "-Wa,-mrelax-relocations=no"},
    {"-msse2avx", "-Wa,-msse2avx"},
    {"--crel", "-Wa,--crel"},
    {"--gsframe", "-Wa,--gsframe"},
};

/* The next word is their value, and may well start with a dash. */
static const char WITH_DASHED_VALUE[] = "-target-feature -aux-target-feature -mllvm -plugin-arg-* -main-file-name -o "
                                        "-dumpdir -MT -dependency-file -I -include -dwarf-debug-flags";

_Noreturn void refuse_option(const char *option)
{
    die("unsupported option '%s'", option);
}

static bool is_for_front_end(const char *option)
{
    char *name = copy_as_string(option, strcspn(option, "="));
    char *negation = matches(name, "-no-*") ? name + 1 : matches(name, "-fno-* -mno-* -gno-*") ? name + 2 : NULL;
    if (negation)
        memmove(negation, negation + strlen("no-"), strlen(negation) - strlen("no-") + 1);
    return matches(name, FOR_FRONT_END);
}

static void check_llvm_option(const char *option, bool writes_assembly)
{
    bool is_intel = matches(option, "-x86-asm-syntax=intel");
    if (is_intel ? writes_assembly : !matches(option, HONOURED_FOR_LLVM) && !matches(option, IGNORED_FOR_LLVM))
        refuse_option(is_intel ? "-masm=intel" : FORMAT_WORD("-mllvm %s", option));
}

void check_options(const Words *job, bool writes_assembly)
{
    for (size_t i = 0; i < sizeof REFUSED / sizeof *REFUSED; i++) {
        const char *option = last_match(job, REFUSED[i].options);
        if (option)
            refuse_option(REFUSED[i].flag ? REFUSED[i].flag : option);
    }
    for (size_t i = 1; i + 1 < job->count; i++) { /* The last word is the source. */
        const char *option = job->items[i];
        if (option[0] == '-' && !matches(option, HONOURED) && !matches(option, IGNORED) && !is_for_front_end(option))
            refuse_option(option);
        if (matches(option, "-mllvm"))
            check_llvm_option(job->items[i + 1], writes_assembly);
        i += matches(option, WITH_DASHED_VALUE);
    }
}
