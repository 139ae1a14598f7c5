//! Digits of pi, a factorial, modular powers, roots and greatest common divisors.
use num_bigint::{BigInt, BigUint};
use num_integer::Integer;

fn checksum(text: &str) -> u64 {
    text.bytes().fold(0, |h: u64, b| (h ^ b as u64).wrapping_mul(0xff51afd7ed558ccd).rotate_left(29))
}

/// The arctangent of 1/x, times `one`.
fn arctan_inverse(x: u32, one: &BigInt) -> BigInt {
    let (mut sum, mut power) = (BigInt::from(0), one / x);
    for k in 0u32.. {
        if power.bits() == 0 {
            break;
        }
        sum += &power / (2 * k + 1);
        power = -power / (x * x);
    }
    sum
}

fn main() {
    let rounds: u32 = std::env::args().last().unwrap().parse().unwrap();
    for round in 0..rounds {
        let one = BigInt::from(10).pow(6000 + round);
        let pi: BigInt = (arctan_inverse(5, &one) * 4 - arctan_inverse(239, &one)) * 4;
        let factorial: BigUint = (1..12_000 + round).product();
        let modulus: BigUint = (BigUint::from(1u8) << 2203) - 1u8;
        let power = (&factorial % &modulus).modpow(&(&modulus - 2u8), &modulus);
        let root = (factorial.pow(2) + &power).nth_root(3);
        let divisor = pi.magnitude().gcd(&(&factorial >> 120_000));
        println!("{:016x}", checksum(&format!("{pi} {factorial:x} {power} {root} {divisor}")));
    }
}
