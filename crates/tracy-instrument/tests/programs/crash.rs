//! Crashes inside a zone once its standard input ends.

fn main() {
    let _ = std::io::stdin().read_line(&mut String::new());
    tracy_instrument::zone!("doomed");
    tracy_instrument::message!("last words");
    unsafe { std::ptr::without_provenance_mut::<u8>(8).write_volatile(1) };
}
