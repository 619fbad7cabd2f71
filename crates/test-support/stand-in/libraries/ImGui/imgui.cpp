// A stand-in for sources that Tracy compiles itself.
