//! Seeded random numbers, so that every run does the same work.

use crate::vector::{Vec3, vec3};

pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }

    /// A number from 0 up to 1.
    pub fn fraction(&mut self) -> f32 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 40) as f32 / (1 << 24) as f32
    }

    pub fn color(&mut self) -> Vec3 {
        vec3(self.fraction(), self.fraction(), self.fraction())
    }

    pub fn direction(&mut self) -> Vec3 {
        let z = 2.0 * self.fraction() - 1.0;
        let (sin, cos) = (std::f32::consts::TAU * self.fraction()).sin_cos();
        let radius = (1.0 - z * z).sqrt();
        vec3(radius * cos, radius * sin, z)
    }
}
