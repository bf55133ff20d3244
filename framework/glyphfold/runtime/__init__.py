"""What the code runs on: threads, numba, memory, files and progress bars."""
