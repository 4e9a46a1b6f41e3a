//! New keys. RSA keys come from aws-lc, and the others from the host's randomness.

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use num_bigint_dig::BigUint;
use num_bigint_dig::prime::probably_prime;

use super::key::{Curve, PrivateKey};
use crate::error::Result;
use crate::host::Host;
use crate::limits;

/// The rounds of Miller-Rabin on top of Baillie-PSW, which no known composite passes.
const EXTRA_ROUNDS: usize = 3;
/// Sieving by the primes below this spares nine in ten candidates the costly test.
const SIEVE_BOUND: u32 = 1 << 16;
const SIEVE_LENGTH: usize = 4096;

impl PrivateKey {
    pub fn generate_rsa(host: &mut dyn Host, size: KeySize) -> Result<Self> {
        if host.is_seeded() {
            return Self::generate_ecdsa(host);
        }
        limits::check()?;
        let document = KeyPair::generate(size).and_then(|key| key.as_der()).ok();
        Ok(document
            .and_then(|document| Self::from_pkcs8(document.as_ref()))
            .ok_or("cannot make an RSA key")?)
    }

    /// A key of 2048 bits, with a subgroup of 256.
    pub fn generate_dsa(host: &mut dyn Host) -> Result<Self> {
        let one = BigUint::from(1_u8);
        let q = next_prime(random_number(host, 256) | &one, &2_u8.into())?;
        let step = &q << 1;
        let p = next_prime(random_number(host, 2048) / &step * &step + &one, &step)?;
        let mut generators = (2_u32..).map(|base| BigUint::from(base).modpow(&((&p - &one) / &q), &p));
        let g = generators.find(|generator| *generator != one).ok_or("no generator")?;
        let x = random_number(host, 384) % (&q - &one) + &one;
        Ok(Self::Dsa(versioned(&[&p, &q, &g, &g.modpow(&x, &p), &x])))
    }

    pub fn generate_ecdsa(host: &mut dyn Host) -> Result<Self> {
        let mut scalars = std::iter::repeat_with(|| host.random_bytes::<32>()).take(4);
        let scalar = scalars.find(|scalar| p256::SecretKey::from_slice(scalar).is_ok());
        Ok(Self::Ecdsa(Curve::P256, scalar.ok_or("the source of randomness repeats itself")?.into()))
    }
}

/// Its two top bits are set, so that it keeps its length when it is rounded down.
fn random_number(host: &mut dyn Host, bits: usize) -> BigUint {
    let mut bytes = vec![0; bits / 8];
    host.fill_random(&mut bytes);
    bytes[0] |= 0xc0;
    BigUint::from_bytes_be(&bytes)
}

/// The first prime of `start`, `start + step` and so on. The start is odd and large, and the step is even.
fn next_prime(mut start: BigUint, step: &BigUint) -> Result<BigUint> {
    loop {
        for (index, _) in sieve(&start, step).iter().enumerate().filter(|(_, has_factor)| !**has_factor) {
            limits::check()?;
            let candidate = &start + step * index;
            // One Fermat test is the cheapest way to turn down a composite.
            let two = BigUint::from(2_u8);
            if two.modpow(&candidate, &candidate) == two && probably_prime(&candidate, EXTRA_ROUNDS) {
                return Ok(candidate);
            }
        }
        start += step * SIEVE_LENGTH;
    }
}

/// For each of the first candidates, whether a small prime divides it.
fn sieve(start: &BigUint, step: &BigUint) -> Vec<bool> {
    let (start, step) = (start.to_bytes_be(), step.to_bytes_be());
    let (mut has_factor, mut is_composite) = (vec![false; SIEVE_LENGTH], vec![false; SIEVE_BOUND as usize]);
    for prime in (3..SIEVE_BOUND as usize).step_by(2) {
        if is_composite[prime] {
            continue;
        }
        (prime * prime..SIEVE_BOUND as usize)
            .step_by(prime)
            .for_each(|multiple| is_composite[multiple] = true);
        let (start, step, modulus) =
            (remainder(&start, prime as u64), remainder(&step, prime as u64), prime as u64);
        let first = (modulus - start) * inverse_modulo_prime(step, modulus) % modulus;
        (first as usize..SIEVE_LENGTH).step_by(prime).for_each(|index| has_factor[index] = true);
    }
    has_factor
}

fn remainder(big_endian: &[u8], modulus: u64) -> u64 {
    let shift_in = |sum: u64, byte: &u8| sum << 8 | u64::from(*byte);
    big_endian.chunks(6).fold(0, |sum, bytes| bytes.iter().fold(sum, shift_in) % modulus)
}

/// By Fermat's little theorem.
fn inverse_modulo_prime(number: u64, prime: u64) -> u64 {
    let step =
        |power: u64, bit: u32| power * power * if (prime - 2) >> bit & 1 == 1 { number } else { 1 } % prime;
    (0..SIEVE_BOUND.ilog2()).rev().fold(1, step)
}

/// The DER sequence of a version 0 and the numbers.
fn versioned(numbers: &[&BigUint]) -> Vec<u8> {
    yasna::construct_der(|writer| {
        writer.write_sequence(|writer| {
            writer.next().write_u8(0);
            numbers.iter().for_each(|number| writer.next().write_bigint_bytes(&number.to_bytes_be(), true));
        });
    })
}
