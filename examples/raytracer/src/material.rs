//! How surfaces scatter light.

use crate::random::Random;
use crate::vector::Vec3;

#[derive(Clone, Copy)]
pub enum Material {
    Matte { color: Vec3 },
    Metal { color: Vec3, roughness: f32 },
    Glass { index: f32 },
}

impl Material {
    /// The direction in which a ray goes on, and the share of each colour that it keeps.
    pub fn scatter(self, incoming: Vec3, normal: Vec3, random: &mut Random) -> (Vec3, Vec3) {
        let (direction, color) = match self {
            Self::Matte { color } => (normal + random.direction() * 0.999, color),
            Self::Metal { color, roughness } => {
                (incoming.reflected(normal) + random.direction() * roughness, color)
            }
            Self::Glass { index } => (through_glass(incoming, normal, index, random), Vec3::ONE),
        };
        (direction.normalized(), color)
    }
}

fn through_glass(incoming: Vec3, normal: Vec3, index: f32, random: &mut Random) -> Vec3 {
    let entering = incoming.dot(normal) < 0.0;
    let normal = if entering { normal } else { normal * -1.0 };
    let ratio = if entering { index.recip() } else { index };
    let cos_in = -incoming.dot(normal);
    let cos_out_squared = 1.0 - ratio * ratio * (1.0 - cos_in * cos_in);

    // Schlick's approximation: glass mirrors more at a grazing angle.
    let head_on = ((1.0 - ratio) / (1.0 + ratio)).powi(2);
    let reflectance = head_on + (1.0 - head_on) * (1.0 - cos_in).powi(5);
    if cos_out_squared < 0.0 || random.fraction() < reflectance {
        return incoming.reflected(normal);
    }
    incoming * ratio + normal * (ratio * cos_in - cos_out_squared.sqrt())
}
