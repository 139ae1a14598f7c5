/* Encrypts and hashes a buffer, multiplies points on two curves, and raises to a long power. */
#include "bench.h"
#include "mbedtls/chachapoly.h"
#include "mbedtls/des.h"
#include "mbedtls/ecp.h"
#include "mbedtls/gcm.h"
#include "mbedtls/md5.h"
#include "mbedtls/sha1.h"
#include "mbedtls/sha256.h"
#include "mbedtls/sha512.h"

enum { N = 1 << 18 };

static int random_bytes(void *unused, unsigned char *bytes, size_t n) {
    while (n--) *bytes++ = (unsigned char)rnd();
    return 0;
}

static uint64_t mix_number(uint64_t h, const mbedtls_mpi *number) {
    unsigned char bytes[256];
    CHECK(!mbedtls_mpi_write_binary(number, bytes, sizeof bytes));
    return mix_bytes(h, bytes, sizeof bytes);
}

static uint64_t encrypt(unsigned char *data) {
    unsigned char key[32], nonce[12], tag[16];
    random_bytes(NULL, key, sizeof key);
    random_bytes(NULL, nonce, sizeof nonce);
    mbedtls_gcm_context gcm;
    mbedtls_chachapoly_context chacha;
    mbedtls_des_context des;
    mbedtls_gcm_init(&gcm);
    mbedtls_chachapoly_init(&chacha);
    mbedtls_des_init(&des);
    CHECK(!mbedtls_gcm_setkey(&gcm, MBEDTLS_CIPHER_ID_AES, key, 256) && !mbedtls_chachapoly_setkey(&chacha, key));
    CHECK(!mbedtls_gcm_crypt_and_tag(&gcm, MBEDTLS_GCM_ENCRYPT, N, nonce, 12, NULL, 0, data, data, 16, tag));
    CHECK(!mbedtls_chachapoly_encrypt_and_tag(&chacha, N, nonce, tag, 16, data, data, tag));
    CHECK(!mbedtls_des_setkey_enc(&des, key) && !mbedtls_des_crypt_cbc(&des, MBEDTLS_DES_ENCRYPT, N / 2, nonce, data, data));
    mbedtls_gcm_free(&gcm);
    return mix_bytes(mix_bytes(0, tag, 16), data, N);
}

static uint64_t digest(const unsigned char *data) {
    unsigned char sums[4][64] = {0};
    CHECK(!mbedtls_md5_ret(data, N, sums[0]) && !mbedtls_sha1_ret(data, N, sums[1]));
    CHECK(!mbedtls_sha256_ret(data, N, sums[2], 0) && !mbedtls_sha512_ret(data, N, sums[3], 0));
    return mix_bytes(0, sums, sizeof sums);
}

static uint64_t make_key(mbedtls_ecp_group_id curve) {
    mbedtls_ecp_keypair pair;
    mbedtls_ecp_keypair_init(&pair);
    CHECK(!mbedtls_ecp_gen_key(curve, &pair, random_bytes, NULL));
    uint64_t h = mix_number(0, &pair.Q.X);
    mbedtls_ecp_keypair_free(&pair);
    return h;
}

static uint64_t power(void) {
    mbedtls_mpi numbers[4];
    for (int i = 0; i < 4; i++) {
        mbedtls_mpi_init(&numbers[i]);
        CHECK(!mbedtls_mpi_fill_random(&numbers[i], 192, random_bytes, NULL) && !mbedtls_mpi_set_bit(&numbers[i], 0, 1));
    }
    CHECK(!mbedtls_mpi_exp_mod(&numbers[0], &numbers[1], &numbers[2], &numbers[3], NULL));
    uint64_t h = mix_number(0, &numbers[0]);
    for (int i = 0; i < 4; i++) mbedtls_mpi_free(&numbers[i]);
    return h;
}

int main(int argc, char **argv) {
    unsigned char *data = (unsigned char *)make_text(N);
    uint64_t ciphers = 0, digests = 0, curves = 0, powers = 0;
    for (int round = scale_of(argc, argv); round--;) {
        ciphers = mix(ciphers, encrypt(data));
        digests = mix(digests, digest(data));
        curves = mix(curves, make_key(MBEDTLS_ECP_DP_SECP256R1));
        curves = mix(curves, make_key(MBEDTLS_ECP_DP_CURVE25519));
        powers = mix(powers, power());
    }
    report("ciphers", ciphers);
    report("digests", digests);
    report("curves", curves);
    report("powers", powers);
    return 0;
}
