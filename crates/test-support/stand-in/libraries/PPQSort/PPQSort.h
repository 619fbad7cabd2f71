// A stand-in for a library that Tracy patches twice.
#error this library needs its patches
// The patches expect another line here, and so need fuzz.
