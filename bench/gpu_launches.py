"""Launches for the kernels of bench/gpu/make-kernels: sizes and inputs that reach each one's main loop."""

import hashlib
import struct
from dataclasses import dataclass


@dataclass
class Launch:
    grid: str
    block: str
    arguments: list[str]  # as `hone run --gpu` takes them
    kernel: str = ""  # if there are several


# A row is the grid, the workgroup and the arguments. A bare number is an i32, or with a point an f32.
# R stands for a buffer of the kernel's own precision, and A for a scalar of it.
GEMV = "0 R 0 132 R 0 1 R 0 1 0 0 0 0"
CONVOLUTION = "14 14 2 12 12 3 3 0 0 1 1 1 1"
CLBLAST = {
    "Xaxpy": "2 256 1500 A R 3 2 R 5 1",
    "XaxpyFaster": "2 256 3072 A R R",
    "Xdot": "2 64 700 R 3 2 R 5 1 R 1",
    "XdotEpilogue": "1 64 R R 3",
    "Xnrm2": "2 64 700 R 3 2 R",
    "Xnrm2Epilogue": "1 64 R R 3",
    "Xamax": "2 64 700 R 3 2 R buffer:u32:0/64",
    "Xger": "2,3 16,4 50 21 A R 1 1 R 2 2 R 3 53 0",
    "Xher2": "3,3 8,8 21 A R 1 1 R 2 2 R 3 23 1 0",
    "Xgemv": f"2 64 100 90 A A {GEMV}",
    "XgemvFast": f"1 64 128 128 A A {GEMV}",
    "XgemvFastRot": f"2 32 64 64 A A {GEMV}",
    "trsv_forward": "1 32 29 R 1 33 R 2 1 R 3 1 0 0 0",
    "TransposeMatrixFast": "2,2 16,16 128 R R A",
    "CopyPadMatrix": "2,2 8,8 25 20 27 1 R 30 28 31 2 R A 0",
    "InvertDiagonalBlock": "2 16 29 R 1 33 R 32 0 1",
    "Xim2colKernelNormal": f"2,3 8,8 {CONVOLUTION} R 1 R 2",
    "Xcol2imKernelNormal": f"2,4 8,8 {CONVOLUTION} 0 0 1 1 1 1 R 1 R 2",
    "XgemmDirectNN": "2,2 8,8 40 36 38 A A R 0 42 R 0 42 R 0 42 0 0 0",
    "64-Xgemm": "2,1 16,16 128 64 32 A A R R R 0 0",
    "128-Xgemm": "1,1 16,16 128 128 32 A A R R R 0 0",
}
PRECISIONS = {
    "h": ("f16", "f32:0.75"),
    "s": ("f32", "f32:0.75"),
    "d": ("f64", "f64:0.75"),
    "c": ("f32", "f32:0.75,-0.5"),
    "z": ("f64", "f64:0.75,-0.5"),
}

# The images are 45 by 30. The X-Trans tables are random, but point only at near neighbours.
IMAGE = "3,4 16,8"
LINES = "2,2 8,8 R R 1 14 182 14 13 12"
FILTER = "0.3 0.2 0.1 0.15 -0.4 0.05 0.6 0.4"
XTRANS = "buffer:u8:1,1,0,1,1,2,1,1,2,1,1,0,2,0,1,0,2,1,1,1,2,1,1,0,1,1,0,1,1,2,0,2,1,2,0,1"
HEXAGONS = "buffer:i8:-1..1/144"
ORIGIN = "45 30 6 1 2"
BAYER = "45 30 0x94949494"
WHOLE, PART = "buffer:i32:0,0,45,30+f32:1", "buffer:i32:3,2,30,20+f32:1"
DARKTABLE = {
    "blur_line": LINES,
    "blur_line_z": LINES,
    "calc_detail_blend": f"{IMAGE} R R 45 30 0.5 1",
    "calc_scharr_mask": f"{IMAGE} R R 45 30",
    "colorreconstruction_blur_line": LINES,
    "colorreconstruction_zero": f"{IMAGE} R 45 30",
    "denoiseprofile_horiz": "2,6 32,1 R R 45 6 i32:1,2 3 L",
    "denoiseprofile_init": f"{IMAGE} R 45 30",
    "denoiseprofile_reduce_second": "1 128 R R 500 L",
    "denoiseprofile_vert": "6,2 1,32 R R 6 45 i32:1,2 3 0.01 L 0.1 R",
    "dwt_add_img_to_layer": f"{IMAGE} R R 45 30",
    "dwt_hat_transform_col": f"{IMAGE} R 45 30 4 R 0.0625",
    "dwt_hat_transform_row": f"{IMAGE} R R 45 30 4",
    "dwt_init_buffer": f"{IMAGE} R 45 30",
    "dwt_subtract_layer": f"{IMAGE} R R 45 30 0.0625",
    "fastblur_mask_9x9": f"{IMAGE} R R 45 30 R",
    "gaussian_column_1c": f"1 64 R R 45 30 {FILTER} 0.9 0.2",
    "gaussian_column_4c": f"1 64 R R 45 30 {FILTER} f32:0.9/4 f32:0.2/4",
    "gaussian_transpose_1c": "3,2 16,16 R R 45 30 16 L",
    "gaussian_transpose_4c": "3,2 16,16 R R 45 30 16 L",
    "markesteijn_convert_yuv": f"{IMAGE} R R 45 30 3",
    "markesteijn_differentiate": f"{IMAGE} R R 45 30 3 2 L",
    "markesteijn_green_minmax": f"{IMAGE} R R {ORIGIN} i8:2,2 {XTRANS} {HEXAGONS} L",
    "markesteijn_homo_max": f"{IMAGE} B B 45 30 3 1",
    "markesteijn_homo_max_corr": f"{IMAGE} B 45 30 3",
    "markesteijn_homo_quench": f"{IMAGE} B B 45 30 3",
    "markesteijn_homo_set": f"{IMAGE} R buffer:f32:0..0.1/1350 B 45 30 3 L",
    "markesteijn_homo_sum": f"{IMAGE} B B 45 30 3 L",
    "markesteijn_homo_threshold": f"{IMAGE} R R 45 30 3 1",
    "markesteijn_interpolate_green": f"{IMAGE} R R R R R {ORIGIN} i8:2,2 {XTRANS} {HEXAGONS} L",
    "markesteijn_interpolate_twoxtwo": f"1 16,16 R {ORIGIN} 0 i8:2,2 {XTRANS} {HEXAGONS} L",
    "markesteijn_recalculate_green": f"{IMAGE} R R R R R {ORIGIN} i8:2,2 {XTRANS} buffer:i8:0/144",
    "markesteijn_red_and_blue": f"1 16,16 R {ORIGIN} 1 i8:2,2 {XTRANS} L",
    "markesteijn_solitary_green": f"{IMAGE} R R {ORIGIN} 3 i8:1,0 0 i8:2,2 {XTRANS} L",
    "nlmeans_horiz": "2,6 32,1 R R 45 6 i32:1,2 3 L",
    "nlmeans_init": f"{IMAGE} R 45 30",
    "nlmeans_vert": "6,2 1,32 R R 6 45 i32:1,2 3 0.5 L",
    "rcd_step_1_1": f"{IMAGE} R R R 45 30",
    "rcd_step_1_2": f"{IMAGE} R R R 45 30",
    "rcd_step_2_1": f"{IMAGE} R R {BAYER}",
    "rcd_step_3_1": f"{IMAGE} R R R R {BAYER}",
    "rcd_step_4_1": f"{IMAGE} R R R {BAYER}",
    "rcd_step_4_2": f"{IMAGE} R R R {BAYER}",
    "rcd_step_5_1": f"{IMAGE} R R R R {BAYER}",
    "rcd_step_5_2": f"{IMAGE} R R R R {BAYER}",
    "retouch_clear_alpha": f"{IMAGE} R 45 30",
    "retouch_copy_buffer_to_buffer": f"{IMAGE} R {WHOLE} R {PART} 3 2",
    "retouch_copy_buffer_to_buffer_masked": f"{IMAGE} R R {WHOLE} R {PART} 0.7",
    "retouch_copy_mask_to_alpha": f"{IMAGE} R {WHOLE} R {PART} 0.7",
    "retouch_fill": f"{IMAGE} R {WHOLE} R {PART} 0.7 0.1 0.2 0.3",
    "retouch_image_lab2rgb": f"{IMAGE} buffer:f32:0..60/5400 45 30",
    "retouch_image_rgb2lab": f"{IMAGE} R 45 30",
    "zero": f"{IMAGE} R 45 30",
}


def from_row(row: str, shorthands: dict[str, str]) -> Launch:
    grid, block, *words = row.split()
    words = [shorthands.get(word, word) for word in words]
    return Launch(grid, block, [word if ":" in word else f"{'f32' if '.' in word else 'i32'}:{word}" for word in words])


def word_list(data: bytes, order: str = "<") -> list[int]:
    return list(struct.unpack(f"{order}{len(data) // 4}I", data))


def hashcat(kernel: str) -> Launch:
    """A searching kernel writes only when it finds the password, so the digest is that of one of its candidates."""
    count = 8 if kernel == "m03200_loop" else 64
    tails = [b"%04d" % (37 * i) for i in range(count)]
    heads, password = [b"aaaa", b"hone", b"zzzz"], b"hone" + tails[5]
    order, padding, length_word, digest = "<", 0, 0, [0] * 4
    if kernel == "m00000_s04":
        start = (0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476)
        digest = [(word - start[i]) % 2**32 for i, word in enumerate(word_list(hashlib.md5(password).digest()))]
        padding, length_word = 0x80, 64
    elif kernel == "m00100_sxx":
        order, digest = ">", word_list(hashlib.sha1(password).digest(), ">")
    elif kernel == "m17400_s04":
        words = word_list(hashlib.sha3_256(password).digest())
        padding, digest = 6, [words[6], words[5], words[4], words[7]]
    passwords = ",".join(f"0,{word_list(tail, order)[0]},{padding},0/11,{length_word},0/49,8" for tail in tails)
    rounds = {"m03200_loop": 1, "m13400_loop": 6}.get(kernel, 3)

    arguments = ["buffer:u32:0/16"] * 25
    arguments[0] = f"buffer:u32:{passwords}"
    arguments[3] = "buffer:u32:" + ",".join(map(str, word_list(b"".join(heads), order)))
    arguments[4] = "buffer:u32:0..0xffffffff/16384"
    arguments[15] = "buffer:u32:" + ",".join(map(str, digest)) + ",0/12"
    arguments[17] = "buffer:u32:0..0xffffffff/128,8,0/13"
    arguments[18] = "buffer:u32:0..0xffffffff/64"
    arguments[24] = f"buffer:u32:0,0,0,0,0,{rounds},{len(heads)},1,0,0,0,0+u64:0,{count}"
    return Launch("1", str(count), arguments)


def launch_for(name: str) -> Launch:
    source, kernel = name.split("-", 1)
    if source == "hashcat":
        return hashcat(kernel)
    if source == "darktable":
        shorthands = {"R": "buffer:f32:0.1..1/12000", "B": "buffer:u8:0..9/1350", "L": "local:16384"}
        return from_row(DARKTABLE[kernel], shorthands)
    element, scalar = PRECISIONS[kernel[0]]
    return from_row(CLBLAST[kernel[1:].lstrip("-")], {"R": f"buffer:{element}:-1..1/17000", "A": scalar})
