"""Canvas and Moodle: their downloads and class lists come in, and marks and feedback go out."""
