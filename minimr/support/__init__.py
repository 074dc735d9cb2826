"""What the engines leave out: the wrapper round a student's function, keys, traces and files."""
