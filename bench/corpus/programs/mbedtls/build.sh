# Mbed TLS: ciphers, hashes and long arithmetic, all in plain C.
from_source mbedtls
clang_module module -Imbedtls/include '-DMBEDTLS_CONFIG_FILE="chosen.h"' -- driver.c \
    mbedtls/library/{aes,bignum,chacha20,chachapoly,cipher,cipher_wrap,constant_time,des,ecp,ecp_curves,gcm}.c \
    mbedtls/library/{md5,platform_util,poly1305,sha1,sha256,sha512}.c
link_with cc
run_with 30
