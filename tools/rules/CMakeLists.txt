add_executable(rules main.c expand.c parse.c check.c write_table.c write_json.c ${PROJECT_SOURCE_DIR}/src/ir/opcode.c)
target_include_directories(rules PRIVATE ${PROJECT_SOURCE_DIR}/src)

# Sorted by name, which is the order of priority. The prelude's definitions must come first.
file(GLOB rule_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/opt/simplify/rules/*.rules)
list(PREPEND rule_files ${PROJECT_SOURCE_DIR}/src/opt/simplify/rules/prelude.defs)
hone_generate(rules opt/simplify/rule_table.c ${rule_files})
hone_generate(rules opt/simplify/rules.json ${rule_files})
