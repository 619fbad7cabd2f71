//! The spheres, and where a ray meets them.

use tracy_instrument::{message, profile};

use crate::material::Material;
use crate::random::Random;
use crate::vector::{Ray, Vec3, vec3};

/// Keeps a ray from hitting the surface that it just left.
const MIN_DISTANCE: f32 = 0.005;

pub struct Scene {
    spheres: Vec<Sphere>,
}

pub struct Hit {
    pub point: Vec3,
    pub normal: Vec3,
    pub material: Material,
}

struct Sphere {
    center: Vec3,
    radius: f32,
    material: Material,
}

impl Scene {
    #[profile("generate scene")]
    pub fn generate() -> Self {
        let ground = Material::Matte { color: vec3(0.5, 0.5, 0.55) };
        let gold = Material::Metal { color: vec3(0.9, 0.7, 0.4), roughness: 0.03 };
        let clay = Material::Matte { color: vec3(0.8, 0.2, 0.15) };
        let mut spheres = vec![
            Sphere::resting(0.0, 0.0, 1.0, Material::Glass { index: 1.5 }),
            Sphere::resting(2.2, 0.0, 1.0, gold),
            Sphere::resting(-2.2, 0.0, 1.0, clay),
            Sphere { center: vec3(0.0, -200.0, 0.0), radius: 200.0, material: ground },
        ];

        let mut random = Random::new(7);
        for index in 0..28 {
            let (sin, cos) = (index as f32 / 28.0 * std::f32::consts::TAU).sin_cos();
            let distance = 3.6 + random.fraction();
            let material = match index % 3 {
                0 => Material::Metal { color: random.color(), roughness: 0.2 },
                _ => Material::Matte { color: random.color() },
            };
            spheres.push(Sphere::resting(distance * sin, distance * cos, 0.25, material));
        }
        message!("the scene has {} spheres", spheres.len());
        Self { spheres }
    }

    /// Tries every sphere. This is the hot spot; a bounding volume hierarchy would fix it.
    pub fn nearest_hit(&self, ray: Ray) -> Option<Hit> {
        let mut nearest = None;
        let mut limit = f32::INFINITY;
        for sphere in &self.spheres {
            if let Some(distance) = sphere.distance_along(ray)
                && distance < limit
            {
                limit = distance;
                nearest = Some(sphere);
            }
        }
        let sphere = nearest?;
        let point = ray.origin + ray.direction * limit;
        Some(Hit { point, normal: (point - sphere.center).normalized(), material: sphere.material })
    }
}

impl Sphere {
    fn resting(x: f32, z: f32, radius: f32, material: Material) -> Self {
        Self { center: vec3(x, radius, z), radius, material }
    }

    fn distance_along(&self, ray: Ray) -> Option<f32> {
        let to_center = self.center - ray.origin;
        let closest = to_center.dot(ray.direction);
        let miss_squared = to_center.dot(to_center) - closest * closest;
        let half_chord_squared = self.radius * self.radius - miss_squared;
        if half_chord_squared < 0.0 {
            return None;
        }
        let half_chord = half_chord_squared.sqrt();
        [closest - half_chord, closest + half_chord].into_iter().find(|&hit| hit > MIN_DISTANCE)
    }
}
