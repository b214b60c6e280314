// Node loads this before any program.
