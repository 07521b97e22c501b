"""What controller-gen makes of Go source, worked out without compiling or running it."""
