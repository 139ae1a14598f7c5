/* Encodes and decodes a noisy chord as speech, as both, and as music. */
#include "bench.h"
#include "opus.h"

enum { RATE = 48000, FRAME = 960 };

static uint64_t round_trip(int application, int bitrate, int frames) {
    int error;
    OpusEncoder *encoder = opus_encoder_create(RATE, 2, application, &error);
    OpusDecoder *decoder = opus_decoder_create(RATE, 2, &error);
    CHECK(encoder && decoder && opus_encoder_ctl(encoder, OPUS_SET_BITRATE(bitrate)) == OPUS_OK);
    uint64_t h = 0;
    for (int frame = 0, t = 0; frame < frames; frame++) {
        opus_int16 samples[2 * FRAME];
        unsigned char packet[1500];
        int period = 150 + frame / 10 % 30 * 7;
        for (int i = 0; i < 2 * FRAME; i++, t += i % 2)
            samples[i] = (t % period * 60 - period * 30) + (t % (i % 2 ? 77 : 101)) * 25 + (int)(rnd() % 600);
        int size = opus_encode(encoder, samples, FRAME, packet, sizeof packet);
        int lost = frame % 50 == 49;
        CHECK(size > 0 && opus_decode(decoder, lost ? NULL : packet, size, samples, FRAME, 0) == FRAME);
        h = mix_bytes(mix_bytes(h, packet, size), samples, sizeof samples);
    }
    opus_encoder_destroy(encoder);
    opus_decoder_destroy(decoder);
    return h;
}

int main(int argc, char **argv) {
    int frames = scale_of(argc, argv);
    report("speech", round_trip(OPUS_APPLICATION_VOIP, 12000, frames));
    report("hybrid", round_trip(OPUS_APPLICATION_VOIP, 32000, frames));
    report("music", round_trip(OPUS_APPLICATION_AUDIO, 128000, frames));
    return 0;
}
