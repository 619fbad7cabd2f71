//! Worker threads that trace bands of rows. All rays of a band take each step together, so a zone
//! covers thousands of rays and costs next to nothing.

use std::ops::Range;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::Scope;

use tracy_instrument::{profile, set_thread_name, zone};

use crate::camera::Camera;
use crate::image::Image;
use crate::random::Random;
use crate::scene::{Hit, Scene};
use crate::vector::{Ray, Vec3, vec3};

const WORKERS: usize = 2;
const BAND_ROWS: usize = 8;
const SAMPLES_PER_PIXEL: usize = 6;
const MAX_BOUNCES: usize = 6;

pub struct Renderer {
    workers: Vec<(Sender<Job>, Receiver<Band>)>,
}

struct Job {
    camera: Camera,
    rows: Range<usize>,
    width: usize,
}

struct Band {
    pixels: Vec<Vec3>,
    rays: usize,
}

/// A ray on its way through the scene, and the share of each colour that it still carries.
struct Path {
    ray: Ray,
    pixel: usize,
    weight: Vec3,
}

impl Renderer {
    /// The workers end when the renderer is dropped.
    pub fn start<'scope>(scope: &'scope Scope<'scope, '_>, scene: &'scope Scene) -> Self {
        let spawn = |index| {
            let (job_sender, jobs) = channel();
            let (bands, band_receiver) = channel();
            scope.spawn(move || {
                set_thread_name!("worker {index}");
                jobs.iter().try_for_each(|job| bands.send(trace_band(scene, &job)))
            });
            (job_sender, band_receiver)
        };
        Self { workers: (0..WORKERS).map(spawn).collect() }
    }

    /// Fills the image and returns how many rays that took.
    #[profile("render frame")]
    pub fn render(&self, camera: Camera, image: &mut Image) -> usize {
        let Image { width, height, .. } = *image;
        for (top, (jobs, _)) in (0..height).step_by(BAND_ROWS).zip(self.workers.iter().cycle()) {
            let rows = top..height.min(top + BAND_ROWS);
            jobs.send(Job { camera, rows, width }).expect("a worker has panicked");
        }

        zone!("wait for workers");
        let mut rays = 0;
        let targets = image.pixels.chunks_mut(BAND_ROWS * width);
        for (target, (_, bands)) in targets.zip(self.workers.iter().cycle()) {
            let band = bands.recv().expect("a worker has panicked");
            target.copy_from_slice(&band.pixels);
            rays += band.rays;
        }
        rays
    }
}

#[profile("trace band")]
fn trace_band(scene: &Scene, job: &Job) -> Band {
    let mut random = Random::new(job.rows.start as u64);
    let mut band = Band { pixels: vec![Vec3::default(); job.rows.len() * job.width], rays: 0 };
    let mut paths = camera_paths(job, &mut random);

    for _ in 0..MAX_BOUNCES {
        zone!("bounce");
        band.rays += paths.len();
        let hits: Vec<_> = {
            zone!("intersect");
            paths.iter().map(|path| scene.nearest_hit(path.ray)).collect()
        };
        paths = shade(paths, hits, &mut band.pixels, &mut random);
    }
    band
}

#[profile("camera rays")]
fn camera_paths(job: &Job, random: &mut Random) -> Vec<Path> {
    let pixels = job.rows.len() * job.width;
    let weight = Vec3::ONE * (SAMPLES_PER_PIXEL as f32).recip();
    let mut paths = Vec::with_capacity(pixels * SAMPLES_PER_PIXEL);
    for pixel in 0..pixels {
        let x = pixel % job.width;
        let y = job.rows.start + pixel / job.width;
        for _ in 0..SAMPLES_PER_PIXEL {
            let ray = job.camera.ray(x as f32 + random.fraction(), y as f32 + random.fraction());
            paths.push(Path { ray, pixel, weight });
        }
    }
    paths
}

/// Lights the pixels whose rays reached the sky, and returns the paths that go on.
#[profile("shade")]
fn shade(
    paths: Vec<Path>,
    hits: Vec<Option<Hit>>,
    pixels: &mut [Vec3],
    random: &mut Random,
) -> Vec<Path> {
    let mut survivors = Vec::with_capacity(paths.len());
    for (Path { ray, pixel, weight }, hit) in paths.into_iter().zip(hits) {
        let Some(hit) = hit else {
            pixels[pixel] = pixels[pixel] + weight * sky(ray.direction);
            continue;
        };
        let (direction, color) = hit.material.scatter(ray.direction, hit.normal, random);
        let ray = Ray { origin: hit.point, direction };
        survivors.push(Path { ray, pixel, weight: weight * color });
    }
    survivors
}

fn sky(direction: Vec3) -> Vec3 {
    let height = 0.5 * (direction.y + 1.0);
    Vec3::ONE * (1.0 - height) + vec3(0.45, 0.65, 1.0) * height
}
