//! The picture, and what happens to it after tracing.

use tracy_instrument::profile;

use crate::vector::Vec3;

pub struct Image {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<Vec3>,
}

impl Image {
    pub fn new(width: usize, height: usize) -> Self {
        Self { width, height, pixels: vec![Vec3::default(); width * height] }
    }

    /// Blends each pixel with the neighbours that look like it, which keeps edges sharp.
    #[profile("denoise")]
    pub fn denoise(&mut self) {
        let noisy = self.pixels.clone();
        for y in 1..self.height - 1 {
            for x in 1..self.width - 1 {
                let center = noisy[y * self.width + x];
                let mut sum = Vec3::default();
                let mut total_weight = 0.0;
                for row in y - 1..=y + 1 {
                    for &neighbour in &noisy[row * self.width + x - 1..][..3] {
                        let difference = neighbour - center;
                        let weight = (-40.0 * difference.dot(difference)).exp();
                        sum = sum + neighbour * weight;
                        total_weight += weight;
                    }
                }
                self.pixels[y * self.width + x] = sum * total_weight.recip();
            }
        }
    }

    pub fn mean_brightness(&self) -> f32 {
        self.pixels.iter().map(|pixel| pixel.brightness()).sum::<f32>() / self.pixels.len() as f32
    }

    #[profile("encode")]
    pub fn to_ppm(&self) -> Vec<u8> {
        let mut bytes = format!("P6\n{} {}\n255\n", self.width, self.height).into_bytes();
        for pixel in &self.pixels {
            let channels = [pixel.x, pixel.y, pixel.z];
            bytes.extend(channels.map(|linear| (linear.powf(1.0 / 2.2) * 255.0) as u8));
        }
        bytes
    }
}
