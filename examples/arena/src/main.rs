//! The tutorial's game. It has no window, and is slow on purpose.

use std::thread;
use std::time::Duration;

/// The arena is a square of cells, numbered row by row.
const SIDE: usize = 512;
const CELLS: usize = SIDE * SIDE;

fn main() {
    // In ascending order.
    let walls: Vec<usize> = (0..CELLS).step_by(37).collect();
    let mut monsters: Vec<usize> = (0..CELLS).step_by(500).collect();
    let mut screen = vec![0; CELLS];
    let mut score = 0;
    for frame in 1..=600 {
        move_monsters(&mut monsters, &walls);
        score += draw(&mut screen, &monsters);
        if frame % 250 == 0 {
            save(score);
        }
    }
    println!("final score: {score}");
}

/// Each monster walks right, or down if a wall is in its way.
fn move_monsters(monsters: &mut [usize], walls: &[usize]) {
    for cell in monsters {
        let right = (*cell + 1) % CELLS;
        let is_blocked = walls.contains(&right);
        *cell = if is_blocked { (*cell + SIDE) % CELLS } else { right };
    }
}

/// Draws the monsters with a blur behind them, and returns how bright the screen is.
fn draw(screen: &mut [u32], monsters: &[usize]) -> u32 {
    for &cell in monsters {
        screen[cell] = 255;
    }
    let mut glow = 0;
    let mut brightness = 0;
    for pixel in screen {
        glow = (glow + *pixel) / 2;
        *pixel = glow / 2;
        brightness += *pixel;
    }
    brightness
}

/// Sends the score to a server. A sleep stands in for the network.
fn save(score: u32) {
    thread::sleep(Duration::from_millis(100));
    println!("saved at {score}");
}
