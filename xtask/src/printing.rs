//! Replaces the standard printing macros, which panic when a reader such as `head` has exited.

macro_rules! print {
    ($($text:tt)*) => {{ _ = std::io::Write::write_fmt(&mut std::io::stdout(), format_args!($($text)*)); }};
}

macro_rules! eprint {
    ($($text:tt)*) => {{ _ = std::io::Write::write_fmt(&mut std::io::stderr(), format_args!($($text)*)); }};
}

macro_rules! println {
    ($($text:tt)*) => { print!("{}\n", format_args!($($text)*)) };
}

macro_rules! eprintln {
    () => { eprint!("\n") };
    ($($text:tt)*) => { eprint!("{}\n", format_args!($($text)*)) };
}
