"""One module per command, whose `main` takes the arguments and returns the exit status."""
