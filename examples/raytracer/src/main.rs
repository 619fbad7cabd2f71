//! Renders a camera's flight around some spheres. Profile it with `cargo tracy run`.
//!
//! With a file name as its argument, it saves the last frame as a PPM image.

mod camera;
mod image;
mod material;
mod random;
mod render;
mod scene;
mod vector;

use std::process::ExitCode;

use tracy_instrument::{frame_mark, message, plot};

use crate::camera::Camera;
use crate::image::Image;
use crate::render::Renderer;
use crate::scene::Scene;

const FRAMES: u32 = 12;
const WIDTH: usize = 240;
const HEIGHT: usize = 136;

fn main() -> ExitCode {
    let scene = Scene::generate();
    let mut image = Image::new(WIDTH, HEIGHT);
    let mut total_rays = 0;

    std::thread::scope(|scope| {
        let renderer = Renderer::start(scope, &scene);
        for frame in 0..FRAMES {
            let camera = Camera::orbiting(frame as f32 / FRAMES as f32, WIDTH, HEIGHT);
            let rays = renderer.render(camera, &mut image);
            image.denoise();
            total_rays += rays;

            plot!("rays", rays);
            plot!("brightness", image.mean_brightness());
            message!("frame {frame} took {rays} rays");
            frame_mark!();
        }
    });
    println!("rendered {FRAMES} frames of {WIDTH}x{HEIGHT} with {total_rays} rays");

    if let Some(path) = std::env::args_os().nth(1)
        && let Err(error) = std::fs::write(&path, image.to_ppm())
    {
        eprintln!("error: cannot write `{}`: {error}", path.display());
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
