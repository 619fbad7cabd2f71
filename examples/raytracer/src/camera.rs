//! From a pixel to a ray.

use crate::vector::{Ray, Vec3, vec3};

#[derive(Clone, Copy)]
pub struct Camera {
    position: Vec3,
    top_left: Vec3,
    pixel_right: Vec3,
    pixel_down: Vec3,
}

impl Camera {
    /// Looks at the middle of the scene, `turns` of the way around it.
    pub fn orbiting(turns: f32, width: usize, height: usize) -> Self {
        let (sin, cos) = (turns * std::f32::consts::TAU).sin_cos();
        let position = vec3(9.0 * sin, 2.6, 9.0 * cos);
        let forward = (vec3(0.0, 0.6, 0.0) - position).normalized();
        let pixel_right = forward.cross(vec3(0.0, 1.0, 0.0)).normalized() * (0.55 / height as f32);
        let pixel_down = forward.cross(pixel_right);
        let top_left = forward - (pixel_right * width as f32 + pixel_down * height as f32) * 0.5;
        Self { position, top_left, pixel_right, pixel_down }
    }

    pub fn ray(&self, x: f32, y: f32) -> Ray {
        let direction = self.top_left + self.pixel_right * x + self.pixel_down * y;
        Ray { origin: self.position, direction: direction.normalized() }
    }
}
