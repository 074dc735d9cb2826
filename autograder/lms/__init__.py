"""Canvas and Moodle: their downloads come in, and marks and feedback go out."""
